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
from mematrix.language.cues import named_paths
from mematrix.language.text import count, short_path
from mematrix.ledger import kept
from mematrix.ledger.view import View
from mematrix.model.confidence import GRACE, fades_from
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record

QUIET_AFTER = timedelta(days=14)


def _still_true(record: Record) -> str:
    return f"If it still holds, run `mematrix refresh {record.id}`. If not, edit or forget it."


def quiet(view: View, records: Iterable[Record]) -> Iterator[Concern]:
    """States and handoffs, the longest untouched first. One that expires will go by itself."""
    passing = (record for record in records if record.kind in ("state", HANDOFF) and not record.expires)
    # Being recalled is no sign of life here, since every briefing holds them.
    silences = [(view.now - max(one.at, one.seen or one.at), one) for one in passing if one.at]
    for silence, record in sorted(silences, key=lambda pair: pair[0], reverse=True):
        if silence <= QUIET_AFTER:
            break
        problem = f"This {record.kind} has not been updated for {count(silence.days, 'day')}, and agents still get it."
        closing = f"If the work goes on, run `mematrix refresh {record.id}`. If not, `mematrix forget {record.id}`."
        yield Concern("quiet", (record,), problem, closing if record.kind == HANDOFF else _still_true(record))


def stale(view: View, records: Iterable[Record]) -> Iterator[Concern]:
    for record in review.stale(view):
        yield Concern("stale", (record,), f"This may be stale: {view.presenter.stale(record)}", _still_true(record))
    for record in filter(view.is_here, records):
        paths = view.presenter.ties.lost_paths(record, named_paths(record.text))
        if paths and not view.presenter.stale(record):
            problem = f"This mentions {', '.join(paths)}, which a commit has since moved or removed."
            yield Concern("stale", (record,), problem, _still_true(record))


def fading(caller: Caller, view: View, records: Iterable[Record]) -> Iterator[Concern]:
    """The longest unused first. A state, a handoff or a stale memory is asked about under its own check."""
    lasting = (one for one in records if one.kind not in ("state", HANDOFF) and not view.presenter.stale(one))
    root = caller.here.root
    contexts = cache(lambda: [ContextFiles(agent, root, root, os.environ) for agent in AGENTS.values()])
    starts = [(start, record) for record in lasting if (start := fades_from(record, view.tallies.of(record)))]
    for start, record in sorted(starts, key=lambda pair: pair[0]):
        if start >= view.now:
            break
        if any(files.holds(record) for files in contexts()):
            continue  # An agent reads it in every session, even one that has no hooks to tell us so.
        problem = f"This has not been recalled or confirmed for {count((view.now - start + GRACE).days, 'day')}."
        yield Concern("fading", (record,), problem, _still_true(record))


def lost(view: View) -> Iterator[Concern]:
    for copy in kept.lost(view):
        if not copy.secret:
            problem = "This was saved to the project, and left its files without ever being committed."
            remedy = f"`mematrix restore {copy.id}` brings it back. Or run `mematrix review --dismiss {copy.id}`."
            yield Concern("lost", (copy,), problem, remedy)


def left_source(caller: Caller, view: View) -> Iterator[Concern]:
    for record in view.held_back():
        if record.secret:
            continue
        path = view.sources.path_of(record)
        problem = f"This was imported from {short_path(path, caller.cwd)}, which no longer says it."
        remedy = (
            f"It is held back. To keep it, run `mematrix refresh {record.id}`. "
            f"If it no longer holds, `mematrix forget {record.id}`; "
            f"`mematrix import {shlex.quote(path)}` brings in any new wording."
        )
        yield Concern("left-source", (record,), problem, remedy)
