"""Following a hand-written line that was reworded in its file, and so has another id."""

from contextlib import suppress
from datetime import date

from rapidfuzz import process
from rapidfuzz.fuzz import ratio

from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.record import Record

_ALIKE = 60  # out of 100


def similar_lines(view: View, place: str, text: str) -> list[Record]:
    """The memories of a place that read much like this text, the nearest first."""
    scope, _, topic = place.partition("/")
    wanted = Filter(scope=scope)
    with suppress(ValueError):
        if scope == "timeline":
            wanted = Filter(days=(date.fromisoformat(topic), date.fromisoformat(topic)))
    records = [record for record in view.select(wanted) if record.place == place]
    near = process.extract(text, [record.text for record in records], scorer=ratio, score_cutoff=_ALIKE, limit=20)
    return [records[position] for _, _, position in near]
