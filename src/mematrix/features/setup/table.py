"""The interview's table, data/interview.toml. The top of that file explains each field."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from mematrix.data import DATA_FOLDER
from mematrix.language.tokens import fold, simplify


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    stage: str
    ask: str
    label: str
    explanation: str
    examples: str = ""
    topic: str = ""
    kind: str = "fact"
    expires: str = ""
    category: str = ""
    openings: Sequence[str] = ()
    takes_none: bool = False
    optional: bool = False
    unless_none: str = ""
    follows: str = ""
    about: str = ""
    per_term: int = 0


@dataclass(frozen=True, slots=True)
class Work:
    words: Sequence[str]
    languages: Sequence[str]
    frameworks: Sequence[str]
    asks: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Table:
    rows: list[Row]
    lines_of_work: list[Work]
    replies: dict[str, list[str]]


@cache
def table() -> Table:
    with open(os.path.join(DATA_FOLDER, "interview.toml"), "rb") as file:
        data = tomllib.load(file)
    rows = [Row(**fields) for fields in data["question"]]
    return Table(rows, [Work(**fields) for fields in data["work"]], data["replies"])


def plain(text: str) -> str:
    """The text as the table spells things: in lower case and Simplified Chinese, with ASCII punctuation."""
    return simplify(fold(text)).replace("’", "'").lower().strip()


def sort_of_reply(reply: str) -> str:
    """The name of the table's list that holds this whole reply, or else "answer"."""
    words = plain(reply).strip(' .!。-"“”「」')  # the welcome shows these words in quotes
    if not words:
        return "shrug"
    if words.endswith("?"):
        return "explain"
    for sort, replies in table().replies.items():
        if words in replies:
            return sort
    return "answer"
