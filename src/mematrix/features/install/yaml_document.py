"""YAML settings, with the methods of `JsonText`. ruamel.yaml keeps their comments, but may change their layout."""

import io
import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from mematrix.features.install.jsonc import Keys, value_at
from mematrix.features.install.pending import unreadable, unsafe_to_edit
from mematrix.features.install.rewriting import like_original, plain


class YamlDocument:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self._path = text, path
        self._yaml = _styled_like(plain(text))
        try:
            self.value = _load(text)
            self._tree = self._yaml.load(plain(text)) or {}
        except (YAMLError, ValueError, RecursionError) as error:
            cause = f"not valid YAML ({getattr(error, 'problem', error)})."
            if mark := getattr(error, "problem_mark", None):
                raise unreadable(path, cause, mark.line + 1) from None
            raise unreadable(path, cause) from None

    def get(self, keys: Keys) -> Any:
        return value_at(self.value, keys)

    def source(self, keys: Keys) -> str:
        """A value that exists, as text that `set_source` takes."""
        if (value := self.get(keys)) is None:
            return ""
        return json.dumps(value, default=str)

    def set_source(self, keys: Keys, source: str) -> None:
        self.put(keys, YAML(typ="safe").load(source))

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making any parents that are missing. An index appends to its list."""
        parent, key = value_at(self._tree, keys[:-1]), keys[-1]
        if parent in ([], {}) and len(keys) > 1:
            parent.fa.set_flow_style()  # It was written in brackets, which ruamel.yaml forgets of an empty one.
        if parent is None:
            self.put(keys[:-1], [value] if isinstance(key, int) else {key: value})
        elif isinstance(key, int):
            parent.append(value)
            self._write(keys[0])
        elif self.get(keys) != value:
            parent[key] = value
            self._write(keys[0])

    def remove(self, keys: Keys) -> None:
        parent = value_at(self._tree, keys[:-1])
        del parent[keys[-1]]
        if not parent and len(keys) > 1 and not parent.fa.flow_style():
            # ruamel.yaml writes an emptied block that has a comment as invalid YAML, so its key is left with no value.
            value_at(self._tree, keys[:-2])[keys[-2]] = None
        self._write(keys[0])

    def _write(self, changed: str | int) -> None:
        output = io.StringIO()
        if self._tree:
            self._yaml.dump(self._tree, output)
        text = like_original(self.text, output.getvalue())
        try:
            value = _load(text)
        except YAMLError:
            raise unsafe_to_edit(self._path, str(changed)) from None
        # With an anchor, two settings are one object, and an edit of one would change the other.
        if value | {changed: None} != self.value | {changed: None}:
            raise unsafe_to_edit(self._path, str(changed))
        self.text, self.value = text, value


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


def _load(text: str) -> Any:
    value = YAML(typ="safe", pure=True).load(plain(text))
    if value is None:
        return {}
    return value
