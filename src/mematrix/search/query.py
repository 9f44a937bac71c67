"""A query as the things that it asks about, each with the wordings that would answer it. It is never syntax."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from datetime import date
from functools import cache

from mematrix.language.dates import Span
from mematrix.language.periods import find_period
from mematrix.language.tokens import (
    fold,
    identifier_parts,
    is_cjk,
    label_term,
    pairs,
    phrase_terms,
    split_scripts,
    stem,
    words,
)
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.language.words import STOP_WORDS
from mematrix.search.ranking import misspellings

# Terms that must all be present.
Phrase = tuple[str, ...]

MOST_CONCEPTS = 48
_MOST_IN_A_PROMPT = 160
# What a wording is worth beside the one that was typed.
SAME_TERM = 0.95
SYNONYM = 0.7
MEMBER = 0.7
MAYBE_A_NAME = 0.45  # "Spring" and "Next" also start sentences
MISSPELT = 0.7
FRAGMENT = 0.3
VAGUE = 0.4

_NAMES = re.compile(r"[\w./:-]+", re.ASCII)
_QUESTION_WORDS = (
    "为什么", "什么时候", "是什么", "什么", "怎么样", "怎么", "怎样", "如何", "哪些", "哪里", "哪个", "哪一", "哪种",
    "多少", "是否", "有没有", "我们", "请问", "一下", "关于", "哪", "谁", "吗", "呢",
    "ですか", "ますか", "について", "どうやって", "なぜ", "どの", "どこ", "いつ",
)  # fmt: skip
_PARTICLES = frozenset("的了是在我你他她它有和与用要吧啊都也就把被这那个做过")
_KIND_CUES = {
    "decision": ("decid", "decis", "choos", "决定", "决策"),
    "rejected": ("reject", "abandon", "否决", "放弃"),
    "rule": ("rule", "规则", "规定"),
    "convention": ("convent", "约定", "规范"),
    "bug": ("bug", "pitfal", "坑"),
    "preference": ("prefer", "偏好"),
}
# Stems that shape a question more than they name its subject: "what kind of", "what did we say about".
_VAGUE = {"kind", "type", "sort", "thing", "say", "tell", "mention", "describ", "think", "like", "get", "use"}
# Words that frame a question about a period, rather than name its subject.
_FRAMING = frozenset((
    "happen", "work", "done", "note", "learn", "anyth", "say", "go", "up",
    "发生", "记录", "事情", "完成", "进展", "工作",
))  # fmt: skip
_FRAMING_CHARACTERS = frozenset("干忙搞弄啥些事儿活们咱")
# Stems that ask what someone told us, or which kind of memory they left.
_REPORTING = {
    *("say", "tell", "teach", "find", "learn", "note", "save", "rememb", "record", "suggest", "think", "did", "by"),
    *("说了", "说过", "说的", "发现", "记了", "记录", "记下", "建议", "认为", "做了", "改了"),
    *(cue for cues in _KIND_CUES.values() for cue in cues),
}


class Concept:
    """One thing asked about."""

    def __init__(self, typed: Phrase, *, weight: float = 1.0, is_enough: bool = True, word: str = "") -> None:
        self.typed = typed
        self.wordings: list[tuple[float, list[Phrase]]] = [(1.0, [typed])]  # the best first
        is_vague = bool(word) and typed[0] in _VAGUE
        self.weight = weight
        if is_vague:
            self.weight *= VAGUE
        self.groups: list[Group] = []
        self.is_enough = is_enough and not is_vague  # a memory that matches this alone is worth showing
        self.word = word  # the single word as typed, if it could be a typo

    def allow(self, worth: float, phrases: list[Phrase]) -> None:
        known = {phrase for _, earlier in self.wordings for phrase in earlier}
        if fresh := [phrase for phrase in dict.fromkeys(phrases) if phrase and phrase not in known]:
            self.wordings.append((worth, fresh))

    def allow_typo(self, terms_starting_with: Callable[[str], list[str]]) -> list[Phrase]:
        """For a word that matches nothing: allow the indexed terms that it may be a typo of, and give them."""
        root = stem(self.word)
        if self.groups or len(root) < 4 or not root.isalpha():
            return []
        meant: list[Phrase] = [(term,) for term in misspellings(root, terms_starting_with(root[0]))]
        self.allow(MISSPELT, meant)
        return meant

    def copy(self) -> "Concept":
        """One whose wordings a search may fit to its store."""
        other = copy(self)
        other.wordings = [(worth, list(phrases)) for worth, phrases in self.wordings]
        return other

    def worth_in(self, terms: set[str]) -> float:
        """What the best of its wordings among a memory's terms is worth."""
        return next((worth for worth, phrases in self.wordings if any(map(terms.issuperset, phrases))), 0)


