"""Memories that probably can't both be true.

Each memory is cut into claims: a subject, and what it says of that subject. Only claims on one subject are compared,
so the work grows with the number of memories and not with its square. A false alarm costs more than a miss here,
so two sentences must agree in every word that matters but the one in dispute.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from mematrix.language.tokens import fold, stem
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.language.words import FILLERS, NEGATIONS
from mematrix.model.place import USUAL_TOPICS
from mematrix.model.record import Record

_LONGEST = 300  # characters; a longer memory is not compared
# More values or memories than this on one subject make a list ("shard 1", "shard 2", …), not a dispute.
_MOST_VALUES = 3
_MOST_RECORDS = 12

_NOT, _OVER = "<not>", "<over>"


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# What each of these wordings is rewritten to before texts are compared.
_REWORDED = {
    _OVER: "rather than|instead of|in favou?r of|而不是|而非|优于|胜过",
    _NOT: "cannot|can't|won't|n't|no longer|不再|禁止|严禁|避免|不得|不准|不许",
    f"{_NOT} enable": "disabled?|禁用",
    "enable": "启用",
    f"{_NOT} allow": "forbidden|disallowed",
    f"{_NOT} like": "dislike|hate|讨厌",
    "like": "喜欢",
    "": "使用|必须|应该|可以|总是|一律|始终|现在|选择|采用|偏好|允许|改为|改成|改用",
    "we": "我们|咱们",
    "also": "支持|还有|熟悉|学过",
}
_REWORDINGS = [
    (re.compile(rf"(?:{pattern})(?![a-z])" if "n't" in pattern else rf"(?<![a-z])(?:{pattern})(?![a-z])"), f" {word} ")
    for word, pattern in _REWORDED.items()
]
_TOKENS = re.compile(r"<not>|<over>|\d+(?:[.:]\d+)*|[a-z][a-z0-9_]*(?:[./][a-z0-9_]+)*[+#]*|[^\W\d_]|#")
# "Without" denies only its own phrase: "Sessions without activity end after 30 minutes" still gives a number.
_NEGATIONS = frozenset(map(stem, NEGATIONS - {"without"})) | {_NOT}
_CONTRASTS = _stems("over before than") | _NEGATIONS | {_OVER}
_OURS = _stems("we our")
# Two statements that differ only in these words make the same claim.
_IGNORED = frozenset(map(stem, FILLERS)) | _stems(
    """i my am is are be do does it to of on at in for with as always must should can may will now
    use using prefer like choose chose run set listen allow 我 的 是 为 用 要 请 了 在 都 选 能"""
)
# Statements with one of these words can both hold: "supports Python 3.11", "supports Python 3.12".
_ADDITIVE = _stems("also too support know speak learn tried include accept was were 也 会 懂")
# A number after one of these words names a thing, and is not a value.
_NUMBERED = _stems(
    """# issue ticket pr mr bug step phase stage adr rfc cve error item rule chapter section migration sprint
    worker shard room 第"""
)
# People use one tool of these categories at a time, so naming two is a conflict even if nothing else is said.
_ONE_AT_A_TIME = frozenset(("package manager", "indentation", "quote style", "line ending", "naming style", "shell"))
_OPPOSITES = frozenset(("dark theme", "light theme"))
# People often use several tools of these categories for one purpose.
_SEVERAL = frozenset(("language", "operating system", "browser", "coding agent", "data format", "data tool"))

_Token = str | Group


@dataclass(frozen=True, slots=True)
class _Claim:
    subject: str
    chosen: frozenset[_Token]
    passed_over: frozenset[_Token] = frozenset()

    @property
    def number(self) -> int:
        return zlib.crc32(self.subject.encode(errors="replace"))

    def disputes(self, other: "_Claim") -> bool:
        if self.passed_over:
            return bool(self.chosen & other.passed_over and other.chosen & self.passed_over)
        return self.chosen != other.chosen


def _words(text: str) -> list[str]:
    text = text.lower()
    for pattern, word in _REWORDINGS:
        text = pattern.sub(word, text)
    return [stem(word) if word.isalpha() else word for word in _TOKENS.findall(text)]


def _tokens(text: str) -> list[_Token]:
    """Stems, numbers and CJK characters, with a tool or a category as one token in any spelling."""
    text = fold(text).replace("’", "'")
    tokens: list[_Token] = []
    done = 0
    for start, end, groups in vocabulary().scan(text):
        if named := [group for group in groups if group.role != "word"]:
            tokens += (*_words(text[done:start]), named[0])
            done = end
    return [token for token in (*tokens, *_words(text[done:])) if token not in _IGNORED]


def _names(tokens: Iterable[_Token]) -> list[str]:
    return [token if isinstance(token, str) else token.name for token in tokens]


def _bag(tokens: Iterable[_Token]) -> list[str]:
    return sorted(_names(tokens))


@lru_cache(maxsize=4096)
def _claims(text: str, kind: str) -> tuple[_Claim, ...]:
    spoken = _tokens(text)
    tokens = [token for token in spoken if token not in _OURS]
    content = [token for token in tokens if token not in _NEGATIONS]
    negations = len(tokens) - len(content)
    if not content or (kind == "rejected" and negations):
        return ()
    is_denied = negations % 2 == 1 or kind == "rejected"
    claims = [_Claim(f"holds {_names(content)}", frozenset(["no" if is_denied else "yes"]))]
    # Two things can both be rejected, forbidden or broken.
    if kind not in ("rejected", "bug"):
        claims += _choices(tokens)
        if not negations and _ADDITIVE.isdisjoint(tokens):
            claims += (*_numbers(tokens), *_tools(tokens, is_ours=len(spoken) > len(tokens)))
    return tuple(claims)


def _choices(tokens: list[_Token]) -> Iterator[_Claim]:
    """One thing put above another: "Postgres over SQLite", "tabs, not spaces"."""
    pivots = [at for at, token in enumerate(tokens) if token in _CONTRASTS]
    if len(pivots) == 1:
        before, after = frozenset(tokens[: pivots[0]]), frozenset(tokens[pivots[0] + 1 :])
        is_order = tokens[pivots[0]] == stem("before")
        if before - after and after - before:
            yield _Claim(f"choice {is_order} {_bag(before | after)}", before - after, after - before)


def _numbers(tokens: list[_Token]) -> Iterator[_Claim]:
    for at, token in enumerate(tokens):
        is_number = isinstance(token, str) and token[0].isdecimal()
        if is_number and len(tokens) > 1 and not (at and tokens[at - 1] in _NUMBERED):
            yield _Claim(f"number {_bag(tokens[:at] + tokens[at + 1 :])}", frozenset([token]))


def _tools(tokens: list[_Token], *, is_ours: bool) -> Iterator[_Claim]:
    for at, tool in enumerate(tokens):
        if isinstance(tool, str):
            continue
        others = tokens[:at] + tokens[at + 1 :]
        for category in tool.categories:
            rest = [token for token in others if token is not category]
            is_exclusive = category.name in _ONE_AT_A_TIME or tool.name in _OPPOSITES
            if category.name in _SEVERAL or not (others or is_exclusive):
                continue
            # Compare tools only within one language (not pnpm with uv), and "dark" only with "light".
            for field in tool.parents or [str(tool.name in _OPPOSITES)]:
                yield _Claim(f"tool {_names((category, field))} {is_ours and not rest} {_bag(rest)}", frozenset([tool]))


def is_compared(record: Record) -> bool:
    """Whether claims are read from it. A state is left out, since the latest value of its key always wins."""
    return not (record.key or len(record.text) > _LONGEST or "\n" in record.text)


def subjects_of(record: Record) -> list[int]:
    """A number for each subject that it speaks of, which is the same in every process."""
    if not is_compared(record):
        return []
    return [claim.number for claim in _claims(record.text, record.kind)]


def same_setting(one: Record, other: Record) -> bool:
    """A port under the heading Frontend and a port under Backend are different things."""
    topics = {record.topic for record in (one, other) if not record.is_timeline}.difference(USUAL_TOPICS)
    return len(topics) < 2 and len({one.section, other.section} - {""}) < 2


def disputes(records: Sequence[Record], subject: int) -> list[tuple[Record, Record]]:
    """The pairs that disagree, among all the memories that speak of one subject."""
    if len(records) > _MOST_RECORDS:
        return []
    claims = [(claim, one) for one in records for claim in _claims(one.text, one.kind) if claim.number == subject]
    if len({claim for claim, _ in claims}) > _MOST_VALUES:
        return []
    return [
        (one, other)
        for (first, one), (second, other) in combinations(claims, 2)
        if first.subject == second.subject and first.disputes(second)
        if (one.text, one.kind) != (other.text, other.kind)
    ]
