"""Whether a file still has the words of a memory that was imported from it, whatever has become of their layout."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from mematrix.language.headings import reverses
from mematrix.language.protocol import WHY
from mematrix.model.record import Record
from mematrix.store.markdown.markers import without_block

_COMMENT = re.compile(r"(?s)<!--(?:(?!<!--).)*?-->")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_MARKER = re.compile(r"^\s*(?:(?:[-*+•]|\d{1,9}[.)]|#{1,6}|//)\s+|[（(]?\d{1,3}(?:[、．）]|\.(?=[^\x00-\x7f])))+")
_STYLE = re.compile(r"\s|\*\*|`|-{3,}|[.。:：,，;；]+(?=\s|$|\*\*)|[。，；：]")
# What may stand between a title that an import put first, and the words of the file.
_AFTER_TITLE = re.compile(r"[:：.。?？!！]\s+| — ")
_MOST_TITLES = 6


def plain(line: str) -> str:
    """A line without its bullet, spaces, emphasis and sentence punctuation."""
    return _STYLE.sub("", _MARKER.sub("", line)).casefold()


def _forms(record: Record) -> Iterator[str]:
    """The ways in which its file may have had it: with its reason and then without, and less any title."""
    text, reason = record.text, record.reason
    for start in (0, *[found.end() for found in _AFTER_TITLE.finditer(text.partition("\n")[0] + "\n")][:_MOST_TITLES]):
        yield from (f"{text[start:]}{WHY}{reason}", f"{text[start:]}\nWhy: {reason}", text[start:])


class SourceText:
    def __init__(self, text: str, *, is_json: bool) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        outside = without_block(text)
        lines = _strings(text) if is_json else list(enumerate(_COMMENT.sub(_blanked, outside).split("\n"), 1))
        lines = [(number, line) for number, line in lines if plain(line)]
        own = [line for _, line in lines if not re.fullmatch(r"@\S+\.md", line.strip())]
        # Its words have been moved elsewhere, if all that is left is our block or a pointer to another file.
        self.is_vacated = not own and (outside != text or bool(lines))
        # All lines are run together, so that wrapping them anew changes nothing. These say where each one was.
        self._starts: dict[int, tuple[int, int, str]] = {}  # its number, its indentation, a reversing heading above it
        self._ends: dict[int, int] = {}  # the indentation of the next line
        pieces, position = [], 0
        for (number, line), heading in zip(lines, _reversing_headings([line for _, line in lines]), strict=True):
            indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            self._starts[position], self._ends[position] = (number, indent, heading), indent
            pieces.append(plain(line))
            position += len(pieces[-1])
        self._ends[position] = 0
        self._text = "".join(pieces)
        self._by_opening: dict[str, list[int]] = {}
        for start in self._starts:
            for length in (1, 12):
                self._by_opening.setdefault(self._text[start : start + length], []).append(start)

    def find(self, record: Record, form: int | None = None) -> tuple[int, int] | None:
        """Which form of the memory the file has, and on which line. With `form`, no other one counts."""
        context = plain(record.section + record.text)
        for number, words in enumerate(_forms(record)):
            if form in (None, number) and (line := self._line_of(words, context)):
                return number, line
        return None

    def _line_of(self, words: str, context: str) -> int:
        """Only whole lines count, with all that is indented under them: "use tabs" is also in "never use tabs"."""
        wanted = "".join(map(plain, _COMMENT.sub("", words).split("\n")))
        for start in self._by_opening.get(wanted[:12] if len(wanted) >= 12 else wanted[:1], ()):
            line, indent, heading = self._starts[start]
            next_indent = self._ends.get(start + len(wanted))
            is_whole = next_indent is not None and next_indent <= indent + 1
            if is_whole and heading in context and self._text.startswith(wanted, start):
                return line
        return 0


def _blanked(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _strings(text: str) -> list[tuple[int, str]]:
    """The lines of a JSON file's strings, each with the line of the file that it is on."""
    found: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        for quoted in _JSON_STRING.findall(line):
            with suppress(ValueError):
                found += ((number, one) for one in json.loads(quoted, strict=False).split("\n"))
    return found


def _reversing_headings(lines: list[str]) -> Iterator[str]:
    """For each line, the heading above it that reverses it, or ""."""
    level, heading = 0, ""
    for line in lines:
        if found := re.match(r"(#{1,6}) (.*)", line):
            if len(found[1]) <= level:
                level, heading = 0, ""
            if not heading and reverses(found[2]):
                level, heading = len(found[1]), plain(found[2])
        yield heading
