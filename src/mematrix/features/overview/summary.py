"""What the dashboard shows. Nothing here changes a memory, and nothing counts as a hit."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

from mematrix.features import review
from mematrix.features.caller import Caller
from mematrix.features.memories.browse import archived, present_any
from mematrix.features.memories.handoff import Handoff, handoff
from mematrix.features.memories.recall import search
from mematrix.features.overview.stats import census
from mematrix.features.review.finding import find
from mematrix.ledger import counting
from mematrix.ledger.counting import Page, page_of
from mematrix.ledger.history import history
from mematrix.ledger.lookup import find_to_show
from mematrix.ledger.view import View
from mematrix.model.confidence import UNREAD, Tally, confidence, fades_from
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.model.kinds import HANDOFF
from mematrix.model.memory import Event, Memory
from mematrix.model.record import Record
from mematrix.project.ties import tied_name
from mematrix.render.lines import teacher

MOST_MATCHES = 200
_AHEAD = timedelta(days=365)
_SHORTEST_PAST = timedelta(days=30)
_STEPS = 120


class Overview:
    """What takes a pass over the whole store. It is kept until something changes; most parts are made on first use."""

    def __init__(self, caller: Caller, view: View) -> None:
        self._caller, self._view = caller, view
        self.concerns = find(caller, view)
        self.problems = list(caller.problems.values())
        # The project's files that can make a memory stale.
        self.tied = frozenset(tied_name(tie) for record in review.tied_to_files(view) for tie in record.files)

    @cached_property
    def census(self) -> list[dict[str, int]]:
        return census(self._view)

    @cached_property
    def days(self) -> dict[date, int]:
        return counting.current(self._view)[0].by_day()

    @cached_property
    def latest(self) -> list[Record]:
        return counting.newest(self._view, Filter(handoffs=False), size=6).items

    @cached_property
    def archive(self) -> list[Record]:
        return [*archived(self._view, EVERYTHING)]

    @cached_property
    def handoff(self) -> Handoff:
        """This branch's, and this project's on other branches."""
        return handoff(self._caller, None, done=(), tried=(), next=(), close=False, source=None, allow_secret=False)

    @cached_property
    def _passing(self) -> list[Record]:
        return self._view.select(Filter(kinds=("state", HANDOFF)))

    @cached_property
    def handoffs_elsewhere(self) -> int:
        return sum(record.kind == HANDOFF and self._view.is_elsewhere(record) for record in self._passing)

    @cached_property
    def states(self) -> list[Record]:
        """This project's first."""
        states = (record for record in self._passing if record.kind == "state")
        return sorted(states, key=lambda one: (self._view.is_elsewhere(one), -one.written))

    @cached_property
    def projects(self) -> list[str]:
        """The names of those that personal memories are tied to."""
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


@dataclass(frozen=True, slots=True)
class Detail:
    record: Record
    memory: Memory
    history: list[Event]
    hits: int
    last_hit: datetime | None
    fades_from: datetime | None
    curve: list[tuple[datetime, float]]  # one point is at the present moment


def browse(caller: Caller, view: View, query: str, wanted: Filter, number: int) -> tuple[Page[Record], set[str]]:
    """A page of the best matches, or with no query, of the latest memories. Also the ids of all the weak matches."""
    if not query.strip():
        return counting.newest(view, wanted, number), set()
    found = search(view, query, wanted, MOST_MATCHES, all_projects=bool(wanted.project), warn=caller.warn)
    return page_of([one.record for one in found], number), {one.record.id for one in found if one.match == "weak"}


def detail(view: View, given: str) -> Detail:
    record = find_to_show(view, given)
    tally = view.tallies.of(record)
    curve = _curve(record, tally, view.now)
    return Detail(record, present_any(view, record), history(view, record), *tally, fades_from(record, tally), curve)


def _curve(record: Record, tally: Tally, now: datetime) -> list[tuple[datetime, float]]:
    """Confidence since it was learned, and for a year ahead if nothing recalls it."""
    start = min(record.at or now - _SHORTEST_PAST, now)
    step = (now + _AHEAD - start) / _STEPS
    turns = (turn - timedelta(seconds=gap) for turn in (record.seen, tally[1]) if turn for gap in (0, 1))
    moments = {now, *(start + step * n for n in range(_STEPS + 1)), *(turn for turn in turns if start < turn < now)}

    def value(moment: datetime) -> float:
        if moment >= now:
            return confidence(record, tally, moment)
        then = record if record.seen and record.seen <= moment else replace(record, seen=None)
        return confidence(then, _tally_at(moment, start, tally), moment)

    return [(moment, value(moment)) for moment in sorted(moments)]


def _tally_at(moment: datetime, start: datetime, tally: Tally) -> Tally:
    """Only the last hit's time is kept, so the others are taken to be evenly spread before it."""
    hits, last = tally
    if not last or not hits or moment >= last:
        return tally
    so_far = int(hits * ((moment - start) / (last - start)))
    return (so_far, start + (last - start) * (so_far / hits)) if so_far else UNREAD
