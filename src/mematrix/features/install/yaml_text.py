"""Edits YAML by splicing its text, with the same methods as `JsonText`.

PyYAML says where each value is, and every edit is checked by parsing the result. Dumping the settings again would
lose the user's comments and layout.
"""

import copy
from pathlib import Path
from typing import Any

import yaml

from mematrix.features.install.jsonc import Keys, value_at
from mematrix.features.install.pending import unreadable


class YamlText:
    def __init__(self, text: str, path: Path) -> None:
        self._path = path
        self._newline = "\r\n" if "\r\n" in text else "\n"
        try:
            self._load(text)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = f"not valid YAML ({getattr(error, 'problem', None) or error})"
            raise unreadable(path, cause, mark.line + 1 if mark else 0) from None

    def get(self, keys: Keys) -> Any:
        return value_at(self.value, keys)

    def source(self, keys: Keys) -> str:
        """The text of a value that exists, from just after its key's colon."""
        _, at, end, _ = self._find(keys)
        return self.text[at:end]

    def set_source(self, keys: Keys, source: str) -> None:
        _, at, end, _ = self._find(keys)
        self._load(self.text[:at] + source + self.text[end:])

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making any parents that are missing. An index past a list's end appends."""
        parent, key = self.get(keys[:-1]), keys[-1]
        entry = [value] if isinstance(key, int) else {key: value}
        if not self._has(keys[:-1]):
            self.put(keys[:-1], entry)
        elif self.get(keys) != value:
            changed = [*(parent or ()), value] if isinstance(key, int) else {**(parent or {}), key: value}
            if self._has(keys):
                self._edit(keys[:-1], changed, *self._find(keys)[1:3], f" {_dump(value, flow=True)}")
            else:
                self._insert(keys[:-1], changed, entry)

    def remove(self, keys: Keys) -> None:
        """Take out a member that exists, with its lines."""
        changed = copy.copy(self.get(keys[:-1]))
        del changed[keys[-1]]
        start, _, end, _ = self._find(keys)
        start, end = self.text.rfind("\n", 0, start) + 1, self._line_end(end)
        # The line break before it goes too, or for a first line, the one after it.
        if start:
            start = len(self.text[: start - 1].removesuffix("\r"))
        else:
            end = self.text.find("\n", end) + 1 or end
        self._edit(keys[:-1], changed, start, end, "")

    def _insert(self, keys: Keys, changed: Any, entry: Any) -> None:
        """Add lines after the last member of a collection, or under a key that has no value."""
        start, _, end, node = self._find(keys)
        indent = self._column(start) + 2 if keys else 0
        if self.get(keys):
            indent = node.start_mark.column
        lines = self._newline.join(" " * indent + line for line in _dump(entry, flow=False).split("\n"))
        if self.value or keys:
            self._edit(keys, changed, at := self._line_end(end), at, self._newline + lines)
        else:
            is_ended = self.text[-1:] in ("", "\n")
            self._edit(
                keys, changed, at := len(self.text), at, lines + self._newline if is_ended else self._newline + lines
            )

    def _edit(self, keys: Keys, changed: Any, start: int, end: int, new: str) -> None:
        """Splice, so that the collection at `keys` becomes `changed`. One in brackets is written again instead."""
        wanted = changed
        for depth in range(len(keys), 0, -1):
            wanted = {**self.get(keys[: depth - 1]), keys[depth - 1]: wanted}
        for depth in range(len(keys) + 1):
            _, at, after, node = self._find(keys[:depth])
            if getattr(node, "flow_style", False) or (self.get(keys[:depth]) is None and after > at):
                start, end, new = node.start_mark.index, after, _dump(value_at(wanted, keys[:depth]), flow=True)
                break
        try:
            self._load(self.text[:start] + new + self.text[end:])
        except yaml.YAMLError:
            raise self._unsafe(keys) from None
        # A block that loses its last member reads as null.
        if _without_empties(self.value) != _without_empties(wanted):
            raise self._unsafe(keys)

    def _unsafe(self, keys: Keys) -> Exception:
        name = f'"{".".join(map(str, keys))}"' if keys else "the top level"
        return unreadable(self._path, f"{name} is laid out in a way that can't be edited safely")

    def _has(self, keys: Keys) -> bool:
        parent = self.get(keys[:-1])
        return not keys or keys[-1] in (range(len(parent)) if isinstance(parent, list) else parent or ())

    def _find(self, keys: Keys) -> tuple[int, int, int, Any]:
        """Where a member starts, where its value's text starts and ends, and the value's node."""
        node: Any = self._root
        start = at = 0
        for key in keys:
            if isinstance(key, int):
                node = node.value[key]
                start = at = node.start_mark.index
            elif pairs := [pair for pair in node.value if pair[0].value == key]:
                name, node = pairs[-1]
                start, at = name.start_mark.index, self.text.index(":", name.end_mark.index) + 1
            else:
                raise self._unsafe(keys)  # It is merged in from an anchor.
        return start, at, self._end(node) if node else 0, node

    def _end(self, node: Any) -> int:
        # The marks of a block reach over the comments and blank lines that follow it.
        for _ in range(100):  # An alias can lead back to its own parent.
            if isinstance(node, yaml.ScalarNode) or node.flow_style:
                break
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return len(self.text[: node.end_mark.index].rstrip())

    def _line_end(self, position: int) -> int:
        return position + len(self.text[position:].partition("\n")[0].removesuffix("\r"))

    def _column(self, position: int) -> int:
        return len(self.text[self.text.rfind("\n", 0, position) + 1 : position].lstrip("\ufeff"))

    def _load(self, text: str) -> None:
        self.text, self._root = text, yaml.compose(text, yaml.SafeLoader)
        value = yaml.safe_load(text)
        self.value: Any = {} if value is None else value


def _dump(value: Any, *, flow: bool) -> str:
    text = yaml.safe_dump(value, default_flow_style=flow, allow_unicode=True, sort_keys=False, width=10_000)
    return text.removesuffix("...\n").rstrip("\n")


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_empties(inner) for key, inner in value.items()} or None
    return None if value == [] else value
