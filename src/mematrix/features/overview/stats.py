"""How much is remembered, by whom, and how much of it is fading, stale or archived."""

from collections import Counter
from dataclasses import dataclass

from mematrix.features import review
from mematrix.features.memories.browse import archived
from mematrix.ledger import counting
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING


@dataclass(frozen=True, slots=True)
class Stats:
    total: int
    sources: dict[str, int]  # each from the most to the fewest
    kinds: dict[str, int]
    scopes: dict[str, int]
    fading: int
    stale: int
    archived: int


def stats(view: View) -> Stats:
    sources, kinds, scopes = census(view)
    return Stats(
        total=sum(scopes.values()),
        sources=sources,
        kinds=kinds,
        scopes=scopes,
        fading=len(counting.fading(view)),
        stale=len(review.stale(view)),
        archived=len(archived(view, EVERYTHING)),
    )


def census(view: View) -> list[dict[str, int]]:
    """How many memories there are of each source, of each kind and of each scope."""
    sources, kinds, scopes = Counter[str](), Counter[str](), Counter[str]()
    for counts in counting.current(view).values():
        for *names, number in counts.census():
            for tally, name in zip((sources, kinds, scopes), names, strict=True):
                tally[str(name)] += number
    return [dict(tally.most_common()) for tally in (_merged_by_case(sources), kinds, scopes)]


def _merged_by_case(sources: Counter[str]) -> Counter[str]:
    """`codex` and `Codex` are one source, under the commoner spelling. Like the filter, it folds only ASCII letters."""
    spellings: dict[bytes, str] = {}
    merged = Counter[str]()
    for name in sorted(sources, key=lambda name: (sources[name], name), reverse=True):
        merged[spellings.setdefault(name.encode(errors="replace").lower(), name)] += sources[name]
    return merged
