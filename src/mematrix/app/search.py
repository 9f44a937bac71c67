"""Ranked search over both stores."""

import json
from dataclasses import replace

from mematrix.app.view import View
from mematrix.core import ranking
from mematrix.core.filters import EVERYTHING, Filter
from mematrix.core.positions import FIRST_TOPIC, day_range
from mematrix.core.query import MISSPELT, Concept, Phrase, Query
from mematrix.core.ranking import Evidence
from mematrix.core.record import HANDOFF, Record
from mematrix.core.tokens import label_term, stem
from mematrix.store.index import Clause, expression, where

# At most this many matches of one wording are listed. For a commoner one, the candidates' own terms are checked.
_LISTED = 800
_CANDIDATES = 150


def matches(
    view: View, query: str, limit: int, *, among: range | None = None, clause: Clause | None = None
) -> list[int]:
    return [base + n for index, base in view.bases() for n in index.matches(query, limit, among=among, clause=clause)]


def worth_in(terms: str, concept: Concept) -> float:
    """What the best of a concept's wordings among a record's terms is worth."""
    for worth, phrases in concept.wordings:
        for phrase in phrases:
            if f" {phrase[0]} " in terms and all(f" {term} " in terms for term in phrase[1:]):
                return worth
    return 0


def search(view: View, text: str, wanted: Filter, limit: int) -> list[Record]:
    query = Query(text, view.now.date())
    if not query.concepts and query.period:
        return _in_period(view, query, wanted)[:limit]
    if not query.concepts:  # nothing but symbols
        condition, values = where(wanted)
        found = view.records(f"{condition} AND instr(text, ?) ORDER BY n DESC", (*values, text.strip()))
        return list(filter(view.is_current, found))[:limit]
    return _Search(view, query, wanted, limit).run()


def _in_period(view: View, query: Query, wanted: Filter) -> list[Record]:
    """What happened then, newest first, for a query that is a time and nothing else."""
    since, until = query.period or (view.now.date(), view.now.date())
    within = replace(wanted, since=max(since, wanted.since or since), until=min(until, wanted.until or until))
    dated = sorted(view.select(within), key=lambda record: (record.at, record.line), reverse=True)
    mentions = view.by_numbers(matches(view, expression([query.period_words]), 50, clause=where(wanted)))
    return list(dict.fromkeys((*dated, *mentions.values())))


