"""Finding the memory that a typed id, or the start of one, names."""

from collections.abc import Callable, Iterable

from mematrix.errors import NotFoundError, UsageError
from mematrix.i18n import marked, sentences, tr
from mematrix.language.text import escape_invisible, one_line
from mematrix.ledger.gate import Reach
from mematrix.ledger.history import is_gone, successor, tombstones
from mematrix.ledger.kept import missing
from mematrix.ledger.view import View
from mematrix.model.limits import LABEL_BYTES, check_text
from mematrix.model.record import SAVED, ArchiveEvent, Record

_LISTED = 8
_ARCHIVED = {
    "forgotten": marked("{id} was forgotten."),
    "replaced": marked("{id} was replaced."),
    "merged": marked("{id} was merged."),
    "closed": marked("{id} was closed."),
    "purged": marked("{id} was purged."),
}


def _listing(view: View, records: Iterable[Record]) -> str:
    """These were not asked for by their own ids, so the words of some are not for this reader."""
    sees = view.reaching(Reach.HERE).sees
    return "".join(f"\n  {one.id}  {one_line(one.text)[:70] if sees(one) else '…'}" for one in records)


def _only(view: View, given: str, found: list[Record]) -> Record:
    if len({record.id for record in found}) > 1:
        cause = tr("'{id}' begins {count} ids, so nothing was changed:", id=given, count=len(found))
        listing = _listing(view, found[:_LISTED])
        raise NotFoundError(cause + listing, remedy=tr("Type more of the id."), code="ambiguous-id")
    return found[-1]


def find_any(view: View, given: str, *, archived_first: bool = False) -> Record:
    """A memory, the tombstone of an archived one, or this machine's copy of one that has left the workspace."""
    if not isinstance(given, str):
        cause = f"An id is a string, not a {type(given).__name__}."  # only a program can do this
        raise UsageError(cause, remedy="Pass each id as an argument.", code="wrong-type")
    check_text(given, marked("Id"), LABEL_BYTES)
    if not (typed := given.strip().strip("[]")):
        raise UsageError(tr("The id is empty."), remedy=tr("`mematrix list` shows the ids."), code="no-id")
    for lines, events in (match for spelling in (typed, typed.lower()) for match in view.queries.named_by(spelling)):
        live = list(filter(view.is_effective, lines))
        found = live
        if archived_first or not live:
            found = [*tombstones(view, events)] or live
        if found:
            return _only(view, given, [record for record in found if record.text] or found)
    if copies := missing(view, typed.lower()):
        return _only(view, given, [*copies])
    raise _unknown(view, given)


def find(view: View, given: str) -> Record:
    """A memory that is in its file."""
    record = find_any(view, given)
    if not isinstance(record, ArchiveEvent):
        return record
    if record.event == "moved":
        remedy = tr("Its id is now {id}.", id=record.into)
        raise NotFoundError(tr("{id} has moved.", id=record.id), remedy=remedy, code="moved")
    remedy = tr("`mematrix restore {id}` brings it back.", id=record.id)
    if record.event == SAVED:
        raise NotFoundError(tr("{id} is no longer in the project's files.", id=record.id), remedy=remedy, code="lost")
    if is_gone(view, record):
        remedy = tr("`mematrix list` shows the memories that there are.")
    raise NotFoundError(tr(_ARCHIVED[record.event], id=record.id), remedy=remedy, code="archived")


def find_all(view: View, ids: Iterable[str], finder: Callable[[View, str], Record] = find) -> list[Record]:
    """The memories that these ids name, each once."""
    if not (found := [finder(view, given) for given in ids]):
        raise UsageError(tr("No id was given."), remedy=tr("`mematrix list` shows the ids."), code="no-id")
    return list({record.id: record for record in found}.values())


def _unknown(view: View, given: str) -> NotFoundError:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    ids = view.queries.live_ids()
    typed = given.strip().lower()
    allowed = min(3, len(typed) // 2 - 1) if len(typed) > 3 else len(typed) // 3
    near = process.extract(typed, [one[: len(typed)] for one in ids], scorer=OSA.distance, score_cutoff=allowed)
    records = [record for _, _, position in near if (record := view.get(ids[position]))]
    cause = tr("No memory has the id '{id}'.", id=escape_invisible(given))
    if records:
        cause = sentences(cause, tr("These are near:")) + _listing(view, records)
    remedy = tr("`mematrix list` and `mematrix recall QUERY` show the ids.")
    return NotFoundError(cause, remedy=remedy, code="unknown-id")


def find_to_show(view: View, given: str) -> Record:
    """A memory, or an archived one that still has its words. An id that has moved is followed."""
    record = find_any(view, given)
    if not isinstance(record, ArchiveEvent):
        return record
    if record.event == "moved" and (moved := successor(view, record)):
        return moved
    return find(view, record.id) if is_gone(view, record) else record
