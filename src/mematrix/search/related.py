"""The stored memories that a new one repeats, or may contradict or add to."""

from collections import defaultdict, deque

from mematrix.language.dedup import shared_words, tool_statement
from mematrix.language.tokens import fold, index_terms, phrase_terms
from mematrix.language.words import STOP_WORDS
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record
from mematrix.search import ranking
from mematrix.search.likeness import ALIKE, MOST, STANCE, closest, content_terms, likeness
from mematrix.search.meaning import Meaning, Warn, unheard, wording_of
from mematrix.search.query import Concept, Phrase, Query, phrases_of
from mematrix.store.index.terms import TOPICS, Terms, days

# The cosine from which a memory is related by its meaning alone. A note is less likely to overturn one.
_NEAR, _NEAR_A_NOTE = 0.63, 0.68
_BEHIND_NEAREST = 0.12
_NEEDED_FOR_PULL = 0.05  # how far `needed_for` may draw a memory away from one that states the same
_MEANING_WEIGHT = 5.0
_MOST_BY_MEANING = 50  # lines of one batch. The rest are compared by keywords, which is ten times quicker.
_LISTED = 120
_LOOKED_UP = 10
_MOST_TWINS = 5000
_CANDIDATES = 20
# Only a short statement is *about* the tool that it names.
_SHORT = 14


def twin_candidates(view: View, new: Record) -> list[Record]:
    """The current memories that may say the same as `new`."""
    terms = _telling_terms(list(dict.fromkeys(phrase_terms(fold(shared_words(new.text))))))
    phrases, size = [terms], 2 * index_terms(new.text)[1] + 8
    if statement := tool_statement(new.text):
        phrases, size = [phrase_terms(form) for form in statement[1].spellings()], 16
    if not all(phrases):
        return list(view.by_numbers(Terms(view.queries.bases()).with_text(new.text)).values())
    # A memory is a duplicate only of one in the same store.
    own = Terms([view.queries.bases()[-1 if new.is_shared else 0]])
    found = (own.short_matching(phrases, size, _MOST_TWINS, span, or_with_reason=True) for span in _spans(new))
    return list(view.by_numbers(number for some in found for number in some).values())


