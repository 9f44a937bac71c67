"""Finding the memory that makes a new one needless."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from mematrix.language.dedup import can_stand_in, meaning_of, says_the_same
from mematrix.ledger.view import View
from mematrix.model.record import Record


class Twins:
    """Looks among the stored memories that `candidates` gives for a newcomer, and among those it has been told of."""

    def __init__(self, view: View, candidates: Callable[[Record], list[Record]] = lambda _: []) -> None:
        self._view, self._candidates = view, candidates
        self._changed: dict[str, Record | None] = {}  # by the id that it had when it was read or added
        self._unsorted: list[Record] = []
        self._alike: dict[object, list[Record]] = defaultdict(list)  # by meaning and section; None is any section

    def add(self, records: Iterable[Record]) -> None:
        self._unsorted += (record for record in records if not record.key)

    def change(self, old: Record, new: Record | None) -> None:
        self._changed[old.id] = new

    def as_it_is_now(self, record: Record) -> Record | None:
        """A memory after the changes that this command has yet to write. None if it has been replaced."""
        while (later := self._changed.get(record.id, record)) and later is not record:
            record = later
        return later

    def _has_same_project(self, stored: Record, new: Record) -> bool:
        """A memory that is tied to this project is also the twin of the same words said for every project."""
        is_widened = not new.project and new.scope == stored.scope and self._view.is_here(stored) and not stored.files
        return is_widened or self._view.share_a_project(stored, new)

    def find(self, new: Record) -> Record | None:
        for record in self._unsorted:  # only now, since a run of forced or exact repeats never asks
            for section in (record.section, None):
                self._alike[meaning_of(record.text), section].append(record)
        self._unsorted.clear()
        sections = (new.section, "") if new.section else (None,)
        known = (record for section in sections for record in self._alike.get((meaning_of(new.text), section), ()))
        twins = [
            record
            for record in filter(None, map(self.as_it_is_now, (*self._candidates(new), *known)))
            if can_stand_in(record, new, same_project=self._has_same_project(record, new))
            and says_the_same(record.text, new.text)
        ]
        return max(twins, key=lambda record: (record.reason == new.reason, record.place == new.place), default=None)
