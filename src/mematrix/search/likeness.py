"""How alike two statements are. This only suggests; `dedup` alone decides that one is needless."""

from functools import lru_cache

from mematrix.language.tokens import fold, phrase_terms
from mematrix.language.words import STOP_WORDS
from mematrix.model.record import Record

MOST = 5
ALIKE = 0.38
# Stems that many statements share whatever their subject.
STANCE = frozenset(("use", "prefer", "like", "love", "alway", "never", "喜欢", "偏好", "使用", "我用", "我喜"))
_NEAR_TWIN = 0.8
_COMPARED = 1000  # characters


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(phrase_terms(fold(text[:_COMPARED]))) - STANCE - STOP_WORDS


def content_terms(text: str) -> list[str]:
    return sorted(_terms(text))


def likeness(new: str, stored: str, share: float) -> float:
    """From 0 to 1. `share` is how much of the new text's meaning the stored one has, in any wording."""
    ours, theirs = _terms(new), _terms(stored)
    return (share + 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)) / 2


def closest(text: str, scored: list[tuple[float, Record]], bonus: dict[Record, float]) -> list[Record]:
    """The few that are most alike. Among near twins, which have the same words, the order of the words decides."""
    if sum(score >= _NEAR_TWIN for score, _ in scored) > 1:
        from rapidfuzz import fuzz  # importing it would add a quarter to every `remember`

        def spelling(record: Record) -> float:
            return fuzz.ratio(text[:_COMPARED], record.text[:_COMPARED]) / 100

        scored = [(score + spelling(record) if score >= _NEAR_TWIN else score, record) for score, record in scored]
    ranked = sorted(
        scored, key=lambda pair: (pair[0] + bonus.get(pair[1], 0), pair[1].written, pair[1].id), reverse=True
    )
    return [record for score, record in ranked[:MOST] if score >= ALIKE]
