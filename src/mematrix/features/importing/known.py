"""What the stores already hold, in little enough memory for an import of any size: ids, and hashes of words."""

from collections import defaultdict
from collections.abc import Iterable

from mematrix.language.dedup import meaning_of
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING
from mematrix.model.record import ArchiveEvent, Record

_AT_ONCE = 2000
_MOST_ALIKE = 8


def wording(record: Record) -> tuple[object, ...]:
    """What a memory says, and where."""
    owner = "" if record.is_shared else record.project.name
    return _reach(record), owner, record.paths, record.section, record.key, record.text


def _reach(record: Record) -> str:
    return record.place if record.is_timeline else record.scope


def teacher(record: Record) -> str:
    return "import" if record.source.startswith("import:") else record.source


class Known:
    """Read in one pass over the stores, which keeps a large import linear where a search for each line would not."""

    def __init__(self, view: View) -> None:
        # Hashes to ids with spaces between. The first memory with some meaning is filed under that meaning, and later
        # ones under the meaning with their context, so that a line that every note has makes no long list.
        self._alike: dict[int, str] = {}
        self.by_origin: dict[tuple[bool, str], list[str]] = defaultdict(list)  # by whether it is shared, and origin
        self.by_topic: dict[tuple[str, str], list[str]] = defaultdict(list)  # those with none, by place and source
        self.archived: dict[tuple[bool, str], list[ArchiveEvent]] = defaultdict(list)  # earlier wordings, by origin
        self.events: dict[str, set[str]] = defaultdict(set)
        self.corrected: set[tuple[object, ...]] = set()
        self.forgotten: set[tuple[object, ...]] = set()
        ids = view.queries.live_ids()
        for start in range(0, len(ids), _AT_ONCE):
            for record in filter(view.is_effective, view.queries.live_with_ids(*ids[start : start + _AT_ONCE])):
                self.add(record)
                if record.origin:
                    self.by_origin[record.is_shared, record.origin].append(record.id)
                elif record.source.startswith("import:"):
                    self.by_topic[record.place, record.source].append(record.id)
        for event in view.queries.events(EVERYTHING):
            self.events[event.id].add(event.event)
            if event.text and not (event.is_shared and event.project and not view.here.owns(event.project)):
                self.archived[event.is_shared, event.origin].append(event)
                if event.event == "forgotten":
                    self.forgotten.add(wording(event))
                else:
                    self.corrected.add((teacher(event), *wording(event)))
        # The archive drops a forgotten memory's words in the end, and a purged one's at once.
        worded = {event.id for events in self.archived.values() for event in events}
        self.wordless = self.events.keys() - worded

    def is_forgotten(self, memory_id: str) -> bool:
        return not self.events.get(memory_id, set()).isdisjoint(("forgotten", "purged"))

    def add(self, record: Record) -> None:
        if record.key:
            return
        first, in_context, *_ = _keys(record)
        key = in_context if first in self._alike else first
        if key not in self._alike:
            self._alike[key] = record.id
        elif self._alike[key].count(" ") < _MOST_ALIKE:
            self._alike[key] += f" {record.id}"

    def alike(self, record: Record) -> Iterable[str]:
        """The ids of the memories that may say the same."""
        return [one for key in dict.fromkeys(_keys(record)) for one in self._alike.get(key, "").split()]


def _keys(record: Record) -> tuple[int, ...]:
    meaning = meaning_of(record.text)
    where = _reach(record)
    return hash(meaning), hash((meaning, where, record.paths, record.section)), hash((meaning, where, record.paths, ""))
