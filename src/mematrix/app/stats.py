"""How much is remembered, by whom, and how much of it wants a look."""

from collections import Counter
from dataclasses import dataclass

from mematrix.app.browse import archived
from mematrix.app.session import Session
from mematrix.core.confidence import is_fading
from mematrix.core.filters import EVERYTHING


@dataclass(frozen=True, slots=True)
class Stats:
    total: int
    sources: dict[str, int]  # each from the most to the fewest
    kinds: dict[str, int]
    scopes: dict[str, int]
    fading: int
    stale: int
    archived: int


def stats(session: Session) -> Stats:
    view = session.view()
    records = view.select()
    return Stats(
        total=len(records),
        sources=dict(Counter(record.source for record in records).most_common()),
        kinds=dict(Counter(record.kind for record in records).most_common()),
        scopes=dict(Counter(record.scope for record in records).most_common()),
        fading=sum(is_fading(record, view.tally(record), view.now) for record in records),
        stale=sum(view.stale(record) is not None for record in records),
        archived=len(archived(view, EVERYTHING)),
    )