class _Search:
    def __init__(self, view: View, query: Query, wanted: Filter, limit: int) -> None:
        self.view, self.query, self.limit = view, query, limit
        self.clause = None if wanted == EVERYTHING else where(wanted)
        self.listed = max(_LISTED, limit * 2)
        self.total = sum(index.size() for index in view.indexes)
        self.period = day_range(*query.period) if query.period else None
        self.sources: set[str] = set()

    def run(self) -> list[Record]:
        found = {concept: self._evidence(concept) for concept in self.query.concepts}
        found = {concept: evidence for concept, evidence in found.items() if evidence.worths}
        self._add_joint_matches(found)
        evidence = list(found.values())
        telling = [one for one in evidence if len(one.worths) <= ranking.CONTEXT_LIMIT and len(evidence) > 1]
        context = ranking.Context(telling, self._questions(telling))
        direct = ranking.direct_scores(evidence)
        worth_showing = set().union(*(one.worths for one in evidence if one.is_enough))
        rough = {n: (direct[n] + context.gain(n)) * self._timeliness(n) for n in worth_showing}
        partial = [(concept, one) for concept, one in found.items() if one.is_partial]
        scores = {}
        for number, terms, size, day in self._candidates(ranking.best(rough, max(_CANDIDATES, self.limit * 2))):
            own = direct[number]
            own += sum(one.weight * worth_in(terms, concept) for concept, one in partial if number not in one.worths)
            boost = self._boost(terms, size, day)
            scores[number] = own * boost, (own + context.gain(number)) * boost
        return self._finish(scores)

    def _questions(self, evidence: list[Evidence]) -> set[int]:
        """Which of the timeline entries among these matches ask something."""
        numbers = json.dumps([number for one in evidence for number in one.worths if number < FIRST_TOPIC])
        sql = "SELECT n FROM records WHERE n IN (SELECT value FROM json_each(?)) AND text GLOB '*[?？]*'"
        return {number for (number,) in self.view.user.rows(sql, (numbers,))}

    def _timeliness(self, number: int) -> float:
        return ranking.PERIOD_BOOST if self.period and (number in self.period or number >= FIRST_TOPIC) else 1

    def _evidence(self, concept: Concept) -> Evidence:
        self._name_source(concept)
        worths: dict[int, float] = {}
        counts = [self._look_up(worth, phrases, worths) for worth, phrases in concept.wordings]
        if not worths and len(root := stem(concept.word)) >= 4 and root.isalpha() and not concept.groups:
            terms = sorted({term for index in self.view.indexes for term in index.terms_from(root[0])})
            meant: list[Phrase] = [(term,) for term in ranking.misspellings(root, terms)]
            if meant and root not in terms:
                concept.allow(MISSPELT, meant)
                counts.append(self._look_up(MISSPELT, meant, worths))
        # A rare word stays rare however common its synonyms are, but those must not borrow its rarity.
        weight = ranking.rarity(counts[0] or sum(counts), self.total)
        if counts[0] and len(counts) > 1:
            discount = ranking.rarity(sum(counts), self.total) / weight
            concept.wordings[1:] = [(worth * discount, phrases) for worth, phrases in concept.wordings[1:]]
            worths = {number: worth if worth == 1 else worth * discount for number, worth in worths.items()}
        is_partial = max(counts) >= self.listed
        return Evidence(worths, concept.weight * weight, is_enough=concept.is_enough, is_partial=is_partial)

    def _name_source(self, concept: Concept) -> None:
        """Let "codex" find what Codex taught, and "claude" what Claude Code did."""
        names = {concept.word, *(group.name for group in concept.groups if group.role == "term")}
        for name in filter(None, names):
            labels = [(label_term("by", name + suffix),) for suffix in ("", "code")]
            labels += [(label_term("by", name.split()[0]),)]
            if matches(self.view, expression(labels), 1):
                concept.wordings[0][1].extend(labels)
                self.sources.update(label for (label,) in labels)

    def _look_up(self, worth: float, phrases: list[Phrase], worths: dict[int, float]) -> int:
        """Add a wording's matches, and say how many memories have it."""
        query = expression(phrases)
        numbers = matches(self.view, query, self.listed, clause=self.clause)
        is_cut = len(numbers) >= self.listed
        if is_cut and self.period:
            numbers += matches(self.view, query, self.listed, among=self.period, clause=self.clause)
        worths.update(dict.fromkeys(numbers, worth) | worths)
        return sum(index.count(query) for index in self.view.indexes) if is_cut or self.clause else len(numbers)

    def _add_joint_matches(self, found: dict[Concept, Evidence]) -> None:
        """An old memory that has all the common words is in none of their cut lists, so ask for them together."""
        common = sorted((concept for concept in found if found[concept].is_partial), key=lambda c: -found[c].weight)
        rare = [concept for concept in found if not found[concept].is_partial and concept.is_enough]
        tries = [[*common, *rare]] if common and rare else []
        tries += [common[:count] for count in sorted({len(common), 3, 2}, reverse=True) if 2 <= count <= len(common)]
        for concepts in tries:
            query = " AND ".join(f"({expression(concept.wordings[0][1])})" for concept in concepts)
            numbers = matches(self.view, query, _CANDIDATES, clause=self.clause)
            for concept in concepts:
                found[concept].worths.update(dict.fromkeys(numbers, 1.0))
            if len(numbers) >= self.limit:
                break

    def _candidates(self, numbers: list[int]) -> list[tuple[int, str, int, int | None]]:
        sql = "SELECT n + ?, terms, size, day FROM records WHERE live AND n IN (SELECT value FROM json_each(?))"
        return [
            row for index, base, own in self.view.split(numbers) for row in index.rows(sql, (base, json.dumps(own)))
        ]

    def _boost(self, terms: str, size: int, day: int | None) -> float:
        boost = ranking.length_prior(size)
        if any(f" {label} " in terms for label in self.sources):
            boost *= ranking.SOURCE_BOOST
        if day and self.query.period:
            boost *= ranking.timeliness(day, self.query.period)
        if self.query.asks_when and any(f" {term} " in terms for term in ranking.TIME_TERMS):
            boost *= ranking.WHEN_BOOST
        if characters := self.query.characters:
            boost *= 1 + ranking.CHARACTER_BOOST * sum(char in terms for char in characters) / len(characters)
        return boost

    def _finish(self, scores: dict[int, tuple[float, float]]) -> list[Record]:
        """Read the best candidates whole, and let exact spellings and confidence have their say."""
        by_own = ranking.best({number: own for number, (own, _) in scores.items()}, 2 * ranking.LEADERS)
        ranked = ranking.best({number: whole for number, (_, whole) in scores.items()}, len(scores))
        ranked = list(dict.fromkeys((*by_own, *ranked)))
        results = []
        step = self.limit * 2 + 10
        for start in range(0, len(ranked), step):
            for number, record in self.view.by_numbers(ranked[start : start + step]).items():
                if record.kind != HANDOFF or self.view.is_here(record):
                    factor = ranking.closer_look(record, self.query.literals, self.view.confidence(record))
                    results.append((scores[number][0] * factor, scores[number][1] * factor, record))
            if len(results) >= self.limit:
                break
        return ranking.in_order(results)[: self.limit]
