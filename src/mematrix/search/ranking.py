"""The arithmetic of keyword scores, which every search by keywords shares."""

from dataclasses import dataclass
from math import log


@dataclass(eq=False, repr=False)
class Evidence:
    """Where one concept of a query was found."""

    worths: dict[int, float]  # by record number
    weight: float
    is_enough: bool
    is_partial: bool  # it is so common that only the newest matches are listed


def rarity(found: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (max(total, found) - found + 0.5) / (found + 0.5))


def direct_scores(evidence: list[Evidence]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for one in evidence:
        weight = one.weight
        added = {number: weight * worth for number, worth in one.worths.items()}
        for number in added.keys() & scores.keys():
            added[number] += scores[number]
        scores |= added
    return scores


def best(scores: dict[int, float], count: int) -> list[int]:
    """The highest scores' numbers; of equals, the topics and then the newest."""
    cutoff = sorted(scores.values())[-count] if len(scores) > count else 0
    high = sorted((number for number, score in scores.items() if score >= cutoff), reverse=True)
    return sorted(high, key=scores.__getitem__, reverse=True)[:count]


def misspellings(word: str, terms: list[str]) -> list[str]:
    """The indexed terms that a stem which matches nothing was probably meant to be."""
    letters = set(word)
    alike = [term for term in terms if abs(len(term) - len(word)) <= 2 and len(letters ^ set(term)) <= 3]
    found = [term for term in terms if len(word) >= 5 and term.startswith(word) and term.isalpha()]
    found += [term for term in terms if len(term) >= 6 and word.startswith(term) and len(word) - len(term) <= 4]
    if alike and not found:
        from rapidfuzz.distance import OSA

        allowed = 2 if len(word) >= 9 else 1
        close = (term for term in alike if len(term) >= 4 and OSA.distance(word, term, score_cutoff=allowed) <= allowed)
        found = [term for term in close if len(word) >= 6 or _is_slip(word, term)]
    return found[:8]


def _is_slip(word: str, term: str) -> bool:
    """In a short word, a changed or added letter more often makes another word than a typo: "handle", "hand"."""
    is_swapped_or_doubled = set(word) == set(term) and (len(word) != len(term) or sorted(word) == sorted(term))
    return is_swapped_or_doubled or (len(word) == 5 and len(term) == 6)
