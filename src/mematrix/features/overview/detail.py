"""All that the dashboard shows of one memory."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from rapidfuzz import process
from rapidfuzz.fuzz import ratio

from mematrix.features.memories.browse import present_any
from mematrix.ledger.gate import Reach
from mematrix.ledger.history import history
from mematrix.ledger.lookup import find_to_show
from mematrix.ledger.view import View
from mematrix.model.confidence import UNREAD, Tally, confidence, fades_from
from mematrix.model.filters import Filter
from mematrix.model.memory import Event, Memory
from mematrix.model.record import Record

_AHEAD = timedelta(days=365)
_SHORTEST_PAST = timedelta(days=30)
_STEPS = 120
_ALIKE = 60  # out of 100


@dataclass(frozen=True, slots=True)
class Detail:
    memory: Memory
    history: list[Event]
    hits: int
    last_hit: datetime | None
    fades_from: datetime | None
    curve: list[tuple[datetime, float]]  # one point is at the present moment
    former_id: str  # the id that it had as a hand-written line
    is_elsewhere: bool  # it belongs to another project
    similar_ids: list[str]  # of a hand-written line and those that read like it, to follow it if it is reworded
    tied_paths: list[str]  # the whole paths of its files


def detail(view: View, memory_id: str) -> Detail:
    view = view.reaching(Reach.WHOLE)  # lists mask a secret, but it can only be mended where it is shown
    record = find_to_show(view, memory_id)
    memory = present_any(view, record)
    tally = view.tallies.of(record)
    similar = [] if record.signed else similar_lines(view, record.place, record.text)
    return Detail(
        memory,
        history(view, record),
        *tally,
        fades_from=fades_from(record, tally),
        curve=_curve(record, tally, view.now),
        former_id=record.was,
        is_elsewhere=view.is_elsewhere(record),
        similar_ids=[one.id for one in similar],
        tied_paths=[os.path.join(view.here.root, name) for name in memory.files],
    )


def similar_lines(view: View, place: str, text: str) -> list[Record]:
    """The memories of a place that read much like this text, the nearest first. One may be its new wording."""
    scope, _, topic = place.partition("/")
    wanted = Filter(scope=scope)
    with suppress(ValueError):
        if scope == "timeline":
            wanted = Filter(days=(date.fromisoformat(topic), date.fromisoformat(topic)))
    records = [record for record in view.select(wanted) if record.place == place]
    near = process.extract(text, [record.text for record in records], scorer=ratio, score_cutoff=_ALIKE, limit=20)
    return [records[position] for _, _, position in near]


def _curve(record: Record, tally: Tally, now: datetime) -> list[tuple[datetime, float]]:
    """Confidence since it was learned, and for a year ahead if nothing recalls it."""
    start = min(record.at or now - _SHORTEST_PAST, now)
    step = (now + _AHEAD - start) / _STEPS
    moments = {now, *(start + step * n for n in range(_STEPS + 1))}
    # Confidence jumps at a refresh or a hit. A point just before each makes the line rise straight up.
    for jump in filter(None, (record.seen, tally[1])):
        moments.update(moment for moment in (jump - timedelta(seconds=1), jump) if start < moment < now)
    unrefreshed = replace(record, seen=None)

    def value(moment: datetime) -> float:
        if moment >= now:
            return confidence(record, tally, moment)
        then = record if record.seen and record.seen <= moment else unrefreshed
        return confidence(then, _tally_at(moment, start, tally), moment)

    return [(moment, value(moment)) for moment in sorted(moments)]


def _tally_at(moment: datetime, start: datetime, tally: Tally) -> Tally:
    """Only the last hit's time is kept, so the others are taken to be evenly spread before it."""
    hits, last = tally
    if not last or not hits or moment >= last:
        return tally
    so_far = int(hits * ((moment - start) / (last - start)))
    if not so_far:
        return UNREAD
    return so_far, start + (last - start) * (so_far / hits)
