"""Comparing each memory with the others, once. The results are cached, so a review compares only what is new."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import nlargest
from itertools import islice

from mematrix.features.review.cache import Comparisons
from mematrix.language.contradictions import subjects_of
from mematrix.language.cues import announces_change
from mematrix.language.tokens import fold
from mematrix.language.vocabulary import vocabulary
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.search.likeness import content_terms
from mematrix.search.meaning import Meaning
from mematrix.store.index.terms import Terms

NEIGHBOURS = 4

# With the model, a pair's score is its cosine, plus this much of the share of words that the two have in common, plus
# a little if the later one announces a change. docs/benchmarks.md has what the thresholds catch.
_WORDS_WEIGHT, _CHANGE_BONUS, _NEAR_BY_MEANING = 0.3, 0.08, 0.8
_LEAST_COSINE = 0.6
_NEAR_BY_WORDS, _NEAR_BY_WORDS_WITH_CHANGE = 0.35, 0.2
_READ = 1000  # characters of a memory
_MOST_WITH_A_WORD = 40  # of the memories that have one word, only so many are looked at
_BLOCK = 2_000_000  # cosines computed at a time


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A memory that takes part in comparing."""

    key: str  # changes when the memory does
    number: int
    record: Record
    owner: str  # its project, or "" if it holds everywhere

    def meets(self, other: "Entry") -> bool:
        """Whether the two can be at odds. Two projects can't, and a project's memory may overrule a personal habit."""
        is_personal = not (self.record.is_shared or other.record.is_shared)
        return self.owner == other.owner or (is_personal and not (self.owner and other.owner))

    @property
    def age(self) -> tuple[float, int, int]:
        """Sorts from the earliest said. An undated line counts as older than any dated one."""
        return self.record.at.timestamp() if self.record.at else 0, self.record.written, self.number


def terms_of(record: Record) -> frozenset[str]:
    return _terms(f"{record.key} {record.text[:_READ]}")


@lru_cache(maxsize=1 << 14)
def _terms(text: str) -> frozenset[str]:
    """The words that matter. One that the vocabulary knows is the same term in any spelling or language."""
    text, done = fold(text), 0
    known, rest = set(), []
    for start, end, groups in vocabulary().scan(text):
        if content_terms(text[start:end]):
            known.add(ascii(groups[0].name))
            rest.append(text[done:start])
            done = end
    return frozenset((*known, *content_terms(" ".join((*rest, text[done:]))))) - {"now"}


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """The share of their words that two texts have in common. Chinese gives two terms a word, so they count half."""
    common, first, second = (sum(1 if term.isascii() else 0.5 for term in terms) for terms in (one & other, one, other))
    return 2 * common / (first + second or 1)


def catch_up(known: Comparisons, entries: dict[str, Entry], view: View, meaning: Meaning, most: int | None) -> bool:
    """Compare at most `most` new entries, the latest first, and drop those that have gone. Says if anything changed."""
    gone = known.subjects.keys() - entries.keys()
    for key in gone:
        del known.subjects[key]
        known.neighbours.pop(key, None)
    new = [entry for key, entry in entries.items() if key not in known.neighbours]
    new = sorted(new, key=lambda entry: entry.age, reverse=True)[:most]
    for entry in new:
        known.subjects[entry.key] = subjects_of(entry.record)
    everyone = list(entries.values())
    compared = _by_meaning(new, everyone, meaning) if meaning.is_on else _by_words(new, everyone, view)
    for entry, near in compared:
        known.neighbours[entry.key] = near
    return bool(gone or new)


_Near = Iterator[tuple[Entry, list[tuple[str, float, float]]]]


def _is_change(one: Entry, other: Entry) -> bool:
    return announces_change(max(other, one, key=lambda entry: entry.age).record.text)


def _by_meaning(new: list[Entry], everyone: list[Entry], meaning: Meaning) -> _Near:
    """Passes over the entries that have no vector yet, so that they are compared once they do."""
    if not new:
        return
    # A change of mind comes with another reason, so reasons would only push the two memories apart.
    records = (replace(entry.record, reason="") if entry.record.reason else entry.record for entry in everyone)
    vectors = meaning.of_records(list(records))
    if vectors is None:
        return
    row_of = {entry: row for row, entry in enumerate(everyone)}
    new = [entry for entry in new if vectors[row_of[entry]].any()]
    step = 1 + _BLOCK // len(everyone)
    for start in range(0, len(new), step):
        block = new[start : start + step]
        for entry, cosines in zip(block, vectors[[row_of[one] for one in block]] @ vectors.T, strict=True):
            rows = (cosines >= _LEAST_COSINE).nonzero()[0]
            nearest = ((everyone[row], float(cosines[row])) for row in rows[(-cosines[rows]).argsort()])
            others = ((other, cosine) for other, cosine in nearest if other is not entry and entry.meets(other))
            terms, near = terms_of(entry.record), []
            for other, cosine in islice(others, NEIGHBOURS):
                score = cosine + _WORDS_WEIGHT * overlap(terms, terms_of(other.record))
                if _is_change(entry, other):
                    score += _CHANGE_BONUS
                if score >= _NEAR_BY_MEANING:
                    near.append((other.key, round(score, 3), round(cosine, 3)))
            yield entry, near


def _by_words(new: list[Entry], everyone: list[Entry], view: View) -> _Near:
    index, numbered = Terms(view.queries.bases()), {entry.number: entry for entry in everyone}
    by_term: dict[str, list[Entry]] = {}
    for entry in new:
        terms = terms_of(entry.record)
        shared: dict[Entry, float] = defaultdict(float)
        for term in content_terms(f"{entry.record.key} {entry.record.text}"):
            if term not in by_term:
                numbers = index.matching([[term]], limit=_MOST_WITH_A_WORD)
                by_term[term] = [numbered[number] for number in numbers if number in numbered]
            for other in by_term[term]:
                shared[other] += 1 / len(by_term[term])  # a rare word says more
        others = (other for other in shared if other is not entry and entry.meets(other))
        near = []
        for other in nlargest(2 * NEIGHBOURS, others, key=shared.__getitem__):
            theirs = terms_of(other.record)
            least = _NEAR_BY_WORDS_WITH_CHANGE if _is_change(entry, other) else _NEAR_BY_WORDS
            if (len(terms & theirs) > 1 or terms == theirs) and (score := overlap(terms, theirs)) >= least:
                near.append((other.key, round(score, 3), 0.0))
        yield entry, nlargest(NEIGHBOURS, near, key=lambda one: one[1])
