"""Which memories explain a failed command. Usually none does."""

import re

from mematrix.language.tokens import fold, is_cjk
from mematrix.language.words import STOP_WORDS
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.search.prompts import candidates, chance, error_lines
from mematrix.search.query import Query

MOST = 3
# In the keywords' unit, where 1 is a word that no other memory has.
_ENOUGH = 4.0
_QUOTE, _NAME, _PITFALL = 2.5, 1.0, 2.0

_ERRORS, _ENDING, _COMMAND = 600, 400, 2000  # characters that are read
_RUN, _CJK_RUN = 3, 5
# Every tool's failures are made of these, so they tell none from another.
_STOCK = frozenset(
    """error errors exception fatal fail fails failed failure failures warning info exit code status line file
    directory command found find no cannot unable expected test tests run running build""".split()  # noqa: SIM905
)
# Paths, addresses and qualified names say where something failed. Most of their words are in every run's output.
_FOLDERS = re.compile(r"(?<![^\s'\"`(\[])(?:[\w.~@:$-]*[/\\])+")
_PACKAGES = re.compile(r"(?a)(?<![\w.])(?:[a-z]\w*\.)+(?=[A-Z])")
_ADDRESS = re.compile(r"https?://([\w.:-]+)\S*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# PacketTooBigException, ECONNRESET, ERR_REQUIRE_ESM, E0502
_LONG_NAME = re.compile(r"(?a)\b(?:(?:[A-Z][a-z]+){3,}|E[A-Z]{7,}|[A-Z]+(?:_[A-Z]+)+|[A-Z]+-?\d{4,})\b")


def for_failure(view: View, command: str, output: str) -> list[Record]:
    """The memories that share what is distinctive in a failed command's output, best first."""
    message = _message(output)
    # Tools repeat their arguments, and a memory on how to run the command does not explain why it failed.
    command = command[:_COMMAND]
    passed_over = _STOCK.union(_words(command))
    telling = re.sub(r"(?a)\w+", lambda word: "" if word[0].lower() in passed_over else word[0], message)
    runs, names = _runs(message) - _runs(command), set(_LONG_NAME.findall(telling))
    found = candidates(view, Query(telling, None, is_prompt=True), None)
    by_chance = chance(found)
    folded = fold(telling).lower()
    scores = {}
    for one in found:
        score = one.words.score - by_chance
        said = f"{one.text}\n{one.record.needed_for.lower()}"
        if not runs.isdisjoint(_runs(said)) or one.need_in(folded):
            score += _QUOTE
        if any(name.lower() in said for name in names):
            score += _NAME
        if one.record.kind == "bug":
            score += _PITFALL
        if score >= _ENOUGH:
            scores[one.record] = score
    return sorted(scores, key=scores.__getitem__, reverse=True)[:MOST]


def _message(output: str) -> str:
    """The lines that report an error, and the end, where most tools sum up."""
    output = _COLOUR.sub("", output)
    text = "\n".join(error_lines(output, following=1))[:_ERRORS] + "\n" + output[-_ENDING:]
    return _PACKAGES.sub("", _FOLDERS.sub("", _ADDRESS.sub(r"\1", text)))


def _words(text: str) -> list[str]:
    """An identifier is one word here, and so is each CJK character."""
    return re.findall(r"[a-z0-9_]+|\w", fold(text).lower())


def _runs(text: str) -> set[tuple[str, ...]]:
    """Each few words in a row that could tell one message from another."""
    words = _words(text)
    runs = set()
    for start, word in enumerate(words):
        size = _CJK_RUN if is_cjk(word[0]) else _RUN
        run = tuple(words[start : start + size])
        plain = {one for one in run if one not in STOP_WORDS and one != "not" and not one.isdigit()}
        if len(run) == size and len(plain) > 1 and plain - _STOCK:
            runs.add(run)
    return runs
