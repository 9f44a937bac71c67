"""Whether a statement provably repeats another. When in doubt, it counts as new."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from mematrix.language.dates import MONTHS, WEEKDAYS
from mematrix.language.headings import telling_titles
from mematrix.language.text import says_me
from mematrix.language.tokens import fold, is_cjk, simplify, split_scripts
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.language.words import FILLERS, NEGATIONS
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record

_PROPER = frozenset(("i", *MONTHS, *WEEKDAYS)) - {"may", "march"}
_CONTRACTIONS = {
    "i'm": ("i", "am"), "we're": ("we", "are"), "it's": ("it", "is"),
    "can't": ("can", "not"), "cannot": ("can", "not"), "won't": ("will", "not"),
}  # fmt: skip
_PUNCTUATION = str.maketrans(
    {"，": ", ", "、": ", ", "；": "; ", "。": ". ", "！": ". ", "’": "'", "‘": "'", "—": " ", "…": " "}
    | dict.fromkeys("“”「」『』《》", '"')
)
_SPEAKERS = {
    "i use ": "i", "i am using ": "i", "i'm using ": "i", "我用的是": "i", "我使用": "i", "我在用": "i", "我用": "i",
    "we use ": "we", "we are using ": "we", "we're using ": "we", "我们使用": "we", "我们用": "we",
}  # fmt: skip
_OWNERS = {"my ": "i", "our ": "we", "我们的": "we", "我的": "i", "我用的": "i"}
_LINKS = (":", " is ", "是", "使用", "用")
_PURPOSES = (" as my ", " as our ", " as the ", " as a ", " for ", "作为", "做")
# The kinds of stored memory that can stand in for a new one, beside its own.
_STANDS_IN = {
    "note": ("rule", "convention", "decision", "bug", "fact", "preference"),
    "fact": ("rule", "convention", "decision", "preference"),
    "preference": ("rule", "convention", "fact"),
    "convention": ("rule",),
}


@lru_cache(maxsize=4096)
def signature(text: str) -> tuple[str, ...]:
    """The tokens in order, less sentence punctuation, width, script and filler words."""
    if not text.isascii():
        # Only width is folded: the whole of NFKC would also make x² into x2.
        text = unicodedata.normalize("NFC", text).translate(_PUNCTUATION)
        text = re.sub("[\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    if "\n" in text:
        # In a snippet, layout and every mark may matter.
        return tuple(line.rstrip() for line in simplify(text).split("\n"))
    tokens: list[str] = []
    pieces = split_scripts(simplify(text))
    for position, piece in enumerate(pieces):
        if position % 2:
            run = piece.rstrip("吧啊呀哦啦") or piece
            tokens += run[0] + run[1:-1].replace("的", "") + run[1:][-1:]
            continue
        chunks = piece.split()
        for index, (chunk, following) in enumerate(pairwise([*chunks, ""])):
            ends_text = not following and position == len(pieces) - 1
            word = _bare(chunk, after_cjk=position > 0 and index == 0 and not piece[0].isspace(), ends_text=ends_text)
            _add_word(tokens, word, chunk, following)
    return tuple(tokens) or (text,)


def _bare(chunk: str, *, after_cjk: bool, ends_text: bool) -> str:
    """A word without the sentence's punctuation. A mark that is quoted or stands alone is kept: it is the topic."""
    word = chunk.rstrip(".,;:!" if ends_text else ".,;:")
    if not word:
        return "" if after_cjk and not (ends_text and chunk in ",;:") else chunk
    if word.endswith(("/", "*")):  # `cd ../..` ends in a path, not in a full stop
        return chunk.rstrip(",;:")
    return word.strip("`") or word


def _add_word(tokens: list[str], word: str, chunk: str, following: str) -> None:
    lower = word.lower()
    is_plain = not chunk.startswith("`") and word[1:] == lower[1:]
    if (is_plain and (not tokens or lower in _PROPER)) or (word != lower and _is_tool(word)):
        word = lower
    if word in _CONTRACTIONS:
        tokens += _CONTRACTIONS[word]
    elif word.endswith("n't"):
        tokens += (word[:-3], "not")
    elif word and (word not in FILLERS or following in ("", "few", "little") or chunk != chunk.strip(",`")):
        tokens.append(word)
    if chunk.endswith(",") and tokens and tokens[-1] in NEGATIONS:
        tokens.append(",")  # "No, deploy on Friday"


def _is_tool(word: str) -> bool:
    term = vocabulary().term(word)
    return term is not None and word in term.forms


@lru_cache(maxsize=4096)
def tool_statement(text: str) -> tuple[str, Group, tuple[Group, ...]] | None:
    """Who uses which tool, and as what, if that is all the text says: "我用 pnpm", "Package manager: pnpm"."""
    if len(text) > 80:
        return None
    text = " ".join(fold(text).replace("’", "'").lower().split()).rstrip(".。!")
    for opening, speaker in _SPEAKERS.items():
        if text.startswith(opening):
            rest = text[len(opening) :]
            if term := vocabulary().term(rest.strip(" `")):
                return speaker, term, tuple(term.categories)
            for purpose in _PURPOSES:
                tool, _, category = rest.partition(purpose)
                if found := _tool_in_category(speaker, tool, category):
                    return found
    owner = next((opening for opening in _OWNERS if text.startswith(opening)), "")
    for link in _LINKS:
        category, _, tool = text[len(owner) :].partition(link)
        if found := _tool_in_category(_OWNERS.get(owner, ""), tool, category):
            return found
    return None


def _tool_in_category(speaker: str, tool: str, category: str) -> tuple[str, Group, tuple[Group, ...]] | None:
    if not (tool and category and (term := vocabulary().term(tool.strip(" `")))):
        return None
    fitting = tuple(group for group in vocabulary().named_categories(category.strip()) if group in term.categories)
    return (speaker, term, fitting) if fitting else None


def meaning_of(text: str) -> object:
    """A key to group texts by: two that say the same share it."""
    statement = tool_statement(text)
    return statement[1] if statement else signature(text)


def says_the_same(first: str, second: str) -> bool:
    if first == second or signature(first) == signature(second):
        return True
    one = tool_statement(first)
    other = one and tool_statement(second)
    if not (one and other):
        return False
    same_speaker = one[0] == other[0] or not (one[0] and other[0])
    return same_speaker and one[1] is other[1] and any(category in other[2] for category in one[2])


def shared_words(text: str) -> str:
    """Words that every text with the same signature also holds, for finding candidates."""
    tokens = signature(text)
    if "\n" in text:
        return " ".join(tokens)
    spelled_out = {part for parts in _CONTRACTIONS.values() for part in parts}
    followed = pairwise((*tokens, ""))
    safe = (token for token, following in followed if token not in spelled_out and following != "not")
    return " ".join(token for token in safe if token.isascii() or is_cjk(token[0]))


def can_stand_in(stored: Record, new: Record, *, same_project: bool) -> bool:
    """Whether `stored` is shown for at least as long as `new` would be, and to the same people."""
    if stored.key or stored.kind == HANDOFF:
        return False
    if telling_titles(stored.section, stored.kind) != telling_titles(new.section, new.kind):
        return False
    if stored.expires and (new.expires is None or stored.expires < new.expires):
        return False
    if (stored.project and not same_project) or set(stored.paths) != set(new.paths):
        return False
    if stored.author and new.author not in ("", stored.author) and says_me(new.text):
        return False
    if stored.kind != new.kind and stored.kind not in _STANDS_IN.get(new.kind, ()):
        return False
    if new.is_timeline:
        return stored.scope == "global" or (stored.place == new.place and same_project)
    return stored.scope == new.scope
