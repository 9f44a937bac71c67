"""Edits JSON, with or without comments, by splicing its text: every byte outside the edit stays as it was.

Removing what was just added gives back the same text, except for the white space inside an empty container.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from mematrix.i18n import tr

Keys = tuple[str | int, ...]

_GAP = re.compile(r"(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_SPACE = " \t\r\n"
_CLOSERS = {"{": "}", "[": "]"}
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class _Member:
    """One entry of an object or array. `start` is at its key, and `at` and `end` enclose its value."""

    key: str | int
    value: Any
    start: int
    at: int
    end: int
    comma: int | None


def value_at(value: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


class JsonText:
    """A JSON text. Raises `json.JSONDecodeError` if it is not one."""

    def __init__(self, text: str, *, trailing_commas: bool = False) -> None:
        self._trailing_commas = trailing_commas
        self._load(text)

    def get(self, keys: Keys) -> Any:
        """The value at these keys, or None."""
        return value_at(self.value, keys)

    def source(self, keys: Keys) -> str:
        """The text of a value that exists."""
        member = self._find(keys)
        return self.text[member.at : member.end]

    def set_source(self, keys: Keys, source: str) -> None:
        member = self._find(keys)
        self._splice((member.at, member.end, source))

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making any parents that are missing. An index past an array's end appends."""
        parent, key = self.get(keys[:-1]), keys[-1]
        if parent is None:
            self.put(keys[:-1], [value] if isinstance(key, int) else {key: value})
        elif key not in [member.key for member in self._members(self._find(keys[:-1]).at)[0]]:
            self._insert(self._find(keys[:-1]), key, value)
        elif parent[key] != value:
            self.set_source(keys, self._render(value, self._indent_at(self._find(keys).start)))

    def remove(self, keys: Keys) -> None:
        """Take out a member that exists, and keep the comments around it."""
        parent, member = self._find(keys[:-1]), self._find(keys)
        members, _ = self._members(parent.at)
        opening = max([parent.at, *(other.comma or 0 for other in members if other.end < member.start)]) + 1
        gap = self.text[opening : member.start].rstrip(_SPACE)
        rest_of_line = self.text[member.end :].partition("\n")[0].strip(_SPACE + ",")
        # The line break before the member goes with it, unless that would make what follows part of a comment.
        start = member.start if rest_of_line and _GAP.fullmatch(gap + "x") else opening + len(gap)
        edits = [(start, member.end, "")]
        comma = member.comma
        if comma is None and len(members) > 1:
            comma = members[-2].comma  # the last member takes the comma before it
        if comma is not None:
            edits.append((comma, comma + 1, ""))
        self._splice(*edits)

    def _insert(self, parent: _Member, key: str | int, value: Any) -> None:
        members, end = self._members(parent.at)
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        if members and "\n" not in self.text[parent.at : members[-1].start]:
            last, entry = members[-1], label + json.dumps(value, ensure_ascii=False)
            if last.comma is None:
                self._splice((last.end, last.end, f", {entry}"))
            else:
                self._splice((last.comma + 1, last.comma + 1, f" {entry},"))
            return
        outer = self._indent_at(parent.start)
        indent = self._indent_at(members[-1].start) if members else outer + self._step
        entry = self._newline + indent + label + self._render(value, indent)
        tail = len(self.text[: end - 1].rstrip(_SPACE))
        if tail == parent.at + 1:
            self._splice((tail, end - 1, entry + self._newline + outer))
        elif not members:
            self._splice((tail, tail, entry))
        elif members[-1].comma is not None:
            self._splice((tail, tail, entry + ","))
        else:
            self._splice((members[-1].end, tail, "," + self.text[members[-1].end : tail] + entry))

    def _render(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self._newline + indent)

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._step = "  "
        if found := _INDENT.search(text):
            self._step = found.group()
        start = self._skip(0)
        try:
            self.value, end = self._value(start)
        except RecursionError:
            raise json.JSONDecodeError(tr("Nested too deeply"), text, start) from None
        if self._skip(end) != len(text):
            raise json.JSONDecodeError(tr("Extra data"), text, self._skip(end))
        self._root = _Member("", self.value, start, start, end, None)

    def _find(self, keys: Keys) -> _Member:
        member = self._root
        for key in keys:
            # Of two members with one key, JSON readers take the last.
            member = {child.key: child for child in self._members(member.at)[0]}[key]
        return member

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        assert gap, "the pattern also matches no text at all"
        return gap.end()

    def _value(self, at: int) -> tuple[Any, int]:
        try:
            # The standard parser is far quicker, and Claude Code's file runs to megabytes.
            return _decode(self.text, at)
        except json.JSONDecodeError:
            if not self.text.startswith(("{", "["), at):
                raise
        members, end = self._members(at)
        if self.text[at] == "{":
            return {member.key: member.value for member in members}, end
        return [member.value for member in members], end

    def _members(self, at: int) -> tuple[list[_Member], int]:
        """The members of the container that opens here, and where it ends."""
        text, members = self.text, list[_Member]()
        close = _CLOSERS[text[at]]
        start = self._skip(at + 1)
        while not text.startswith(close, start):
            if members and members[-1].comma is None:
                raise json.JSONDecodeError(tr("Expecting ',' or '{bracket}'", bracket=close), text, start)
            key, at_value = self._key(start) if close == "}" else (len(members), start)
            value, end = self._value(at_value)
            after = self._skip(end)
            if text.startswith(",", after):
                members.append(_Member(key, value, start, at_value, end, comma=after))
                start = self._skip(after + 1)
            else:
                members.append(_Member(key, value, start, at_value, end, comma=None))
                start = after
        if members and members[-1].comma is not None and not self._trailing_commas:
            raise json.JSONDecodeError(tr("Trailing comma"), text, members[-1].comma)
        return members, start + 1

    def _key(self, start: int) -> tuple[str | int, int]:
        if not self.text.startswith('"', start):
            raise json.JSONDecodeError(tr("Expecting a name in double quotes"), self.text, start)
        key, end = _decode(self.text, start)
        colon = self._skip(end)
        if not self.text.startswith(":", colon):
            raise json.JSONDecodeError(tr("Expecting ':'"), self.text, colon)
        return key, self._skip(colon + 1)
