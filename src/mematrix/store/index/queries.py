"""What the indexes are asked about their records. Whether a line counts as a memory is for the ledger to say.

A *live* record is the winning copy of its id. An *event* is a record of the archive.

A project's files may say anything, so they are not allowed to use a personal memory's id. A line that does is given an
alias, and an event that does is left out. Every id in an answer therefore names one memory of one store.

A project's archive holds ids alone, and the words of its events are in this machine's *kept* archive. A kept event
counts as the project's, and only while the project's archive has the same event, so it follows git's branches.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from mematrix.model.filters import Filter
from mematrix.model.record import ArchiveEvent, Record
from mematrix.store.index.conditions import ANY_OF, LIVE, OUTSIDE_ARCHIVE, where
from mematrix.store.index.index import Index
from mematrix.store.index.positions import FIRST_ARCHIVED, FIRST_TOPIC, PROJECT

_IN_ARCHIVE = f"n >= {FIRST_ARCHIVED} AND event != ''"
_HAPPENED_BEFORE = 'julianday("on") < julianday(?)'
_RIVALS = "live = 1 AND (key != '' OR replaces != '')"
_IS_NOTE = f"n < {FIRST_TOPIC} AND kind = 'note' AND NOT pinned"
_ALIAS = "project-"
_PROJECT_PLACE = r"project(?:/[^./\\][^/\\]*)+"


def has_alias(record: Record) -> bool:
    return record.id.startswith(_ALIAS) and record.is_shared and not isinstance(record, ArchiveEvent)


def as_filed(record: Record) -> Record:
    """A record with the id that it has in its file."""
    return replace(record, id=record.id.removeprefix(_ALIAS)) if has_alias(record) else record


class Queries:
    """Asks the user's index and then the project's, or only one of them."""

    def __init__(self, *indexes: Index, kept: Index | None = None) -> None:
        self._indexes, self.kept = indexes, kept

    def personal(self) -> "Queries":
        """The same queries, put to the user's index alone."""
        return Queries(self._indexes[0])

    def index_for(self, record: Record) -> Index:
        """The store that a record was read from, or will be written to."""
        user, last = self._indexes[0], self._indexes[-1]
        is_in_last = record.path.startswith(last.store.path("")) if record.path else record.is_shared
        return last if is_in_last or self.is_kept(record) else user

    def is_kept(self, record: Record) -> bool:
        return self.kept is not None and record.path.startswith(self.kept.store.path(""))

    def kept_events(self, condition: str = _IN_ARCHIVE, values: Sequence[object] = ()) -> list[ArchiveEvent]:
        """What this machine keeps, of every project and branch."""
        if not self.kept:
            return []
        return [one for one in self.kept.records(condition, values) if isinstance(one, ArchiveEvent)]

    def kept_before(self, moment: datetime) -> list[ArchiveEvent]:
        return self.kept_events(_HAPPENED_BEFORE, (moment.isoformat(),))

    def _events(self, condition: str, values: Sequence[object] = ()) -> list[ArchiveEvent]:
        found = [one for one in self._records(condition, values) if isinstance(one, ArchiveEvent)]
        project = self._indexes[-1]
        if not (project.store.project_root and (kept := self.kept_events(condition, values))):
            return found
        sql = f"""SELECT id, event, "on" FROM records WHERE id {ANY_OF} AND {_IN_ARCHIVE}"""
        ids = {one.id for one in kept}
        known = set(project.rows(sql, (json.dumps(list(ids - self.personal_ids(*ids))),)))
        return found + [one for one in kept if one.on and (one.id, one.event, one.on.isoformat()) in known]

    def _records(self, condition: str, values: Sequence[object] = ()) -> list[Record]:
        return [record for index in self._indexes for record in self._numbered(index, condition, values).values()]

    def _numbered(self, index: Index, condition: str, values: Sequence[object]) -> dict[int, Record]:
        found = index.numbered(condition, values)
        if not (found and index.store.project_root):
            return found
        taken = self.personal_ids(*(record.id for record in found.values()))
        for number, record in list(found.items()):
            if number < FIRST_ARCHIVED:
                if record.id in taken or has_alias(record):
                    found[number] = replace(record, id=_ALIAS + record.id)
            elif record.id in taken or (record.text and not re.fullmatch(_PROJECT_PLACE, record.place)):
                del found[number]
        return found

    def _with_ids(self, condition: str, *ids: str) -> list[Record]:
        filed = json.dumps([*ids, *(one.removeprefix(_ALIAS) for one in ids if one.startswith(_ALIAS))])
        wanted = set(ids)
        return [one for one in self._records(f"id {ANY_OF} AND {condition}", (filed,)) if one.id in wanted]

    def personal_ids(self, *ids: str) -> set[str]:
        """Those of these ids that belong to personal memories, current or archived."""
        user = self._indexes[0]
        if user.store.project_root:
            return set()
        sql = f"SELECT id FROM records WHERE id {ANY_OF} AND text != '' AND place NOT GLOB 'project/*'"
        return {one for (one,) in user.rows(sql, (json.dumps(ids),))}

    def _rows(self, sql: str) -> list[tuple[str, ...]]:
        return [row for index in self._indexes for row in index.rows(sql)]

    def live(self, wanted: Filter) -> list[Record]:
        return self._records(*where(wanted))

    def live_with_ids(self, *ids: str) -> list[Record]:
        if not ids:
            return []
        return self._with_ids("live", *ids)

    def live_ids(self) -> list[str]:
        return [one for (one,) in self._rows(f"SELECT id FROM records WHERE {LIVE}")]

    def has_any_live(self) -> bool:
        return bool(self._rows(f"SELECT 1 FROM records WHERE {LIVE} LIMIT 1"))

    def live_by_number(self, numbers: Iterable[int]) -> dict[int, Record]:
        """The records that search results stand for."""
        numbers, found = list(numbers), dict[int, Record]()
        for index, base in self.bases():
            own = [number - base for number in numbers if number & PROJECT == base]
            if own:
                rows = self._numbered(index, f"live AND n {ANY_OF}", (json.dumps(own),))
                found |= {base + number: record for number, record in rows.items()}
        return found

    def _live_numbers(self, condition: str) -> list[int]:
        sql = f"SELECT n FROM records WHERE live AND {condition}"
        return [base + number for index, base in self.bases() for (number,) in index.rows(sql)]

    def with_patterns(self) -> list[int]:
        return self._live_numbers("""(block != '' OR "before" != '')""")

    def all_but_notes(self) -> list[int]:
        """The numbers of the live records in topics, and of the timeline's entries that are more than notes."""
        return self._live_numbers(f"NOT ({_IS_NOTE})")

    def notes(self) -> list[tuple[int, str, str]]:
        """The number, id and former id of each note in the timeline, from the newest back."""
        return self._indexes[0].rows(f"SELECT n, id, was FROM records WHERE live AND {_IS_NOTE} ORDER BY n DESC")

    def bases(self) -> list[tuple[Index, int]]:
        """Each index, with the offset that keeps its record numbers apart from the other index's."""
        return list(zip(self._indexes, (0, PROJECT), strict=False))

    def keyed(self) -> list[Record]:
        return self._records(f"{_RIVALS} AND key != ''")

    def rivals(self) -> list[Record]:
        """The live records that may hide others: their key is repeated, or what they replace is still live.

        Every command asks this, and there are seldom any, so no other record is loaded.
        """
        rows = self._rows(f"SELECT key, replaces FROM records WHERE {_RIVALS}")
        uses = Counter(key.casefold() for key, _ in rows if key)
        keys = list({key for key, _ in rows if uses[key.casefold()] > 1})
        replaced = [record.id for record in self.live_with_ids(*(one for _, one in rows if one))]
        if not (keys or replaced):
            return []
        condition = f"{_RIVALS} AND (key {ANY_OF} OR replaces {ANY_OF})"
        return self._records(condition, (json.dumps(keys), json.dumps(replaced)))

    def expiring(self, wanted: Filter) -> list[Record]:
        return self._records(*where(wanted, f"{LIVE} AND expires IS NOT NULL"))

    def named_by(self, typed: str) -> Iterable[tuple[list[Record], list[ArchiveEvent]]]:
        """The live records and the events with exactly this id, then with this prefix, then with it in a former id."""
        yield self.live_with_ids(typed), self.events_of(typed)
        for column in ("id", "was"):
            match = f"{column} != '' AND {column} >= ?1 AND {column} < ?1 || char(1114111)"
            stems = {typed, typed.removeprefix(_ALIAS)} - {""}
            lines = (one for stem in stems for one in self._records(f"live AND {match}", (stem,)))
            own = [one for one in lines if getattr(one, column).startswith(typed)]
            yield own, self._events(f"{match} AND {_IN_ARCHIVE}", (typed,))

    def lines_with_id(self, memory_id: str) -> list[Record]:
        """Every line outside the archive that has this id, whether it is live or not."""
        return self._with_ids(OUTSIDE_ARCHIVE, memory_id)

    def events(self, wanted: Filter) -> list[ArchiveEvent]:
        return self._events(*where(wanted, _IN_ARCHIVE))

    def events_of(self, memory_id: str) -> list[ArchiveEvent]:
        return self._events("id = ? AND event != ''", (memory_id,))

    def earlier_values(self, key: str) -> list[ArchiveEvent]:
        return self._events(f"key = ? COLLATE NOCASE AND kind = 'state' AND {_IN_ARCHIVE}", (key,))

    def events_into(self, memory_id: str) -> list[ArchiveEvent]:
        """The events in which other memories gave way to this one."""
        return self._events(f""""into" = ? AND "into" != '' AND {_IN_ARCHIVE}""", (memory_id,))

    def removed_before(self, moment: datetime) -> list[ArchiveEvent]:
        """The forgotten and moved memories whose words the archive still has."""
        condition = f"event IN ('forgotten', 'moved') AND text != '' AND {_HAPPENED_BEFORE}"
        return self._events(condition, (moment.isoformat(),))

    def write_times(self) -> list[datetime]:
        """When the user wrote: a moment from each hour in which they did, to their store or to a project."""
        sql = """SELECT coalesce("on", up, at) AS t FROM records WHERE t != '' GROUP BY substr(t, 1, 13)"""
        own = filter(None, (self._indexes[0], self.kept))
        return sorted(datetime.fromisoformat(one) for index in own for (one,) in index.rows(sql))

    def purged_ids(self) -> set[str]:
        return {one for (one,) in self._rows("SELECT id FROM records WHERE event = 'purged'")}

    def under(self, section: str) -> list[Record]:
        return self._records(f"{LIVE} AND section = ?", (section,))

    def quoting(self, text: str, limit: int) -> list[Record]:
        return self._records("instr(text, ?) LIMIT ?", (text, limit))

    def tied_to_files(self) -> list[Record]:
        """The live records that have `files` or `paths`."""
        return self._records("live = 1 AND (files != '' OR paths != '')")

    def with_secrets(self) -> list[Record]:
        return self._records("secret != ''")

    def losing_lines(self) -> list[Record]:
        """The lines outside the archive that another copy of their id, or a tombstone, hides."""
        return self._records(f"NOT live AND {OUTSIDE_ARCHIVE}")
