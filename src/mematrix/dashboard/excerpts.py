"""A memory's words in pieces for the page: code apart from prose, matches or changes marked, and a long text cut."""

import re
from bisect import bisect_left

from rapidfuzz.distance import Levenshtein

from mematrix.features.overview.matches import Matcher, Stretch
from mematrix.language.text import escape_invisible

Run = tuple[str, bool]  # some text, and whether it is marked

_CODE = re.compile(r"(?s)```[^\n`]*\n(.*?)\n? *```|`([^`\n]+)`")
_SORTS = ("plain", "block", "code")
# A row shows five lines, which on a phone hold little more than this. A Chinese character counts as two.
_IN_SIGHT = 150
_LINE = 40  # what a line break counts as
_OPENING = 40  # characters kept from the start of a text that is cut to show a match
_LEAD_IN = 20  # characters kept before that match
_CLUSTER = 80  # matches within this many characters count as one cluster
_TOKEN = re.compile(r"(?s)[^\W\u2e80-\U0010ffff]+|.")  # a word, or one character of Chinese or of anything else
_AROUND = 24  # tokens kept on each side of a difference


def spans(text: str, most: int | None = None, matcher: Matcher | None = None) -> list[tuple[str, list[Run]]]:
    """Text as pieces that are each plain, code or a block. Other Markdown stays as it was typed."""
    pieces = [piece or "" for piece in _CODE.split(escape_invisible(text))]
    whole = "".join(pieces)
    marks = matcher.find(whole) if matcher else []
    kept = _kept(whole, marks, most or len(whole))
    found: list[tuple[str, list[Run]]] = []
    for first, last in kept:
        end = 0
        for number, piece in enumerate(pieces):
            start, end = end, end + len(piece)
            if max(start, first) < min(end, last):
                found.append((_SORTS[number % 3], _runs(whole, max(start, first), min(end, last), marks)))
        if last < len(whole):
            found.append(("plain", [("…" if (first, last) == kept[-1] else " … ", False)]))
    return found


def differences(text: str, other: str) -> list[Run]:
    """A text with what the other lacks marked. Long stretches that both have are cut short."""
    tokens, others = (_TOKEN.findall(escape_invisible(one)) for one in (text, other))
    runs = []
    for step in Levenshtein.opcodes(tokens, others):
        run, differs = tokens[step.src_start : step.src_end], step.tag != "equal"
        if not differs and len(run) > 3 * _AROUND:
            run = [*run[:_AROUND], " … ", *run[-_AROUND:]]
        runs.append(("".join(run), differs and bool(run)))
    return runs


def _kept(text: str, marks: list[Stretch], most: int) -> list[Stretch]:
    """The text's start. If the best matches would be out of sight there, its first words and then the matches."""
    at = _densest(text, marks)
    before = text[:at]
    if at + sum(char > "\u2e80" for char in before) + _LINE * before.count("\n") <= _IN_SIGHT:
        return [(0, min(most, len(text)))]
    opening = before[:_OPENING].partition("\n")[0]
    if len(opening) == _OPENING and " " in opening[_OPENING // 2 :]:
        opening = opening.rpartition(" ")[0]
    lead_in = before[max(at - _LEAD_IN, len(opening)) :].rpartition("\n")[2]
    if len(lead_in) == _LEAD_IN and " " in lead_in:
        lead_in = lead_in.partition(" ")[2]
    start = at - len(lead_in)
    return [(0, len(opening)), (start, min(start + most - len(opening), len(text)))]


def _densest(text: str, marks: list[Stretch]) -> int:
    """Where the first cluster with the most different matches begins."""

    def variety(number: int) -> int:
        cluster = marks[number : bisect_left(marks, (marks[number][0] + _CLUSTER, 0))]
        return len({text[start:end].lower() for start, end in cluster})

    if not marks:
        return 0
    return marks[max(range(len(marks)), key=variety)][0]


def _runs(text: str, first: int, last: int, marks: list[Stretch]) -> list[Run]:
    runs, at = [], first
    for start, end in marks:
        if (start := max(start, first)) < (end := min(end, last)):
            runs += [(text[at:start], False), (text[start:end], True)]
            at = end
    return [*runs, (text[at:last], False)]
