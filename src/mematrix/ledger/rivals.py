"""Which memories have lost their place to another: a key's older values, and what has been replaced."""

from dataclasses import dataclass
from functools import cached_property

from mematrix.model.kinds import HANDOFF
from mematrix.model.record import ArchiveEvent, Record
from mematrix.project.finding import Project
from mematrix.store.index.queries import Queries

THIS_PROJECT = "here"


@dataclass(frozen=True, repr=False)
class Slot:
    """One memory at a time has a given key, but each store and each project has keys of its own."""

    key: str
    owner: str  # THIS_PROJECT, another project's label, or "" for a value that holds in every project
    is_shared: bool = False
    is_handoff: bool = False


class Rivals:
    def __init__(self, queries: Queries, here: Project) -> None:
        self._queries, self._here = queries, here
        self.superseded: list[tuple[Record, Record]] = []  # a memory and its successor, after an interrupted command
        self._outranked: dict[tuple[str, str], Record] = {}  # by id and path

    def settle(self) -> None:
        """Work it out anew, after the files have changed."""
        vars(self).pop("values_by_key", None)
        rivals = self._queries.rivals()
        successors = [new for new in rivals if new.replaces]
        earlier = {old.id: old for old in self._queries.live_with_ids(*(new.replaces for new in successors))}
        pairs = ((earlier[new.replaces], new) for new in successors if new.replaces in earlier)
        self.superseded = list({old.id: (old, new) for old, new in pairs if self._gives_way(old, new)}.values())
        losers = [record for values in self._by_slot(rivals).values() for record in values[:-1]]
        losers += (old for old, _ in self.superseded)
        self._outranked = {(one.id, one.path): one for one in losers}

    def outranked(self) -> list[Record]:
        return list(self._outranked.values())

    def is_outranked(self, record: Record) -> bool:
        return (record.id, record.path) in self._outranked

    def slot(self, record: Record) -> Slot:
        owner = THIS_PROJECT if self._here.has(record) else record.project
        return Slot(record.key.casefold(), owner, record.is_shared, record.kind == HANDOFF)

    @cached_property
    def values_by_key(self) -> dict[Slot, list[Record]]:
        """The values of each key. The one that counts comes last."""
        return self._by_slot(self._queries.keyed())

    def values(self, record: Record) -> list[Record]:
        """The values of this record's key, if it has one."""
        if not record.key:
            return []
        return self.values_by_key.get(self.slot(record), [])

    def same_key(self, record: Record) -> list[Record]:
        """The current values of a state's key here: in each store, and the one that is set for every project."""
        key = record.key.casefold()
        slots = Slot(key, ""), Slot(key, THIS_PROJECT), Slot(key, THIS_PROJECT, is_shared=True)
        return [self.values_by_key[slot][-1] for slot in slots if slot in self.values_by_key]

    def _by_slot(self, records: list[Record]) -> dict[Slot, list[Record]]:
        keyed = [record for record in records if record.key]
        by_slot: dict[Slot, list[Record]] = {}
        for record in sorted((one for one in keyed if one.signed), key=lambda one: (one.written, one.id)):
            by_slot.setdefault(self.slot(record), []).append(record)
        # A typed value has no date. It is the latest in its own file, but says nothing about a value in another.
        for record in sorted((one for one in keyed if not one.signed), key=lambda one: (one.line, one.id)):
            values = by_slot.setdefault(self.slot(record), [])
            if not values or values[-1].place == record.place:
                values.append(record)
        return by_slot

    def _gives_way(self, old: Record, new: Record) -> bool:
        if self._queries.index_for(old) is self._queries.index_for(new):
            return old.written < new.written
        return any(written > old.written for written in self._cross_store_replacements(old.id, new.id))

    def _cross_store_replacements(self, old_id: str, new_id: str) -> list[int]:
        """When the user had one memory take the place of another in the other store. Only their own archive can say."""
        events = self._queries.personal().events_of(old_id)
        return [one.written for one in events if one.event == "edited" and one.into == new_id and not one.text]

    def successor_id(self, event: ArchiveEvent) -> str:
        """The id that took an archived memory's place. A project can name a personal one only if the user did that."""
        is_in_project = self._queries.index_for(event).store.project_root is not None
        if not (is_in_project and self._queries.personal_ids(event.into)):
            return event.into
        times = self._cross_store_replacements(event.id, event.into)
        # Release 0.1.0 noted that only on the personal line.
        times += (one.written for one in self._queries.live_with_ids(event.into) if one.replaces == event.id)
        return event.into if event.written in times else ""

    def events_into(self, memory_id: str) -> list[ArchiveEvent]:
        """The tombstones of the memories that gave way to this one."""
        events = self._queries.events_into(memory_id)
        return [one for one in events if one.event != "edited" and self.successor_id(one)]
