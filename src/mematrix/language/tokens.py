"""Text as search terms: stemmed words, the parts of identifiers, and one- and two-character CJK tokens."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from operator import add

from Stemmer import Stemmer

from mematrix.language.words import STOP_WORDS

# Written as the gaps around the CJK blocks (kana, ideographs, Hangul): `re` compiles a wide range one character
# at a time, which would cost every command several milliseconds.
_RUNS = re.compile(r"([^\x00-\u3040\u30fb\W]+)")
_WORDS = re.compile(r"[^\W_]+(?:\+\+|[+#](?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff]")
_PARTS = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d{2,}")

# Among a record's terms, this parts those of its statement from those of its `needed_for`. No word matches it.
NEEDED_FOR = "needed_for"

_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw driven:drive
    drove:drive eaten:eat fell:fall felt:feel flew:fly forgot:forget forgotten:forget found:find froze:freeze
    frozen:freeze gave:give given:give gone:go got:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide
    hung:hang indices:index kept:keep knew:know known:know learnt:learn led:lead lost:lose made:make meant:mean met:meet
    paid:pay people:person ran:run rewritten:rewrite rewrote:rewrite said:say saw:see seen:see sent:send shown:show
    slept:sleep sold:sell spent:spend spoke:speak spoken:speak stood:stand stuck:stick taken:take taught:teach
    thought:think threw:throw thrown:throw told:tell took:take understood:understand went:go won:win wore:wear
    written:write wrote:write""".split()  # noqa: SIM905
)


@cache
def _to_simplified() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


class _Simplified(dict[int, str]):
    """A `str.translate` table that fills itself. By character, so that a word folds alike in every context."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        # GB 2312's first level is everyday Simplified, for which OpenCC need not be loaded.
        is_ideograph = 0x3400 <= code <= 0x9FFF or code >= 0x20000
        folded = char
        if is_ideograph and not b"\xb0" <= char.encode("gb2312", "ignore")[:1] <= b"\xd7":
            folded = _to_simplified()(char)
        self[code] = folded
        return folded


_SIMPLIFIED = _Simplified()


def simplify(text: str) -> str:
    return text if text.isascii() else text.translate(_SIMPLIFIED)


def fold(text: str) -> str:
    """One width and one script."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIMPLIFIED)


def is_cjk(char: str) -> bool:
    return char > "\u3040" and char.isalnum()


def split_scripts(text: str) -> list[str]:
    """Pieces that alternate: other text at even positions, runs of CJK at odd ones."""
    return [text] if text.isascii() else _RUNS.split(text)


def words(text: str) -> list[str]:
    """The words of text that holds no CJK. `C++`, `C#` and an emoji are words."""
    return _WORDS.findall(text)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    word = word.casefold()
    if not word.isascii():
        word = "".join(char for char in unicodedata.normalize("NFKD", word) if not unicodedata.combining(char))
    # A stemmer must not be shared between threads, and a new one with no cache costs little.
    stemmed: str = Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word))
    return stemmed


def identifier_parts(word: str) -> list[str]:
    """`loadUserPrefs` and `python3` have parts; a plain word has none."""
    plain = word.isdecimal() or (word.isalpha() and (word.isupper() or word[1:].islower() or not word.isascii()))
    if plain:
        return []
    return [part for part in _PARTS.findall(word) if part != word]


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> str:
    terms = " ".join(map(stem, (word, *identifier_parts(word))))
    if word.istitle() and word.lower() not in STOP_WORDS:
        return f"{terms} {label_term('name', word)}"
    return terms


def pairs(run: str) -> list[str]:
    """What a run of CJK is searched by: each two neighbouring characters, or the only one."""
    return list(map(add, run, run[1:])) or [run]


def index_terms(text: str) -> tuple[str, int]:
    """Every term that should find `text`, space-separated, and its length in words."""
    pieces = split_scripts(fold(text))
    terms = list(map(_word_terms, words(" ".join(pieces[::2]))))
    size = len(terms)
    for run in pieces[1::2]:
        size += (len(run) + 1) // 2
        terms += run
        terms += map(add, run, run[1:])
    return " ".join(terms), size


def phrase_terms(text: str) -> tuple[str, ...]:
    """The terms that a memory must all have to hold this folded phrase."""
    pieces = split_scripts(text)
    terms = [stem(word) for word in words(" ".join(pieces[::2]))]
    return (*terms, *(pair for run in pieces[1::2] for pair in pairs(run)))


def label_term(field: str, value: str) -> str:
    """A term for a memory's source or kind, or a capitalised name. No word has an underscore, so none matches it."""
    return f"{field}_{''.join(filter(str.isalnum, value.lower()))}"
