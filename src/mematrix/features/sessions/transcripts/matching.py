"""Keyword search over past sessions: which of them answer a query best, and the passages that show it."""

import re
from collections import defaultdict
from collections.abc import Collection

from mematrix.features.sessions.transcripts.cache import SHIFT, Cache
from mematrix.features.sessions.transcripts.model import SessionEvent
from mematrix.language.tokens import index_terms
from mematrix.search import ranking
from mematrix.search.query import Concept, Query
from mematrix.store.index.terms import Phrases, expression

# One wording of a concept: what it is worth, its phrases, and the turns that have it.
Listed = tuple[Concept, float, Phrases, list[int]]

# Of a wording with more matches than this, only the newest are candidates by themselves.
_COMMON = 400
_EXCERPTS = 3
_EXCERPT_CHARACTERS = 240
_ELSEWHERE = 0.3  # what a word is worth in another turn of the same session
_WEAKEST = 0.35  # of the best score; anything below is noise
_PERSON_BOOST = 1.1
_LITERAL_BOOST = 1.3
_SENTENCES = rf"(?s).{{1,{_EXCERPT_CHARACTERS}}}?(?:[.!?]\s|[\n。！？；]|\Z)|.{{1,{_EXCERPT_CHARACTERS}}}\s|.{{1,120}}"


class Search:
    """`scores` has every session that matches, by its number in the cache.

    The sessions that are `asking` hold the question itself, so others are not measured against them.
    """

    def __init__(self, cache: Cache, query: Query, asking: Collection[int]) -> None:
        self._cache, self._query = cache, query
        self._weights: dict[Concept, float] = {}
        self._turns: dict[int, dict[int, float]] = defaultdict(dict)  # each session's matching turns, with scores
        worths = self._match()
        scores = self._score(worths)
        if query.identifiers == [query.text.lower()]:  # "compat.py" is not answered by "py"
            holders = [{n >> SHIFT for n in worths.get(concept, ())} for concept in query.concepts]
            scores = {number: score for number, score in scores.items() if all(number in some for some in holders)}
        least = max((score for number, score in scores.items() if number not in asking), default=0) * _WEAKEST
        self.scores = {number: score for number, score in scores.items() if score >= least}
        self._starts = [(concept.typed[0][:4], weight) for concept, weight in self._weights.items()]

    def _match(self) -> dict[Concept, dict[int, float]]:
        """For each concept, what it is worth in each candidate turn that has it."""
        total = self._cache.size()
        listed: list[Listed] = []
        for concept in self._query.concepts:
            found = self._list(concept)
            if not found and concept.allow_typo(self._cache.terms_from):
                found = self._list(concept)
            if found:
                listed += found
                count = self._cache.count(expression([found[0][2]]))
                self._weights[concept] = concept.weight * ranking.rarity(count, total)
        candidates = {n for concept, _, _, numbers in listed if concept.is_enough for n in numbers}
        # An old turn that has several common words is in none of their lists, so ask for them together.
        common = {concept: phrases for concept, _, phrases, numbers in listed if len(numbers) == _COMMON}
        rarest = [common[concept] for concept in sorted(common, key=lambda concept: -self._weights[concept])]
        for size in {size for size in (2, 3, len(rarest)) if 1 < size <= len(rarest)}:
            candidates.update(self._cache.matches(expression(rarest[:size]), _COMMON))
        worths: dict[Concept, dict[int, float]] = {concept: {} for concept in self._weights}
        for concept, worth, phrases, numbers in reversed(listed):  # so that the best wording has the last say
            if len(numbers) == _COMMON and len(listed) > 1:
                numbers = self._cache.matches_among(expression([phrases]), candidates)
            worths[concept] |= dict.fromkeys(candidates.intersection(numbers), worth)
        return worths

    def _list(self, concept: Concept) -> list[Listed]:
        """Its wordings that match, the best first. Once one is common, the lesser ones are not needed."""
        found: list[Listed] = []
        for worth, phrases in concept.wordings:
            if numbers := self._cache.matches(expression([phrases]), _COMMON):
                found.append((concept, worth, phrases, numbers))
            if len(numbers) == _COMMON:
                break
        return found

    def _score(self, worths: dict[Concept, dict[int, float]]) -> dict[int, float]:
        """A session scores by its best turn, and a little by the words that only its other turns have."""
        anywhere: dict[int, float] = defaultdict(float)
        for concept, found in worths.items():
            weight, best = self._weights[concept], defaultdict[int, float](float)
            for n, worth in found.items():
                turns = self._turns[n >> SHIFT]
                turns[n] = turns.get(n, 0) + weight * worth
                best[n >> SHIFT] = max(best[n >> SHIFT], worth)
            for number, worth in best.items():
                anywhere[number] += weight * worth
        return {
            number: (1 - _ELSEWHERE) * max(turns.values()) + _ELSEWHERE * anywhere[number]
            for number, turns in self._turns.items()
        }

    def closer_look(self, number: int, since: float) -> tuple[float, list[SessionEvent]]:
        """A session's best turns, and its score now that they have been read."""
        rough = self._turns[number]
        best = max(rough.values())
        numbers = sorted((n for n in rough if rough[n] >= best / 2), key=lambda n: (-rough[n], -n))[: 3 * _EXCERPTS]
        turns = {n: turn for n, turn in self._cache.turns(numbers).items() if turn.at >= since}
        scores = {n: rough[n] * self._boost(turn) for n, turn in turns.items()}
        shown = sorted(scores, key=lambda n: (-scores[n], -n))[:_EXCERPTS]
        return self.scores[number] * max(scores.values(), default=0) / best, [turns[n] for n in sorted(shown)]

    def _boost(self, turn: SessionEvent) -> float:
        boost = _PERSON_BOOST if turn.role == "person" else 1
        literals = [literal for literal in self._query.literals if len(self._weights) > 1 or not literal.isalnum()]
        if literals and any(map(turn.text.lower().__contains__, literals)):
            boost *= _LITERAL_BOOST
        return boost

    def excerpt(self, text: str) -> str:
        """The sentence of a turn that has most of the query, with as much of what follows as fits."""
        if len(text) <= _EXCERPT_CHARACTERS:
            return " ".join(text.split())
        sentences = re.findall(_SENTENCES, text)
        # Finding a sentence's terms is slow, so first try those in which the query's words seem to stand.
        likely = sorted(range(len(sentences)), key=lambda place: -self._guess(sentences[place].lower()))
        scores = {place: self._worth(sentences[place]) for place in likely[:2]}
        start = max(scores, key=scores.__getitem__)
        if not scores[start]:
            start = next((place for place in likely[2:] if self._worth(sentences[place])), 0)
        passage, end = sentences[start], start + 1
        while end < len(sentences) and len(passage + sentences[end]) <= _EXCERPT_CHARACTERS:
            passage, end = passage + sentences[end], end + 1
        words = passage.split()
        if start:
            words.insert(0, "…")
        if end < len(sentences):
            words.append("…")
        return " ".join(words)

    def _guess(self, sentence: str) -> float:
        return sum(weight for start, weight in self._starts if start in sentence)

    def _worth(self, sentence: str) -> float:
        terms = set(index_terms(sentence)[0].split())
        return sum(weight * concept.worth_in(terms) for concept, weight in self._weights.items())
