"""Search: one ranking from keywords and meaning. docs/search.md explains each signal."""

from dataclasses import replace

from mematrix.language.dates import Span
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record
from mematrix.search.candidates import MEANING_WEIGHT, UNRELATED, Candidate, Retrieval
from mematrix.search.meaning import Meaning, Warn, unheard
from mematrix.search.query import Query
from mematrix.search.timeline import LEADERS, is_diary, turn_factor
from mematrix.store.index.terms import Terms

STRONG, WEAK = "strong", "weak"

# Scores are in the keywords' unit: 1 is one word that no other memory has.
_DIARY_MEANING_WEIGHT = 12.0  # The model reads an entry without the ones around it.
_EVERY_WORD_BONUS = 4.0  # for a query of one word, and less for longer ones
_IDENTIFIER_BONUS = 3.0  # shared between the memories that have it
_EXACT_BONUS = 12.0  # more than meaning can give
_LITERAL_BOOST = 1.3
_PERIOD_BOOST = 3.0
_SOON_AFTER_BOOST, _SOON_AFTER_DAYS = 1.5, 7
_CONFIDENCE_PULL = 0.05

_FLOOR = 0.15  # the share of the best score that any result must reach
# Up to so many weak matches of this project go before another's strong ones, if they reach this share of the best.
_WEAK_ANSWERS, _NEAR_BEST = 5, 0.2
_STRONG_COVERAGE = 0.6
_STRONG_COSINE = 0.72
# With fewer results than this among the best candidates, the other matches would be below the floor.
_WORTH_GOING_ON = 10


class Result:
    __slots__ = ("match", "record", "score")

    def __init__(self, record: Record, score: float, match: str) -> None:
        self.record = record
        self.score = score  # comparable with the scores that other views give for the same query
        self.match = match  # STRONG or WEAK


def find(
    view: View, text: str, wanted: Filter, limit: int, *, all_projects: bool = False, warn: Warn = unheard
) -> list[Result]:
    """The best matches, in order. Other projects' memories follow this one's answers, less their handoffs."""
    query = Query(text, view.now.date())

    def is_shown(record: Record) -> bool:
        return all_projects or record.kind != HANDOFF or not view.is_elsewhere(record)

    if not query.concepts:
        records = _in_period(view, query, wanted) if query.period else _containing(view, text.strip(), wanted)
        records = sorted(filter(is_shown, records), key=lambda one: not all_projects and view.is_elsewhere(one))
        return [Result(record, 1.0, STRONG) for record in records[:limit]]
    retrieval = Retrieval(view, query, wanted, Meaning(view, warn).compare(query.subject))
    found = [one for one in retrieval.best(ours_too=not all_projects) if is_shown(one.record)]
    scoring = _Scoring(view, query, found)
    results = scoring.ranked(found)
    lowest = results[-1].score if results else 0
    if not all_projects:
        results = _ours_first(view, results)
    if _WORTH_GOING_ON <= len(results) < limit:
        rest = (one for one in retrieval.rest(limit) if is_shown(one.record) and scoring.own(one) >= scoring.floor)
        results += (Result(one.record, lowest, scoring.match(one)) for one in rest)
    return results[:limit]


def _containing(view: View, symbols: str, wanted: Filter) -> list[Record]:
    """For a query with no letter or digit, such as "=>"."""
    numbers = Terms(view.queries.bases(), wanted).containing(symbols)
    found = view.by_numbers(numbers)
    return [found[number] for number in numbers if number in found]


def _in_period(view: View, query: Query, wanted: Filter) -> list[Record]:
    """What happened then, newest first, for a query that is a time and nothing else."""
    since, until = query.period or (view.now.date(), view.now.date())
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
        """In order of their own scores plus what the timeline adds. The leaders get as much as any, and so stay."""
        scored = sorted(((self.own(one), one) for one in found), key=lambda x: _order(x[0], x[1].record), reverse=True)
        gains = [one.gain * self._factor(one.record) if one.gain and is_diary(one.record) else 0 for _, one in scored]
        gains[:LEADERS] = [max(gains) for _ in gains[:LEADERS]]
        self.floor = _FLOOR * max((score - _EXACT_BONUS * self._is_exact(one) for score, one in scored), default=0)
        results = [
            Result(one.record, score + gain, self.match(one))
            for (score, one), gain in zip(scored, gains, strict=True)
            if score + gain >= self.floor
        ]
        return sorted(results, key=lambda one: _order(one.score, one.record), reverse=True)

    def own(self, one: Candidate) -> float:
        """What a memory scores by itself."""
        literals = sum((literal in one.text) + (literal == one.text) for literal in self._query.literals[:4])
        score = one.words.score * _LITERAL_BOOST**literals
        score += sum(_IDENTIFIER_BONUS / max(count, 1) for name, count in self._holders.items() if _has(one.text, name))
        if self._nearest > UNRELATED:
            # A memory that has no vector yet is taken to be as near in meaning as it is in words.
            guess = (self._nearest - UNRELATED) * one.words.score / self._best_words
            nearness = guess if one.cosine is None else max(one.cosine - UNRELATED, 0)
            score += nearness * (_DIARY_MEANING_WEIGHT if is_diary(one.record) else MEANING_WEIGHT)
        score += _EVERY_WORD_BONUS / len(self._query.concepts) * one.words.coverage**4
        return score * self._factor(one.record) + _EXACT_BONUS * self._is_exact(one)

    def _is_exact(self, one: Candidate) -> bool:
        """Whether the query is an identifier, a path or a pasted line, and stands in this memory as it is."""
        return self._can_be_exact and _has(one.text, self._whole)

    def _factor(self, record: Record) -> float:
        factor = _timeliness(record, self._query.period) * (
            1 + _CONFIDENCE_PULL * self._view.presenter.confidence(record)
        )
        return factor * (turn_factor(record, self._whole) if is_diary(record) else 1)

    def match(self, one: Candidate) -> str:
        is_strong = one.words.coverage >= _STRONG_COVERAGE or (one.cosine or 0) >= _STRONG_COSINE
        return STRONG if is_strong or self._is_exact(one) else WEAK


def _has(text: str, literal: str) -> bool:
    """Whether it stands there whole: load_prefs is not in load_prefs_v2."""
    start = text.find(literal)
    while start >= 0:
        around = text[max(start - 1, 0) : start] + text[start + len(literal) : start + len(literal) + 1]
        if not any(char.isascii() and (char.isalnum() or char == "_") for char in around):
            return True
        start = text.find(literal, start + 1)
    return False


def _order(score: float, record: Record) -> tuple[float, int, int, str]:
    """Of equal scores, the newest memory comes first."""
    return round(score, 6), record.written, record.line, record.id


def _timeliness(record: Record, period: Span | None) -> float:
    """Things are often written down some days after they happen."""
    if not (period and record.day) or record.day < period[0]:
        return 1
    late = (record.day - period[1]).days
    return _PERIOD_BOOST if late <= 0 else _SOON_AFTER_BOOST if late <= _SOON_AFTER_DAYS else 1


def _ours_first(view: View, results: list[Result]) -> list[Result]:
    """This project's answers, other projects' strong matches, and then the weaker ones of each."""
    ours = [one for one in results if not view.is_elsewhere(one.record)]
    likely = {one for one in ours[:_WEAK_ANSWERS] if one.score >= _NEAR_BEST * results[0].score}

    def tier(one: Result) -> int:
        if view.is_elsewhere(one.record):
            return 1 if one.match == STRONG else 3
        return 0 if one.match == STRONG or one in likely else 2

    return sorted(results, key=tier)
