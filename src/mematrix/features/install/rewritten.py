"""TOML and YAML settings, with the methods of `JsonText`. A library writes the whole file again after each edit.

The libraries keep comments but may change the layout, and what else they lose is put back here.
"""

import io
import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable

from mematrix.features.install.jsonc import Keys, value_at
from mematrix.features.install.pending import unreadable
from mematrix.i18n import tr

_MARK = "\ufeff"


class Rewritten(ABC):
    """`value` is the settings as plain values, and `_tree` is the library's own form of them, which is edited."""

    value: Any
    _tree: Any

    def __init__(self, text: str, path: Path) -> None:
        self.text, self._path = text, path

    def get(self, keys: Keys) -> Any:
        return value_at(self.value, keys)

    def source(self, keys: Keys) -> str:
        """A value, as text that `set_source` takes."""
        if (value := self.get(keys)) is None:
            return ""
        return json.dumps(value, default=str)

    def set_source(self, keys: Keys, source: str) -> None:
        self.put(keys, json.loads(source or "null"))

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making any parents that are missing. An index appends to its list."""
        parent, key = value_at(self._tree, keys[:-1]), keys[-1]
        if parent is None:
            self.put(keys[:-1], [value] if isinstance(key, int) else {key: value})
        elif self.get(keys) != value:
            self._set(parent, keys, value)
            self._write(keys[0])

    def _write(self, changed: str | int) -> None:
        text = _like_original(self.text, self._dump())
        if not self._reread(_plain(text), changed):
            raise unreadable(self._path, tr('"{key}" is laid out in a way that can\'t be edited safely.', key=changed))
        self.text = text

    @abstractmethod
    def remove(self, keys: Keys) -> None: ...

    @abstractmethod
    def _set(self, parent: Any, keys: Keys, value: Any) -> None: ...

    @abstractmethod
    def _dump(self) -> str: ...

    @abstractmethod
    def _reread(self, text: str, changed: str | int) -> bool:
        """Take the value from the new text, and say whether it is the one that the edit was meant to give."""


class TomlDocument(Rewritten):
    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text, path)
        try:
            self._tree = tomlkit.parse(_plain(text))
        except (TOMLKitError, RecursionError) as error:
            raise unreadable(path, tr("not valid {format} ({reason}).", format="TOML", reason=error)) from None
        self.value = self._tree.unwrap()

    def remove(self, keys: Keys) -> None:
        if self.get(keys) is None:
            return  # A table that only held other tables went with the last of them.
        parent = value_at(self._tree, keys[:-1])
        del parent[keys[-1]]
        if isinstance(parent, AoT) and not parent:
            del self._tree[keys[0]]  # or it would be written as `hooks = []`
        self._write(keys[0])

    def _set(self, parent: Any, keys: Keys, value: Any) -> None:
        value = _with_inline_tables(value, len(keys))
        if isinstance(keys[-1], int):
            parent.append(value)
        elif len(keys) == 2 and not isinstance(parent, InlineTable):
            # At the file's end, it can't come between another table and the comment above that.
            self._tree.append(keys[0], {keys[1]: value})
        else:
            parent[keys[-1]] = value

    def _dump(self) -> str:
        return str(self._tree.as_string())

    def _reread(self, text: str, changed: str | int) -> bool:
        self.value = tomlkit.parse(text).unwrap()
        # Among dotted keys, tomlkit may put a table's header above settings that are not the table's.
        # A table that has been emptied may not be written at all.
        return bool({changed: {}} | self.value == {changed: {}} | self._tree.unwrap())


def _with_inline_tables(value: Any, depth: int) -> Any:
    """An entry such as `[mcp_servers.mematrix]` has a header, and the tables inside it don't."""
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = tomlkit.inline_table() if depth > 2 else {}
    table.update({key: _with_inline_tables(inner, depth + 1) for key, inner in value.items()})
    return table


class YamlDocument(Rewritten):
    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text, path)
        self._yaml = _styled_like(_plain(text))
        try:
            self.value = _yaml_value(_plain(text))
            self._tree = self._yaml.load(_plain(text)) or {}
        except (YAMLError, ValueError, RecursionError) as error:
            cause = tr("not valid {format} ({reason}).", format="YAML", reason=getattr(error, "problem", error))
            mark = getattr(error, "problem_mark", None)
            raise unreadable(path, cause, mark.line + 1 if mark else 0) from None

    def remove(self, keys: Keys) -> None:
        parent = value_at(self._tree, keys[:-1])
        del parent[keys[-1]]
        if not parent and len(keys) > 1 and not parent.fa.flow_style():
            # ruamel.yaml writes an emptied block that has a comment as invalid YAML, so its key is left with no value.
            value_at(self._tree, keys[:-2])[keys[-2]] = None
        self._write(keys[0])

    def _set(self, parent: Any, keys: Keys, value: Any) -> None:
        if not parent and len(keys) > 1:
            parent.fa.set_flow_style()  # It was written in brackets, which ruamel.yaml forgets of an empty one.
        if isinstance(keys[-1], int):
            parent.append(value)
        else:
            parent[keys[-1]] = value

    def _dump(self) -> str:
        output = io.StringIO()
        if self._tree:
            self._yaml.dump(self._tree, output)
        return output.getvalue()

    def _reread(self, text: str, changed: str | int) -> bool:
        try:
            before, self.value = self.value, _yaml_value(text)
        except YAMLError:
            return False
        # With an anchor, two settings are one object, and an edit of one would change the other.
        return bool(self.value | {changed: None} == before | {changed: None})


def _styled_like(text: str) -> YAML:
    """A reader and writer that indents as this text does. ruamel.yaml's own guess doubles some indents."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 10_000
    if first_inner_key := re.search(r"(?m)^\w.*:.*\n( +)\w", text):
        yaml.indent(mapping=len(first_inner_key[1]))
    if first_item := re.search(r"(?m)^( *)\w.*:.*\n\1( *)- ", text):
        yaml.indent(sequence=len(first_item[2]) + 2, offset=len(first_item[2]))
    return yaml


def _yaml_value(text: str) -> Any:
    value = YAML(typ="safe", pure=True).load(text)
    return {} if value is None else value


def _plain(text: str) -> str:
    """The text with no byte order mark, and with plain line ends."""
    return text.removeprefix(_MARK).replace("\r\n", "\n")


def _like_original(original: str, rewritten: str) -> str:
    """`rewritten`, with the original's comment lines, byte order mark, line ends and white space at the end."""
    before = _plain(original)
    text = _with_lost_comments(before.split("\n"), rewritten.split("\n"))
    if before.strip():
        text = text.rstrip() + before[len(before.rstrip()) :]
    if "\r\n" in original:
        text = text.replace("\n", "\r\n")
    if original.startswith(_MARK):
        return _MARK + text
    return text


def _with_lost_comments(before: list[str], after: list[str]) -> str:
    """Both libraries take a comment to belong to the entry above it, and delete it with that entry."""
    lost = Counter(line.strip() for line in before if line.lstrip().startswith("#")) - Counter(map(str.strip, after))
    lines: list[str] = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if change != "equal":
            lines += (line.strip() for line in before[old_start:old_end] if line.strip() in lost)
        lines += after[new_start:new_end]
    return "\n".join(lines)
