"""How often each memory has been recalled."""

from functools import cached_property

from mematrix.model.confidence import Tally
from mematrix.model.record import Record
from mematrix.store.disk.layout import Store
from mematrix.store.disk.usage import Usage


class Tallies:
    def __init__(self, user: Store, project: Store | None) -> None:
        self._user, self._project = user, project

    @cached_property
    def personal(self) -> Usage:
        """The tallies that count for personal memories. Those in a project's folder don't."""
        return Usage(self._user)

    @cached_property
    def all(self) -> Usage:
        return Usage(self._user, self._project) if self._project else self.personal

    def of(self, record: Record) -> Tally:
        usage = self.all if record.is_shared else self.personal
        return usage.tally(record.id, record.was)
