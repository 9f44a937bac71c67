"""The counts and lists that take a pass over the whole store."""

from datetime import date
from functools import cached_property

from mematrix.features import review
from mematrix.features.caller import Caller
from mematrix.features.memories.browse import archived, present_any
from mematrix.features.memories.handoff import Handoff, handoff
from mematrix.features.overview.stats import census
from mematrix.features.review.agenda import agenda
from mematrix.ledger import counting
from mematrix.ledger.counting import Page, page_of
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.model.kinds import HANDOFF
from mematrix.model.memory import Memory
from mematrix.model.record import Record
from mematrix.project.ties import tied_name
from mematrix.render.lines import teacher


def presented(view: View, page: Page[Record]) -> Page[Memory]:
    return Page([present_any(view, record) for record in page.items], page.total, page.number, page.last)


class Overview:
    """It is kept until something changes. Most parts are made on first use."""

    def __init__(self, caller: Caller, view: View) -> None:
        self._caller, self._view = caller, view
        self.agenda = agenda(caller, view)
        self.problems = list(caller.problems.values())
        # The project's files that can make a memory stale.
        self.tied_files = frozenset(tied_name(tie) for record in review.tied_to_files(view) for tie in record.files)

    @cached_property
    def census(self) -> list[dict[str, int]]:
        return census(self._view)

    @cached_property
    def days(self) -> dict[date, int]:
        return counting.current(self._view)[0].by_day()

    @cached_property
    def latest(self) -> list[Memory]:
        return presented(self._view, counting.newest(self._view, Filter(handoffs=False), size=6)).items

    @cached_property
    def archive(self) -> list[Record]:
        return [*archived(self._view, EVERYTHING)]

    @cached_property
    def handoff(self) -> Handoff:
        """This branch's, and this project's on other branches."""
        return handoff(self._caller, None, done=(), tried=(), next=(), close=False, source=None, allow_secret=False)

    @cached_property
    def _states_and_handoffs(self) -> list[Record]:
        return self._view.select(Filter(kinds=("state", HANDOFF)))

    @cached_property
    def handoffs_elsewhere(self) -> int:
        return sum(record.kind == HANDOFF and self._view.is_elsewhere(record) for record in self._states_and_handoffs)

    @cached_property
    def states(self) -> Page[Memory]:
        """The latest few, with this project's first."""
        states = (record for record in self._states_and_handoffs if record.kind == "state")
        ordered = sorted(states, key=lambda one: (self._view.is_elsewhere(one), -one.written))
        return presented(self._view, page_of(ordered, 1, size=8))

    @cached_property
    def projects(self) -> list[str]:
        """The names of the projects that personal memories are tied to."""
        labels = counting.current(self._view)[0].by_project()
        return sorted({label.name for label in labels}, key=str.casefold)

    @cached_property
    def _shared(self) -> list[Record]:
        return self._view.select(Filter(scope="project")) if self._view.project else []

    @cached_property
    def authors(self) -> list[str]:
        return sorted({record.author for record in self._shared} - {""}, key=str.casefold)

    @cached_property
    def other_users(self) -> int:
        """How many of the repository's memories have the source "user", and are not known to be this user's."""
        signed = (record for record in self._shared if record.source.lower() == "user")
        return sum(not teacher(self._view.presenter.memory(record)) for record in signed)
