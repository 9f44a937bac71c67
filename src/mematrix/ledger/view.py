"""The user's store and the project's, read as one memory at one moment."""

from collections.abc import Iterable
from copy import copy
from datetime import datetime, timedelta

from mematrix.ledger import gate
from mematrix.ledger.gate import Reach
from mematrix.ledger.presenting import Presenter
from mematrix.ledger.rivals import Rivals
from mematrix.ledger.sources import Sources
from mematrix.ledger.tallies import Tallies
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.model.record import Record
from mematrix.project.finding import Project
from mematrix.store.index.index import Index
from mematrix.store.index.queries import Queries


def in_file_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.place, record.path, record.line))


class View:
    """It gives only what a model in this project may be told, unless it is made with `reaching`."""

    def __init__(
        self, user: Index, project: Index | None, here: Project, now: datetime, kept: Index | None = None
    ) -> None:
        self.user, self.project, self.here, self.now = user, project, here, now
        self.indexes = [user, project] if project else [user]
        self.queries = Queries(*self.indexes, kept=kept)
        self.rivals = Rivals(self.queries, here)
        self.sources = Sources(self.queries, here.root)
        self.tallies = Tallies(user.store, project.store if project else None)
        self.reach = Reach.HERE
        self.presenter = Presenter(here, self.tallies, now, self.reach)

    def reaching(self, reach: Reach) -> "View":
        """The same stores at the same moment, for a reader with this reach."""
        view = copy(self)
        view.reach, view.presenter = reach, Presenter(self.here, self.tallies, self.now, reach)
        return view

    def sees(self, record: Record) -> bool:
        """Whether this reader may be given it. Ask of any record that came straight from `queries`."""
        return gate.sees(self.here, self.reach, record)

    def catch_up(self, recent_days: int | None = None) -> None:
        since = self.now.date() - timedelta(recent_days) if recent_days else None
        for index in filter(None, (*self.indexes, self.queries.kept)):
            index.refresh(since)
        self.rivals.settle()

    def is_here(self, record: Record) -> bool:
        """Whether it is the current project's, or a personal memory made in it."""
        return self.here.has(record)

    def is_elsewhere(self, record: Record) -> bool:
        return gate.is_elsewhere(self.here, record)

    def share_a_project(self, one: Record, other: Record) -> bool:
        return one.project == other.project or (self.is_here(one) and self.is_here(other))

    def index_for(self, record: Record) -> Index:
        return self.queries.index_for(record)

    def is_effective(self, record: Record) -> bool:
        """Whether no later memory has taken its place. It may still have expired."""
        return not self.rivals.is_outranked(record)

    def is_held_back(self, record: Record) -> bool:
        """Whether the file that it was imported from has changed or dropped its line, so that no agent is told it."""
        return bool(record.origin) and record.id in self.sources.held_ids()

    def is_current(self, record: Record, *, with_held_back: bool = False) -> bool:
        """Whether it is true now, and this reader sees it. What is held back counts only for those who ask."""
        if record.has_expired(self.now) or not self.sees(record) or not self.is_effective(record):
            return False
        return with_held_back or not self.is_held_back(record)

    def select(self, wanted: Filter = EVERYTHING, *, with_held_back: bool = False) -> list[Record]:
        """The current memories that pass a filter, in file order."""
        live = self.queries.live(wanted)
        return in_file_order(one for one in live if self.is_current(one, with_held_back=with_held_back))

    def held_back(self) -> list[Record]:
        found = self.queries.live_with_ids(*self.sources.held_ids())
        return in_file_order(one for one in found if self.is_current(one, with_held_back=True))

    def expired(self, wanted: Filter = EVERYTHING) -> list[Record]:
        expiring = filter(self.is_effective, self.queries.expiring(wanted))
        return [record for record in expiring if record.has_expired(self.now)]

    def by_numbers(self, numbers: Iterable[int], *, with_held_back: bool = False) -> dict[int, Record]:
        """The current memories among these search results."""
        found = self.queries.live_by_number(numbers)
        return {n: record for n, record in found.items() if self.is_current(record, with_held_back=with_held_back)}

    def get(self, memory_id: str) -> Record | None:
        """The memory with exactly this id, even if it has expired."""
        found = list(filter(self.is_effective, self.queries.live_with_ids(memory_id)))
        return found[-1] if found else None
