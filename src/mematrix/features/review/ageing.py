"""The checks on memories that may have stopped being true: quiet, stale, fading, or gone from their source."""

import os
import shlex
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import cache

from mematrix.agents.registry import AGENTS
from mematrix.features import review
from mematrix.features.briefing.context_files import ContextFiles
from mematrix.features.caller import Caller
from mematrix.features.review.concerns import Concern
from mematrix.i18n import listed, marked, tr
from mematrix.language.cues import named_paths
from mematrix.language.text import short_path
from mematrix.ledger import kept
from mematrix.ledger.view import View
from mematrix.model.confidence import GRACE, fades_from
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record

QUIET_AFTER = timedelta(days=14)
_STILL_TRUE = marked("If it still holds, run `mematrix refresh {id}`. If not, edit or forget it.")
_STILL_OPEN = marked("If the work goes on, run `mematrix refresh {id}`. If not, `mematrix forget {id}`.")
_BRING_BACK = marked("`mematrix restore {id}` brings it back. Or run `mematrix review --dismiss {id}`.")
_HELD_BACK = marked(
    "It is held back. To keep it, run `mematrix refresh {id}`. If it no longer holds, `mematrix forget {id}`; "
    "`mematrix import {path}` brings in any new wording."
)


def quiet(view: View, records: Iterable[Record]) -> Iterator[Concern]:
    """States and handoffs, the longest untouched first. One that expires will go by itself."""
    passing = (record for record in records if record.kind in ("state", HANDOFF) and not record.expires)
    # Being recalled is no sign of life here, since every briefing holds them.
    silences = [(view.now - max(one.at, one.seen or one.at), one) for one in passing if one.at]
    for silence, record in sorted(silences, key=lambda pair: pair[0], reverse=True):
        if silence <= QUIET_AFTER:
            break
        problem = tr("This has not been updated for {days} days, and agents still get it.", days=silence.days)
        remedy = _STILL_OPEN if record.kind == HANDOFF else _STILL_TRUE
        yield Concern("quiet", (record,), problem, tr(remedy, id=record.id))


def stale(view: View, records: Iterable[Record]) -> Iterator[Concern]:
    for record in review.stale(view):
        problem = tr("This may be stale: {why}", why=view.presenter.stale(record))
        yield Concern("stale", (record,), problem, tr(_STILL_TRUE, id=record.id))
    for record in filter(view.is_here, records):
        paths = view.presenter.ties.lost_mentions(record, named_paths(record.text))
        if paths and not view.presenter.stale(record):
            problem = tr("This mentions {paths}, which a commit has since moved or removed.", paths=listed(paths))
            yield Concern("stale", (record,), problem, tr(_STILL_TRUE, id=record.id))


def fading(caller: Caller, view: View, records: Iterable[Record]) -> Iterator[Concern]:
    """The longest unused first. A state, a handoff or a stale memory is asked about under its own check."""
    lasting = (one for one in records if one.kind not in ("state", HANDOFF) and not view.presenter.stale(one))
    root = caller.here.root
    # With `track = false` no use is counted, but the record of activity still knows what the hooks have given.
    given = {memory_id for entry in caller.journal.entries(view.now) if "agent" in entry for memory_id in entry["ids"]}
    contexts = cache(lambda: [ContextFiles(agent, root, root, os.environ) for agent in AGENTS.values()])
    starts = [(start, record) for record in lasting if (start := fades_from(record, view.tallies.of(record)))]
    for start, record in sorted(starts, key=lambda pair: pair[0]):
        if start >= view.now:
            break
        if record.id in given or any(files.holds(record) for files in contexts()):
            continue  # An agent reads its context files in every session, even if it has no hooks to tell us so.
        problem = tr("This has not been recalled or confirmed for {days} days.", days=(view.now - start + GRACE).days)
        yield Concern("fading", (record,), problem, tr(_STILL_TRUE, id=record.id))


def lost(view: View) -> Iterator[Concern]:
    for copy in kept.lost(view):
        if not copy.secret:
            problem = tr("This was saved to the project, and left its files without ever being committed.")
            yield Concern("lost", (copy,), problem, tr(_BRING_BACK, id=copy.id))


def left_source(caller: Caller, view: View) -> Iterator[Concern]:
    for record in view.held_back():
        if not record.secret:
            path = view.sources.path_of(record)
            problem = tr("This was imported from {path}, which no longer says it.", path=short_path(path, caller.cwd))
            yield Concern("left-source", (record,), problem, tr(_HELD_BACK, id=record.id, path=shlex.quote(path)))
