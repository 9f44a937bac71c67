"""Reading the archives: what happened to a memory, and what can still be restored."""

from collections.abc import Iterable
from datetime import timedelta
from math import ceil

from mematrix.ledger.gate import masked
from mematrix.ledger.presenting import iso
from mematrix.ledger.view import View
from mematrix.model.memory import Event
from mematrix.model.record import TOMBSTONES, UNDO_WINDOW, ArchiveEvent, Record


def lineage(view: View, memory_id: str, *, through: tuple[str, ...] = ("merged", "moved")) -> list[ArchiveEvent]:
    """The archive records of a memory, and of those that went into it `through` these events, oldest first."""
    ids, found = [memory_id], []
    seen = {memory_id}
    while ids:
        current = ids.pop()
        found += view.queries.events_of(current)
        for earlier in view.rivals.events_into(current):
            # One that was restored has a life of its own, whatever became of it later.
            if earlier.event in through and earlier.id not in seen and _is_last_word(view, earlier):
                seen.add(earlier.id)
                ids.append(earlier.id)
    return sorted(found, key=lambda record: (record.written, record.event != "edited", record.line))


def _is_last_word(view: View, tombstone: ArchiveEvent) -> bool:
    later = (one.event for one in view.queries.events_of(tombstone.id) if one.written > tombstone.written)
    return "restored" not in later and not view.get(tombstone.id)


def earlier_forms(view: View, memory: Record) -> list[ArchiveEvent]:
    """The memory as it was before each edit or merge, oldest first. Wordings that were set aside are left out."""
    events = (one for one in view.queries.events_of(memory.id) if one.event == "edited" and one.text)
    return sorted((one for one in events if one.replaces != one.id), key=lambda one: one.written)


def successor(view: View, record: Record) -> Record | None:
    """The memory that took an archived one's place, if that is still in its file."""
    if not isinstance(record, ArchiveEvent):
        return None
    return view.get(view.rivals.successor_id(record))


def is_overdue(view: View, tombstone: ArchiveEvent) -> bool:
    return not tombstone.on or view.now > tombstone.on + UNDO_WINDOW


def is_gone(view: View, tombstone: ArchiveEvent) -> bool:
    """Whether its words are dropped, or will be by the next write."""
    return not tombstone.text or (tombstone.event == "forgotten" and is_overdue(view, tombstone))


def as_event(view: View, record: ArchiveEvent) -> Event:
    record = masked(view.reach, record)
    words = record.text or None, record.reason or None
    days_left = _days_left(view, record)
    return Event(record.event, iso(record.on), record.who, record.id, *words, record.into or None, days_left)


def _days_left(view: View, record: ArchiveEvent) -> int | None:
    if record.event not in TOMBSTONES or not record.text:
        return None
    if not record.on:
        return 0
    return max(0, ceil((record.on + UNDO_WINDOW - view.now) / timedelta(days=1)))


def history(view: View, memory: Record) -> list[Event]:
    records = [one for one in lineage(view, memory.id, through=TOMBSTONES) if one.text or one.event != "edited"]
    if not memory.is_shared:
        # A project can't write a personal memory's past. It has only the tombstones of what the user took over.
        own = {one for one in records if view.index_for(one) is view.user or view.queries.is_kept(one)}
        records = [one for one in records if one in own or view.rivals.successor_id(one) == memory.id]
    records += _losers_of_merges(view, memory)
    # A project's tombstone is in both archives. Keep the one that has the words.
    events = {(one.id, one.event, one.written, one.text): one for one in records}
    worded = {key[:3] for key in events if key[3]}
    kept = [record for key, record in events.items() if key[3] or key[:3] not in worded]
    return [as_event(view, record) for record in sorted(kept, key=lambda record: record.written)]


def _losers_of_merges(view: View, memory: Record) -> list[ArchiveEvent]:
    """The values and wordings that lost when two machines' files were merged, and are not archived yet."""
    found = []
    if not isinstance(memory, ArchiveEvent):
        losers = (other for other in view.rivals.values(memory) if other.id != memory.id)
        found += [ArchiveEvent.of(one, "outranked", memory.up or memory.at, memory.source) for one in losers]
    for copy in view.queries.lines_with_id(memory.id):
        if (copy.text, copy.reason) != (memory.text, memory.reason):
            found.append(ArchiveEvent.of(copy, "outranked", copy.up or copy.at, copy.source))
    return found


def tombstones(view: View, events: Iterable[ArchiveEvent]) -> list[ArchiveEvent]:
    """Among these events, the last tombstone of each memory that is not back, leaving out other projects' memories."""
    latest: dict[str, ArchiveEvent] = {}
    for record in events:
        is_foreign = record.is_shared and record.project and not view.here.owns(record.project)
        if record.event == "edited" or is_foreign:
            continue
        latest[record.id] = max(latest.get(record.id, record), record, key=_precedence)
    return [record for record in latest.values() if record.event in TOMBSTONES and not view.get(record.id)]


def _precedence(record: ArchiveEvent) -> tuple[bool, int, bool]:
    return record.event == "purged", record.written, bool(record.text)
