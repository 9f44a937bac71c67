"""Search: one ranking from keywords and meaning."""

from dataclasses import dataclass, replace

from mematrix.language.dates import Span
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.record import Record
from mematrix.search.candidates import MEANING_WEIGHT, UNRELATED, Candidate, Retrieval
from mematrix.search.meaning import Meaning, Warn, unheard
from mematrix.search.query import Query
from mematrix.store.index.terms import Terms

STRONG, WEAK = "strong", "weak"

# Scores are in the keywords' unit: 1 is one word that no other memory has.
_NOTE_MEANING_WEIGHT = 12.0  # A note often leaves its subject unsaid, so its vector is less reliable.
_EVERY_WORD_BONUS = 4.0  # for a query of one word, and less for longer ones
_IDENTIFIER_BONUS = 3.0  # shared between the memories that have it
_EXACT_BONUS = 12.0  # more than meaning can give
_LITERAL_BOOST = 1.3
_PERIOD_BOOST = 3.0
_SOON_AFTER_BOOST, _SOON_AFTER_DAYS = 1.5, 7
_CONFIDENCE_PULL = 0.05

_FLOOR = 0.15  # the share of the best score that any result must reach
_STRONG_COVERAGE = 0.6
_STRONG_COSINE = 0.72
# With fewer results than this among the best candidates, the other matches would be below the floor.
_WORTH_GOING_ON = 10


@dataclass(eq=False, repr=False)
class Result:
    record: Record
    score: float  # comparable with the scores that other views give for the same query
    match: str  # STRONG or WEAK


def find(view: View, text: str, wanted: Filter, limit: int, *, warn: Warn = unheard) -> list[Result]:
    """The best matches among the memories that the view sees, in order."""
    query = Query(text, view.now.date())
    if not query.concepts:
        return [Result(record, 1.0, STRONG) for record in _without_words(view, query, text.strip(), wanted)[:limit]]
    retrieval = Retrieval(view, query, wanted, Meaning(view, warn).compare(query.subject))
    found = retrieval.best()
    scoring = _Scoring(view, query, found)
    results = scoring.ranked(found)
    lowest = min((one.score for one in results), default=0)
    if _WORTH_GOING_ON <= len(results) < limit:
        rest = (one for one in retrieval.rest(limit) if scoring.score(one) >= scoring.floor)
        results += (Result(one.record, lowest, scoring.match(one)) for one in rest)
    return results[:limit]


def _without_words(view: View, query: Query, symbols: str, wanted: Filter) -> list[Record]:
    """For a query with no word to look for: a period alone, or symbols such as "=>"."""
    if query.period:
        return _in_period(view, query, query.period, wanted)
    numbers = Terms(view.queries.bases(), wanted).containing(symbols)
    found = view.by_numbers(numbers)
    return [found[number] for number in numbers if number in found]


def _in_period(view: View, query: Query, period: Span, wanted: Filter) -> list[Record]:
    """What happened then, newest first, for a query that is a time and nothing else."""
    since, until = period
    within = replace(wanted, since=max(since, wanted.since or since), until=min(until, wanted.until or until))
    dated = sorted(view.select(within), key=lambda record: (record.at, record.line), reverse=True)
    mentions = view.by_numbers(Terms(view.queries.bases(), wanted).matching([query.period_words], limit=50))
    return list(dict.fromkeys((*dated, *mentions.values())))


class _Scoring:
    def __init__(self, view: View, query: Query, found: list[Candidate]) -> None:
        self._view, self._query = view, query
        self.floor = 0.0  # what a result must score, once the best is known
        self._whole = " ".join(query.text.lower().split())
        self._can_be_exact = self._whole in query.identifiers or len(query.concepts) > 2
        self._nearest = max((one.cosine for one in found if one.cosine is not None), default=UNRELATED)
        self._best_words = max((one.words.score for one in found), default=0) or 1
        self._holders = {name: sum(_has(one.text, name) for one in found) for name in query.identifiers}

    def ranked(self, found: list[Candidate]) -> list[Result]:
        """The candidates that reach the floor, best first."""
        scores = {one: self.score(one) for one in found}
        # The exact bonus is left out of the floor, or one exact match would hide every other result.
        best = max((score - self._exact_bonus(one) for one, score in scores.items()), default=0)
        self.floor = _FLOOR * best
        results = [Result(one.record, score, self.match(one)) for one, score in scores.items() if score >= self.floor]
        return sorted(results, key=_order, reverse=True)

    def score(self, one: Candidate) -> float:
        literals = sum((literal in one.text) + (literal == one.text) for literal in self._query.literals[:4])
        score = one.words.score * _LITERAL_BOOST**literals
        score += sum(_IDENTIFIER_BONUS / max(count, 1) for name, count in self._holders.items() if _has(one.text, name))
        score += self._nearness(one) * _meaning_weight(one.record)
        score += _EVERY_WORD_BONUS / len(self._query.concepts) * one.words.coverage**4
        score *= _timeliness(one.record, self._query.period)
        score *= 1 + _CONFIDENCE_PULL * self._view.presenter.confidence(one.record)
        return score + self._exact_bonus(one)

    def _nearness(self, one: Candidate) -> float:
        if one.cosine is not None:
            return max(one.cosine - UNRELATED, 0)
        # A memory that has no vector yet is taken to be as near in meaning as it is in words.
        return max(self._nearest - UNRELATED, 0) * one.words.score / self._best_words

    def _exact_bonus(self, one: Candidate) -> float:
        return _EXACT_BONUS if self._is_exact(one) else 0

    def _is_exact(self, one: Candidate) -> bool:
        """Whether the query is an identifier, a path or a pasted line, and stands in this memory as it is."""
        return self._can_be_exact and _has(one.text, self._whole)

    def match(self, one: Candidate) -> str:
        is_near = one.words.coverage >= _STRONG_COVERAGE or (one.cosine or 0) >= _STRONG_COSINE
        # "The iOS app is built with Xcode" has most of "how is the Android app built", and is no answer to it.
        if (is_near and one.words.has_most_telling) or self._is_exact(one):
            return STRONG
        return WEAK


def _meaning_weight(record: Record) -> float:
    if record.is_timeline and record.kind == "note":
        return _NOTE_MEANING_WEIGHT
    return MEANING_WEIGHT


def _has(text: str, literal: str) -> bool:
    """Whether it stands there whole: load_prefs is not in load_prefs_v2."""
    start = text.find(literal)
    while start >= 0:
        around = text[max(start - 1, 0) : start] + text[start + len(literal) : start + len(literal) + 1]
        if not any(char.isascii() and (char.isalnum() or char == "_") for char in around):
            return True
        start = text.find(literal, start + 1)
    return False


def _order(result: Result) -> tuple[float, int, int, str]:
    """Of equal scores, the newest memory comes first."""
    return round(result.score, 6), result.record.written, result.record.line, result.record.id


def _timeliness(record: Record, period: Span | None) -> float:
    """Things are often written down some days after they happen."""
    if not (period and record.day) or record.day < period[0]:
        return 1
    late = (record.day - period[1]).days
    if late <= 0:
        return _PERIOD_BOOST
    if late <= _SOON_AFTER_DAYS:
        return _SOON_AFTER_BOOST
    return 1