class Query:
    def __init__(self, text: str, today: date | None, *, is_prompt: bool = False) -> None:
        """A prompt was not written to be searched for: it may be long, and its unknown words are no typos."""
        self.is_prompt = is_prompt
        self.text = text = fold(text).strip()
        self.period: Span | None = None
        # The whole query, and its identifiers and paths, rank higher where they stand exactly as typed.
        chunks = (chunk.strip("?!,.;:'\"`()") for chunk in " ".join(split_scripts(text)[::2]).lower().split())
        literals = (chunk for chunk in chunks if not chunk.isalnum() and "'" not in chunk and len(chunk) > 2)
        self.literals = list(dict.fromkeys((text.lower(), *literals)))
        names = (name.strip("./-:") for name in _NAMES.findall(text))
        self.identifiers = list(dict.fromkeys(name.lower() for name in names if _is_identifier(name)))[:8]
        self.period_words: Phrase = ()
        if today and len(text.lower()) == len(text) and (found := find_period(text.lower(), today)):
            self.period, start, end = found
            # The words may stand in a memory too: "the 2026-07-13 outage".
            self.period_words = phrase_terms(text[start:end])
            text = f"{text[:start]} {text[end:]}"
        self.subject = text.strip()  # the query less its period
        # "What did Cursor find" is about who taught a memory. "cursor pagination" is not.
        self.names_author = not is_prompt and bool(self.period or _REPORTING.intersection(phrase_terms(text)))
        for word in _QUESTION_WORDS:
            text = text.replace(word, " ")
        concepts = {concept.typed: concept for concept in self._concepts_to_search(text)}
        most = _MOST_IN_A_PROMPT if is_prompt else MOST_CONCEPTS
        self.concepts = list(concepts.values())[:most]
        self.characters = {char for char in text if is_cjk(char) and not _is_particle(char)}

    def _concepts_to_search(self, text: str) -> list[Concept]:
        concepts = list(_concepts(text))
        if self.period:
            concepts = [concept for concept in concepts if concept.typed[0] not in _FRAMING]
            if _only_frames(text) or not any(concept.is_enough for concept in concepts):
                return []  # It asks what happened in the period, and nothing more.
            return [*concepts, Concept(self.period_words, weight=0.6)]
        if concepts and all(concept.word and not concept.is_enough for concept in concepts):
            for concept in concepts:  # vague words are all there is to go by
                concept.is_enough = True
        elif not any(concept.is_enough for concept in concepts) and (everything := phrase_terms(self.text)):
            return [Concept(everything[:MOST_CONCEPTS])]
        return concepts


def _is_identifier(name: str) -> bool:
    """load_prefs, src/a.py, getTotal, E0502 and SHOP-871 are. A word is not, even with a hyphen or a capital."""
    if len(name) < 5 or name.replace("-", "").isdecimal():
        return False
    return not name.replace("-", "").isalpha() or (name[1:] != name[1:].lower() and len(identifier_parts(name)) > 1)


def _only_frames(text: str) -> bool:
    """Whether this Chinese asks what went on, and names no subject: 都忙了些啥."""
    for word in (word for word in _FRAMING if not word.isascii()):
        text = text.replace(word, "")
    return all(char in _FRAMING_CHARACTERS or char in _PARTICLES for char in text if char.isalnum())


def _is_particle(char: str) -> bool:
    return char in _PARTICLES or char < "\u30a0"


def _concepts(text: str) -> Iterator[Concept]:
    position = 0
    for start, end, groups in vocabulary().scan(text):
        typed = text[start:end]
        if typed.lower() in STOP_WORDS:
            continue
        yield from _plain(text, position, start)
        position = end
        is_name = any(f"{typed}?" in group.forms for group in groups)
        first = _phrase(f"{typed}?") if is_name else phrase_terms(typed)
        concept = _with_kind(Concept(first, word=typed if typed.isalpha() and typed.isascii() else ""))
        _widen(concept, groups)
        concept.allow(MAYBE_A_NAME, [phrase_terms(typed)])
        if len(terms := concept.typed) > 1 and typed.isascii():
            concept.allow(FRAGMENT, [(term,) for term in terms if len(term) > 2 and term not in STOP_WORDS])
        yield concept
    yield from _plain(text, position, len(text))


def _widen(concept: Concept, groups: list[Group]) -> None:
    """Let a concept be answered by what the vocabulary knows of it."""
    concept.groups = groups
    concept.allow(SAME_TERM, phrases_of([group for group in groups if group.role == "term"]))
    concept.allow(SYNONYM, phrases_of([group for group in groups if group.role != "term"]))
    members = phrases_of([member for group in groups for member in group.members])
    concept.allow(MEMBER, [phrase for phrase in members if "_" not in phrase[0]])
    concept.allow(MAYBE_A_NAME, members)


def phrases_of(groups: list[Group]) -> list[Phrase]:
    return [phrase for group in groups for form in group.forms if (phrase := _phrase(form))]


@cache
def _phrase(form: str) -> Phrase:
    # Stems can't tell Go from go, so the index marks the words that are written as names.
    if form.endswith("?") and form[:-1].istitle() and form[:-1].isalpha():
        return (label_term("name", form),)
    return phrase_terms(form)


def _with_kind(concept: Concept) -> Concept:
    typed = concept.typed
    concept.allow(1.0, [(label_term("kind", kind),) for kind, cues in _KIND_CUES.items() if typed[0] in cues])
    return concept


def _plain(text: str, start: int, end: int) -> Iterator[Concept]:
    """The concepts in a stretch that the vocabulary does not know."""
    for position, piece in enumerate(split_scripts(text[start:end])):
        if position % 2:
            yield from _cjk_concepts(piece, is_whole=piece == text.strip())
            continue
        for word in words(piece):
            if word.lower() not in STOP_WORDS or (len(word) > 1 and word.isupper()):
                concept = _with_kind(Concept((stem(word),), word=word))
                concept.allow(SYNONYM, [tuple(map(stem, identifier_parts(word)))])
                yield concept


def _cjk_concepts(run: str, *, is_whole: bool) -> Iterator[Concept]:
    if len(run) > 1 or is_whole:
        for pair in pairs(run):
            is_word = (is_whole and len(run) <= 2) or not any(map(_is_particle, pair))
            yield _with_kind(Concept((pair,), weight=1.0 if is_word else 0.4, is_enough=is_word))
    if not (is_whole and len(run) <= 2):
        # A character between particles is a word of its own: 猫 in 我的猫.
        for word in "".join(" " if _is_particle(char) else char for char in run).split():
            if len(word) == 1:
                yield _with_kind(Concept((word,), weight=0.6))
