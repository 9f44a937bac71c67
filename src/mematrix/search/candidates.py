"""Asking both retrievers, and gathering what each says about the memories that either one found."""

from __future__ import annotations

import re

from mematrix.language.tokens import fold
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record
from mematrix.search import ranking
from mematrix.search.keywords import Keywords, Match
from mematrix.search.query import Query
from mematrix.store.index.terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.search.similarity import Similarities

# None of these depends on how many results are wanted, so neither does the order of the results.
_BY_KEYWORDS = 60
_BY_MEANING = 30
_CHECKED_AGAINST_FILTER = 600
_READ_AT_ONCE = 24
_ALWAYS_READ = 6
_ENOUGH = 10
_SHORT_WORD = 5  # bytes; two Chinese characters take six
# With this model even unrelated texts have a cosine of 0.4 to 0.55.
UNRELATED = 0.55
# In the keywords' unit, where 1 is a word that no other memory has. So 0.06 of cosine is worth such a word.
MEANING_WEIGHT = 17.0


class Candidate:
    def __init__(self, number: int, record: Record, words: Match, cosine: float | None) -> None:
        self.number, self.record, self.words = number, record, words
        self.text = " ".join(fold(f"{record.text} {record.reason}").lower().split())  # to compare spellings with
        self.cosine = cosine  # None with no model, and until it has been embedded

    def need_in(self, text: str) -> str:
        """The longest phrase of its `needed_for` that this folded text has whole. One short word says too little."""
        phrases = (phrase.strip() for phrase in re.split("[;,、]", fold(self.record.needed_for).lower()))
        return max((one for one in phrases if one in text and len(one.encode()) > _SHORT_WORD), key=len, default="")


def unseen_projects(view: View) -> frozenset[str]:
    """The labels of the projects whose personal memories this view leaves out."""
    if Reach.OTHER_PROJECTS in view.reach:
        return frozenset()
    labels = map(ProjectLabel, Terms(view.queries.bases()).projects())
    return frozenset(label for label in labels if not (view.here.owns(label) or view.here.is_inside(label)))


class Retrieval:
    """One query, put to the memories that pass a filter and are not of the projects in `without`."""

    def __init__(
        self,
        view: View,
        query: Query,
        wanted: Filter,
        similar: Similarities | None,
        without: frozenset[str] = frozenset(),
    ) -> None:
        self._view, self._query, self._wanted, self._similar = view, query, wanted, similar
        self._without = without
        self._terms = Terms(view.queries.bases(), wanted, without)
        self._keywords = Keywords(self._terms, query)
        self._period = self._keywords.period
        self._seen: set[int] = set()
        self._shortlisted: list[int] = []
        self._has_more = False  # there are matches that `best` did not read
        self._matches: dict[int, Match] = {}
        self._cosines: dict[int, float] = {}

    def best(self) -> list[Candidate]:
        """The most promising memories. Those of projects that the view does not see can't crowd them out."""
        numbers = self._shortlisted = self._shortlist()
        # Reading a memory whole costs more than scoring it. Only then is its date known, so a period needs them all.
        step = len(numbers) + 1 if self._period else _READ_AT_ONCE
        found: list[Candidate] = []
        for start in range(0, len(numbers), step):
            found += self._read(numbers[start : start + step])
            if len(found) >= _ENOUGH:
                self._has_more |= start + step < len(numbers)
                return found
        if self._has_more and not self._without and (unseen := unseen_projects(self._view)):
            again = Retrieval(self._view, self._query, self._wanted, self._similar, unseen)
            again._seen = self._seen
            found += again.best()
        return found

    def _shortlist(self) -> list[int]:
        """What either retriever finds best, the most promising first."""
        scores = self._keywords.rough_scores()
        # With one word, the matches differ only in length and age, so fewer will do.
        count = _BY_KEYWORDS if len(self._keywords.evidence) > 1 else _BY_KEYWORDS // 2
        numbers = ranking.best(scores, count)
        if period := self._period:
            numbers += ranking.best({number: scores[number] for number in scores if number in period}, count // 2)
        near = self._nearest()
        self._has_more = len(scores) > count or len(near) >= _BY_MEANING
        self._measure([*numbers, *near])
        words = {number: match.score for number, match in self._matches.items()}
        nearness = {number: MEANING_WEIGHT * max(cosine - UNRELATED, 0) for number, cosine in self._cosines.items()}
        promise = {n: score + nearness.get(n, 0) for n, score in words.items()}
        # An exact match is among those that have most of the query, however far its meaning is.
        fullness = {number: match.coverage + match.score / 100 for number, match in self._matches.items()}
        first = (*ranking.best(fullness, _ALWAYS_READ), *ranking.best(words, _ALWAYS_READ))
        return list(dict.fromkeys((*first, *ranking.best(promise, len(promise)))))

    def rest(self, count: int) -> list[Candidate]:
        """At least so many of the other matches: the shortlist's, then by keywords, then by meaning alone."""
        if not self._has_more:
            return []
        scores = self._keywords.every_rough_score()
        numbers = [*self._shortlisted, *ranking.best(scores, len(scores))]
        if self._similar:
            passing = self._terms.passing() if self._terms.is_narrowed else None
            numbers += self._similar.nearest(None, UNRELATED, passing)
        found: list[Candidate] = []
        for start in range(0, len(numbers), step := count + len(self._seen)):
            found += self._read(numbers[start : start + step])
            if len(found) >= count:
                break
        return found

    def _nearest(self) -> list[int]:
        if not (similar := self._similar):
            return []
        passing = None
        if self._terms.is_narrowed:
            # Listing all that pass a filter reads the whole index, so first see whether the nearest will do.
            numbers = similar.nearest(_CHECKED_AGAINST_FILTER, UNRELATED)
            passing = self._terms.passing(numbers)
            if len(passing) < _BY_MEANING and len(numbers) == _CHECKED_AGAINST_FILTER:
                passing = self._terms.passing()
        numbers = similar.nearest(_BY_MEANING, UNRELATED, passing)
        if self._period:
            numbers += self._terms.passing(similar.nearest(_BY_MEANING, UNRELATED, self._period))
        return numbers

    def _measure(self, numbers: list[int]) -> None:
        if new := [number for number in dict.fromkeys(numbers) if number not in self._matches]:
            self._matches |= self._keywords.matches(new)
            if self._similar:
                self._cosines |= self._similar.of(new)

    def _read(self, numbers: list[int]) -> list[Candidate]:
        numbers = [number for number in dict.fromkeys(numbers) if number not in self._seen]
        self._seen.update(numbers)
        self._measure(numbers)
        records = self._view.by_numbers(numbers)
        return [Candidate(n, records[n], self._matches[n], self._cosines.get(n)) for n in numbers if n in records]
