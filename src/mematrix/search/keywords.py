"""The keyword retriever: which memories have a query's words, and how much that says for each."""

from dataclasses import dataclass
from itertools import zip_longest
from math import log

from mematrix.language.tokens import is_cjk, label_term
from mematrix.search import ranking
from mematrix.search.query import Concept, Phrase, Query
from mematrix.search.ranking import Evidence
from mematrix.store.index.terms import TIMELINE, Terms, days

# A wording with more matches than this is common. Only its newest matches are fetched; a memory that another word
# finds is checked for it afterwards.
_COMMON = 700
_NEWEST = 100
_ENOUGH_JOINT_MATCHES = 10
_CHARACTER_BOOST = 0.5
_USUAL_WORDS = 20
_LONGEST_COUNTED = 80
_LENGTH_PULL = 0.2
_REPEAT = 0.3  # what a word gains by standing twice


@dataclass(eq=False, repr=False)
class Match:
    """What one memory's words say for it."""

    score: float  # about 1 for each word that it alone has, whatever the size of the store
    coverage: float  # the share of the query that it has, rare words counting for more
    has_most_telling: bool  # it has the query's rarest word, or all that are equally rare


class Keywords:
    def __init__(self, terms: Terms, query: Query) -> None:
        self._terms, self._query = terms, query
        self._total = terms.size()
        self._unit = log(self._total + 10)
        self.period = days(query.period) if query.period else None  # the numbers of its timeline entries
        self._found = {concept: self._evidence(concept) for concept in map(Concept.copy, query.concepts)}
        self._add_joint_matches()
        self.evidence = [one for one in self._found.values() if one.worths or one.is_partial]
        self._direct = ranking.direct_scores(self.evidence)

    def rough_scores(self) -> dict[int, float]:
        """A first score for each memory that was fetched, from the index alone. Vague words find nothing alone."""
        if all(one.is_enough for one in self.evidence):
            return self._direct
        return {n: self._direct[n] for n in set().union(*(one.worths for one in self.evidence if one.is_enough))}

    def every_rough_score(self) -> dict[int, float]:
        """The same, with the older matches of the common words too."""
        for concept, one in self._found.items():
            if one.is_partial and one.is_enough:
                worths = (dict.fromkeys(self._terms.matching(phrases), worth) for worth, phrases in concept.wordings)
                one.worths = {number: worth for some in reversed(list(worths)) for number, worth in some.items()}
        self._direct = ranking.direct_scores(self.evidence)
        return self.rough_scores()

    def matches(self, numbers: list[int]) -> dict[int, Match]:
        """The full score of these memories, wherever they came from."""
        whole = sum(one.weight for one in self._found.values())
        characters = self._query.characters
        telling = self._most_telling()
        matches = {}
        for number, spaced_terms, size in self._terms.details(numbers):
            terms = set(spaced_terms.split())
            score = covered = 0.0
            for concept, one in self._found.items():
                if worth := one.worths.get(number) or (one.is_partial and concept.worth_in(terms)):
                    covered += one.weight * worth
                    if spaced_terms.count(f" {concept.typed[0]} ") > 1:
                        worth *= 1 + _REPEAT
                    score += one.weight * worth
            score /= 1 + _LENGTH_PULL * (min(size, _LONGEST_COUNTED) / _USUAL_WORDS - 1)
            if characters:  # Chinese words that mean the same often share a character.
                score *= 1 + _CHARACTER_BOOST * len(characters & terms) / len(characters)
            # A pair of characters may straddle two Chinese words, so having both of them will do.
            held = (one.worth_in(terms) or (is_cjk(one.typed[0][0]) and terms >= set(one.typed[0])) for one in telling)
            matches[number] = Match(score, covered / whole, has_most_telling=all(held))
        return matches

    def _most_telling(self) -> list[Concept]:
        weights = {concept: one.weight for concept, one in self._found.items() if one.is_enough}
        highest = max(weights.values(), default=0)
        return [concept for concept, weight in weights.items() if weight == highest]

    def _rarity(self, found: int) -> float:
        return ranking.rarity(found, self._total + 10) / self._unit

    def _evidence(self, concept: Concept) -> Evidence:
        if self._query.names_author:
            self._allow_author(concept)
        counts = [self._terms.count(concept.wordings[0][1])]
        # A common word has plenty of matches as typed, so its other wordings only count among the candidates.
        if counts[0] <= _COMMON or self._terms.is_narrowed:
            counts += (self._terms.count(phrases) for _, phrases in concept.wordings[1:])
        if not any(counts) and not self._query.is_prompt and (meant := concept.allow_typo(self._terms.starting_with)):
            counts.append(self._terms.count(meant))
        # A rare word stays rare however common its synonyms are, but those must not borrow its rarity.
        weight = self._rarity(counts[0] or sum(counts) or 1)
        discount = self._rarity(sum(counts) or 1) / weight
        concept.wordings[1:] = [(worth * discount, phrases) for worth, phrases in concept.wordings[1:]]
        worths: dict[int, float] = {}
        for (worth, phrases), count in reversed(list(zip(concept.wordings, counts, strict=False))):
            if count and (concept.is_enough or count <= _COMMON):
                worths |= dict.fromkeys(self._list(phrases, is_common=count > _COMMON), worth)
        concept.wordings = [one for one, count in zip_longest(concept.wordings, counts) if one and count != 0]
        return Evidence(worths, concept.weight * weight, is_enough=concept.is_enough, is_partial=max(counts) > _COMMON)

    def _allow_author(self, concept: Concept) -> None:
        """Let "codex" find what Codex taught, and "claude" what Claude Code did."""
        names = {concept.word, *(group.name for group in concept.groups if group.role == "term")}
        names = {name for name in names if name.lower() not in ("", "user", "manual")}  # ordinary words, mostly
        spellings = {spelling for name in names for spelling in (name, f"{name} code", name.split()[0])}
        concept.wordings[0][1].extend(sorted({(label_term("by", spelling),) for spelling in spellings}))

    def _list(self, *parts: list[Phrase], is_common: bool) -> list[int]:
        """The matches of all the parts. If there are many: those in topics, the newest, and some in the period."""
        if not is_common:
            return self._terms.matching(*parts)
        numbers = self._terms.matching(*parts, limit=_NEWEST)
        if len(numbers) < _NEWEST:
            return numbers
        if numbers[_NEWEST - 1] not in TIMELINE:  # the topics come first, and left no room for it
            numbers += self._terms.matching(*parts, limit=_NEWEST, among=TIMELINE)
        if self.period:
            numbers += self._terms.matching(*parts, limit=_NEWEST, among=self.period)
        return numbers

    def _add_joint_matches(self) -> None:
        """Only a common word's newest matches were fetched, so look for old memories that have several words."""
        found = self._found
        common = sorted((concept for concept in found if found[concept].is_partial), key=lambda c: -found[c].weight)
        rare = []
        for concept, one in found.items():
            if one.worths and one.is_enough and not one.is_partial:
                rare += concept.wordings[0][1]
        for others in ([rare], []) if rare else ([],):
            for count in sorted({len(common), 3, 2, 1}, reverse=True):
                parts = [*(concept.wordings[0][1] for concept in common[:count]), *others]
                if not 0 < count <= len(common) or len(parts) < 2:
                    continue
                numbers = self._list(*parts, is_common=True)
                for concept in common[:count]:
                    found[concept].worths.update(dict.fromkeys(numbers, concept.wordings[0][0]))
                if len(numbers) >= _ENOUGH_JOINT_MATCHES:
                    break