class Neighbourhood:
    """Looks in the stores, and among what the same command has yet to write."""

    def __init__(self, view: View, warn: Warn = unheard) -> None:
        self.view, self._terms = view.reaching(Reach.HERE), Terms(view.queries.bases())
        self._latest: dict[str, Record] = {}
        self._by_term: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=3))
        self._meaning, self._compared = Meaning(view, warn), 0
        self._gone: set[str] = set()
        self._found: dict[object, list[int]] = {}  # a batch asks the same questions many times

    def learn(self, record: Record) -> None:
        """Take note of a memory that is about to be written."""
        self._latest[record.id] = record
        if record.key:
            return
        for term in content_terms(record.text):
            self._by_term[term].append(record.id)

    def drop(self, record: Record) -> None:
        self._gone.add(record.id)

    def _matches(self, *parts: list[Phrase]) -> list[int]:
        if (key := tuple(map(tuple, parts))) not in self._found:
            self._found[key] = self._terms.matching(*parts, limit=_LISTED)
        return self._found[key]

    def related(self, new: Record) -> list[Record]:
        """Near twins and likely contradictions first, then memories on the same subject."""
        concepts = [one for one in Query(new.text[:1000], None).concepts if one.typed[0] not in STANCE]
        is_short = len(concepts) <= _SHORT
        # Words that the vocabulary lacks tend to be the rare ones, which say most about what is alike.
        concepts = sorted(concepts, key=lambda one: (not one.is_enough, bool(one.groups), not one.word))[:_LOOKED_UP]
        shares, weights = self._shares(concepts)
        # A note merely mentions the tools in it, unless it says little else.
        is_about_tools = len(concepts) <= 2 if new.kind == "note" else is_short
        subject = _subject(concepts) if is_about_tools else ()
        on_subject = self._on_subject(new, subject)
        numbers = [*ranking.best(shares, _CANDIDATES), *sorted(on_subject, reverse=True)[:_CANDIDATES]]
        stored = self.view.by_numbers(numbers)
        # The index also holds what memories are needed for, and those words don't make two statements alike.
        for number, own in self._terms.of_statements(n for n in stored if stored[n].needed_for).items():
            shares[number] = sum(weight * concept.worth_in(own) for concept, weight in weights.items())
            if not any(map(own.issuperset, subject)):
                on_subject.discard(number)
        terms = content_terms(new.text)
        recent: dict[str, int] = defaultdict(int)
        for term in terms:
            for memory_id in self._by_term.get(term, ()):
                recent[memory_id] += 1
        candidates = [(record, shares.get(n, 0), n in on_subject) for n, record in stored.items()]
        likely = sorted(recent, key=recent.__getitem__)[-MOST:]
        candidates += [(self._latest[one], recent[one] / len(terms), False) for one in likely]
        near = self._near(new)
        scores: dict[str, tuple[float, Record]] = {record.id: (ALIKE, record) for record in near}
        for record, share, is_on_subject in candidates:
            if self._may_relate(new, record):
                least = ALIKE + share / 10 if is_on_subject or record in near else 0
                scores[record.id] = max(likeness(new.text, record.text, share), least), record
        # The same key in the other store, or outside this project, is not replaced, and will be shown beside it.
        if new.key:
            others = filter(self.view.sees, self.view.rivals.same_key(new))
            scores |= {other.id: (1, other) for other in others if other.id != new.id}
        return closest(new.text, list(scores.values()), near)

    def _may_relate(self, new: Record, record: Record) -> bool:
        return record.id not in (new.id, new.was) and record.id not in self._gone and record.kind != HANDOFF

    def _near(self, new: Record) -> dict[Record, float]:
        """The memories that are nearest in meaning, each with what that adds to its likeness."""
        self._compared += 1
        if self._compared > _MOST_BY_MEANING or not (similar := self._meaning.compare(wording_of(new), keep=True)):
            return {}
        least = _NEAR_A_NOTE if new.kind == "note" else _NEAR
        cosines = similar.of(similar.nearest(2 * _CANDIDATES, least - _NEEDED_FOR_PULL))
        near = {
            record: cosines[number]
            for number, record in self.view.by_numbers(cosines).items()
            if self._may_relate(new, record)
        }
        # Search's vectors take in `needed_for`, so the nearest that have one are measured again without it.
        again = sorted((one for one in near if one.needed_for), key=near.__getitem__, reverse=True)
        near |= dict.fromkeys(again, 0.0)
        if again and (vectors := self._meaning.of_records(again[: 2 * MOST])) is not None:
            near.update(zip(again, (vectors @ similar.vector).tolist(), strict=False))
        cutoff = max(max(near.values(), default=0) - _BEHIND_NEAREST, least)
        return {record: (cosine - least) * _MEANING_WEIGHT for record, cosine in near.items() if cosine >= cutoff}

    def _shares(self, concepts: list[Concept]) -> tuple[dict[int, float], dict[Concept, float]]:
        """The share of the concepts that each memory has, and each concept's weight. The rarer count for more."""
        evidence = []
        for concept in concepts:
            worths: dict[int, float] = {}
            for worth, phrases in concept.wordings:
                if len(worths) < _LISTED:
                    worths = dict.fromkeys(self._matches(phrases), worth) | worths
            # A word that no memory has yet is what is new here, and should not hide what is the same.
            weight = concept.weight * ranking.rarity(len(worths) or _LISTED, _LISTED * 20)
            evidence.append(ranking.Evidence(worths, weight, is_enough=True, is_partial=len(worths) >= _LISTED))
        common = [(concept, one) for concept, one in zip(concepts, evidence, strict=True) if one.is_partial][:6]
        if len(common) > 1:
            joint = self._matches(*(concept.wordings[0][1] for concept, _ in common))
            for _, one in common:
                one.worths |= dict.fromkeys(joint, 1.0)
        total = sum(one.weight for one in evidence)
        for one in evidence:
            one.weight /= total
        return ranking.direct_scores(evidence), {c: one.weight for c, one in zip(concepts, evidence, strict=True)}

    def _on_subject(self, new: Record, query: tuple[Phrase, ...]) -> set[int]:
        """Short memories, lasting or of the same day, that have one of these phrases."""
        if not query:
            return set()
        for span in _spans(new):
            if (query, span) not in self._found:
                self._found[query, span] = self._terms.short_matching(query, _SHORT, _CANDIDATES, span)
        return {number for span in _spans(new) for number in self._found[query, span]}


def _subject(concepts: list[Concept]) -> tuple[Phrase, ...]:
    """The categories of the tools that a statement names, and every tool in them."""
    groups = [group for concept in concepts for group in concept.groups]
    categories = [category for group in groups for category in group.categories]
    categories += [group for group in groups if group.role == "category" and len(concepts) <= 4]
    members = (member for category in categories for member in category.members)
    return tuple(dict.fromkeys(phrases_of([*categories, *members])))


def _spans(new: Record) -> list[range]:
    """Where to look for duplicates: in the topics, and for a timeline entry also in its own day."""
    if new.is_timeline and new.day:
        return [TOPICS, days((new.day, new.day))]
    return [TOPICS]


def _telling_terms(terms: list[str]) -> tuple[str, ...]:
    """Enough of a text's terms to tell it from others. Single CJK characters are common, and so slow to look up."""
    characters = [term for term in terms if not term.isascii()]
    words = [term for term in terms if term.isascii()]
    words = [term for term in words if term not in STOP_WORDS] or words
    return (*words[:32], *characters[:: 1 + len(characters) // (4 if len(words) > 1 else 12)])
