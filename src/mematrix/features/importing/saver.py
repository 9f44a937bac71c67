"""What sets an import apart from `remember`: its memories may be old, and may have been imported before.

So they keep their dates, a newer state stays, and a line that has since been corrected or forgotten does not come back.
"""

from collections.abc import Sequence
from dataclasses import replace

from mematrix.features.importing.known import Known, teacher, wording
from mematrix.features.importing.placing import Source
from mematrix.language.headings import PATH_JOINT, kind_under
from mematrix.ledger.saving import Saved, Saving, combine
from mematrix.ledger.twins import Twins
from mematrix.ledger.writer import Writer
from mematrix.model.limits import MIB
from mematrix.model.place import Place
from mematrix.model.record import Record, later_than, milliseconds, new_id

# A topic that would pass this size continues in a second file, because reading a file takes many times its size.
_FULL = 4 * MIB
_COMMENT_BYTES = 150


def _kind_by_headings(record: Record) -> str | None:
    return kind_under(record.section.split(PATH_JOINT))


class Saver:
    """Saves the records of one write: each is added, merged or skipped."""

    def __init__(self, writer: Writer, known: Known, records: Sequence[Record]) -> None:
        self.writer, self.view, self.known = writer, writer.view, known
        self.twins = Twins(self.view, self._candidates)
        self.saving = Saving(writer, self.twins)
        self._has_subject = False
        self._added: set[str] = set()
        self._has_moved: dict[tuple[bool, str], bool] = {}  # by whether its memories are shared, and a file's name
        self._sizes: dict[str, int] = {}
        self._parts: dict[str, int] = {}
        self._by_id = self._fetch([record.id for record in records if record.id])

    def _fetch(self, ids: Sequence[str]) -> dict[str, Record]:
        return {record.id: record for record in self.view.queries.live_with_ids(*ids) if self.view.is_effective(record)}

    def save(self, record: Record, source: Source) -> Saved:
        """Beside the usual outcomes there are "forgotten", which is left out, and "returned", which was forgotten."""
        if outcome := source.settled.get(record.id):
            return Saved(outcome, record)
        self._has_subject = source.has_subject
        is_exported = source.keeps_ids and bool(record.id)
        stored = self._by_id.get(record.id)
        if is_exported:
            if record.id in self._added:
                return Saved("duplicate", record)
            if stored and (saved := self._same_id(stored, record)):
                return saved
        elif stored and stored.origin in ("", record.origin) and (saved := self._same_line(stored, record)):
            return saved
        if source.is_cloned and not record.is_shared:
            if twin := self.twins.find(record):
                return Saved("duplicate", twin)  # a repository adds nothing to a personal memory, not even a tag
        elif joined := self.saving.join_twin(record):
            return replace(joined, record=self._with_origin_of(record, joined.record))
        events = self.known.events.get(record.id, set())
        was_forgotten = self.known.is_forgotten(record.id) or wording(record) in self.known.forgotten
        if was_forgotten and not is_exported:
            return Saved("forgotten", record)
        if self._is_outdated(record) or (events and not is_exported):
            return Saved("duplicate", record)
        return Saved("returned" if was_forgotten else "added", self._add(record, is_exported=is_exported))

    def _with_origin_of(self, line: Record, twin: Record) -> Record:
        """After `git mv CLAUDE.md AGENTS.md`, importing the new file makes the old one's memories its own."""
        if not (twin.origin and twin.line and line.origin) or twin.origin == line.origin:
            return twin
        file = twin.is_shared, twin.origin
        if file not in self._has_moved:
            self._has_moved[file] = self.view.sources.has_moved(twin)
        if not self._has_moved[file] or twin.is_shared != line.is_shared:
            return twin
        moved = self.writer.revise(twin, replace(twin, origin=line.origin), keep_history=False)
        self.twins.change(twin, moved)
        return moved

    def _candidates(self, new: Record) -> list[Record]:
        if not (ids := self.known.alike(new)):
            return []
        self._by_id |= self._fetch([one for one in ids if one not in self._by_id])
        found = (self._by_id[one] for one in ids if one in self._by_id)
        return [stored for stored in found if self._may_stand_in(stored, new)]

    def _may_stand_in(self, stored: Record, new: Record) -> bool:
        if stored.has_expired(self.view.now) and stored.expires != new.expires:
            return False
        if self.view.is_held_back(stored) and stored.origin != new.origin:
            return False  # its own file has dropped it, but this one says it
        if stored.project and not new.project:
            return False  # `remember` would widen it to every project, which nobody has asked for here
        if new.is_timeline and new.at and stored.place != new.place:
            return False
        is_same_note = stored.section == new.section and (
            stored.place == new.place or stored.origin in ("", new.origin)
        )
        return is_same_note or not self._has_subject

    def _same_line(self, stored: Record, record: Record) -> Saved | None:
        """A memory follows its line to another heading or other paths, unless the user has changed it."""
        stored = self.twins.as_it_is_now(stored) or stored
        if self.known.events.get(stored.id) or stored.retouched:
            return Saved("duplicate", stored)
        if stored.text != record.text or stored.scope != record.scope:
            return None  # two lines happen to have one id
        moved = replace(stored, section=record.section, paths=record.paths, reason=record.reason or stored.reason)
        moved = replace(moved, tags=combine(stored, record).tags)
        # Release 0.2.0 took the lines under a heading such as "Abandoned carts" for rejected ones.
        if stored.kind == "rejected" or _kind_by_headings(stored) != _kind_by_headings(record):
            moved = replace(moved, kind=record.kind)
        if stored.origin != record.origin:  # the first release imported it
            moved = replace(moved, origin=record.origin, project=stored.project or record.project)
        if moved == stored or not stored.line:
            return self.saving.join(stored, replace(record, project=stored.project))
        # The line is taken out and added again, so that it stands under its new heading.
        moved = replace(moved, up=later_than(self.writer.now, stored))
        self.writer.changes.remove(self.view.index_for(stored), stored)
        self.twins.change(stored, moved := self.writer.add(moved))
        return Saved("merged", moved)

    def _same_id(self, stored: Record, record: Record) -> Saved | None:
        """The later write wins. Different words with the same write time mean a hand edit, so both are kept."""
        if record.written == stored.written and record.text != stored.text:
            return None
        if record.written <= stored.written or self.view.index_for(record) is not self.view.index_for(stored):
            return Saved("duplicate", stored)
        if record.key:
            return None
        self._added.add(record.id)
        self.twins.change(stored, revised := self.writer.revise(stored, record))
        return Saved("merged", revised)

    def _is_outdated(self, record: Record) -> bool:
        values = self.view.rivals.values(record)
        if values and (record.written or values[-1].text == record.text):
            return values[-1].written > record.written or values[-1].text == record.text
        return bool(values or not record.key) and (teacher(record), *wording(record)) in self.known.corrected

    def _add(self, record: Record, *, is_exported: bool) -> Record:
        now = self.writer.now
        at, up = record.at, record.up
        if not is_exported:
            # A state's write time stays its own, because that is what the next value is compared with.
            if at and not record.key:
                up = up or now
            at = at or now
        if any(rival.written >= milliseconds(up or at) for rival in self.view.rivals.values(record)):
            up = self.writer.stamp_for(record)
        own_id = record.id
        if not own_id or own_id in self._by_id or own_id in self.known.events:
            own_id = new_id()
        record = replace(record, id=own_id, at=at, up=up, place=self._place_with_room(record))
        record = self.saving.add(record, is_imported=True).record
        self._added.add(record.id)
        self._by_id[record.id] = record
        # If an export has two memories with the same words, the user kept both on purpose.
        if not is_exported:
            self.known.add(record)
        return record

    def _place_with_room(self, record: Record) -> Place:
        if record.is_timeline:
            return record.place
        index = self.view.index_for(record)
        needed = len(f"{record.text}{record.reason}{record.section}{record.origin}".encode()) + _COMMENT_BYTES
        while True:
            part = self._parts.get(record.place, 1)
            place = record.place if part == 1 else Place(f"{record.place}-{part}")
            if place not in self._sizes:
                self._sizes[place] = index.file_size(self.writer.changes.destination(index, place))
            if self._sizes[place] + needed <= _FULL:
                self._sizes[place] += needed
                return place
            self._parts[record.place] = part + 1
