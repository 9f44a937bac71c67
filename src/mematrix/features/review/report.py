"""`review`: the findings as programs see them, and dismissing some of them by their memories' ids."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mematrix.features.caller import Caller
from mematrix.features.review.concerns import Concern, store_of
from mematrix.features.review.finding import MOST, find
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.lookup import find_all, find_any
from mematrix.ledger.view import View
from mematrix.model.filters import several
from mematrix.model.memory import Memory
from mematrix.store.disk import dismissed


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    memories: tuple[Memory, ...]  # one, or an earlier and a later one
    problem: str
    remedy: str


@dataclass(frozen=True, slots=True)
class Review:
    findings: tuple[Finding, ...]  # the most harmful first
    dismissed: tuple[Finding, ...] = ()  # by this call; each remedy says how to take that back
    by_meaning: bool = field(default=False, repr=False)


def present(view: View, concern: Concern) -> Finding:
    return Finding(concern.check, tuple(map(view.presenter.memory, concern.records)), concern.problem, concern.remedy)


def review(caller: Caller, dismiss: str | Iterable[str] = ()) -> Review:
    view = caller.view(Reach.OWN)
    settled = _dismiss(caller, view, several(dismiss))
    concerns = find(caller, view, thorough=True)
    for check in concerns.cut_short:
        cause = tr("Only the first {most} findings of the check '{check}' are listed.", most=MOST, check=check)
        caller.notice("findings-cut-short", cause, tr("The rest follow once those are settled."))
    return Review(tuple(present(view, one) for one in concerns.found), tuple(settled), concerns.by_meaning)


def _dismiss(caller: Caller, view: View, ids: tuple[str, ...]) -> list[Finding]:
    if not ids:
        return []
    records = find_all(view, ids, find_any)
    named = {record.id for record in records}
    chosen = _meant(find(caller, view, thorough=True).found, named)
    if len(records) == 2 and not chosen:
        # Two memories may be declared compatible before any check pairs them.
        chosen = [Concern("contradiction", tuple(records), tr("These two can both hold."), "")]
    for memory_id in sorted(named - {record.id for one in chosen for record in one.records}):
        cause = tr("There was nothing to dismiss for {id}.", id=memory_id)
        caller.notice("nothing-to-dismiss", cause, tr("`mematrix review --json` gives each finding's ids."))
    settled = []
    for concern in chosen:
        dismissed.add(store := store_of(view, concern.records), concern.key)
        remedy = tr("To be asked again, delete {path}", path=dismissed.path_of(store, concern.key))
        settled.append(present(view, replace(concern, remedy=remedy)))
    return settled


def _meant(concerns: list[Concern], named: set[str]) -> list[Concern]:
    """The concerns about exactly these memories, or else those among them.

    An id that none of those covers stands for every concern that it is in, unless the ids are a pair.
    """
    about = [(concern, {record.id for record in concern.records}) for concern in concerns]
    if exact := [concern for concern, ids in about if ids == named]:
        return exact
    left = named.difference(*(ids for _, ids in about if ids <= named))
    return [concern for concern, ids in about if ids <= named or (len(named) != 2 and ids & left)]
