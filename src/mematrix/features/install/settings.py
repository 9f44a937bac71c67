"""An agent's settings file, in JSON, TOML or YAML, from which an entry can be taken out without a trace."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mematrix.features.install.jsonc import JsonText, Keys
from mematrix.features.install.pending import PendingFiles, unreadable
from mematrix.features.install.rewritten import Rewritten, TomlDocument, YamlDocument
from mematrix.i18n import tr


class Settings:
    """The file as it now stands among the pending ones. `blank` is what a new one holds, and so counts as empty."""

    def __init__(self, pending: PendingFiles, path: Path, blank: Mapping[str, Any], *, trailing_commas: bool) -> None:
        self._pending, self._path, self._blank = pending, path, blank
        self._document = self._parse(pending.read(path) or "", trailing_commas)
        if not isinstance(self._document.value, dict):
            raise unreadable(path, tr("the top level is not an object."))

    def _parse(self, text: str, trailing_commas: bool) -> JsonText | Rewritten:
        if self._path.suffix == ".yaml":
            return YamlDocument(text, self._path)
        if self._path.suffix == ".toml":
            return TomlDocument(text, self._path)
        if not text.strip("\ufeff \t\r\n"):
            text = json.dumps(self._blank, indent=2) + "\n"
        try:
            return JsonText(text, trailing_commas=trailing_commas)
        except ValueError as error:
            cause = tr("not valid {format} ({reason}).", format="JSON", reason=getattr(error, "msg", error))
            raise unreadable(self._path, cause, getattr(error, "lineno", 0)) from None

    def get(self, keys: Keys) -> Any:
        return self._document.get(keys)

    def table(self, keys: Keys) -> dict[str, Any]:
        """The object at these keys, which must lead through objects. One that is missing counts as empty."""
        for depth in range(1, len(keys) + 1):
            if not isinstance(self.get(keys[:depth]), dict | None):
                raise unreadable(self._path, tr('"{key}" is not a table or an object.', key=_label(keys[:depth])))
        return self.get(keys) or {}

    def items(self, keys: tuple[str, ...]) -> list[Any]:
        """As `table`, for a list."""
        items = self.table(keys[:-1]).get(keys[-1])
        if not isinstance(items, list | None):
            raise unreadable(self._path, tr('"{key}" is not a list.', key=_label(keys)))
        return items or []

    def put(self, keys: Keys, value: Any) -> None:
        """Set an entry, and record which empty file or objects it went into, so that removal can restore them."""
        document, text = self._document, self._pending.read(self._path)
        if text is not None and document.value in ({}, self._blank):
            self._pending.note_empty(self._path, "", text)
            for key, setting in self._blank.items():
                document.put((key,), setting)
        for depth in range(1, len(keys)):
            parent = document.get(keys[: depth - 1])
            if isinstance(parent, dict) and keys[depth - 1] in parent and not document.get(keys[:depth]):
                self._pending.note_empty(self._path, _label(keys[:depth]), document.source(keys[:depth]))
        document.put(keys, value)
        self._pending.write(self._path, document.text)

    def remove(self, keys: Keys) -> None:
        """Take out an entry, with the containers and the file that were made only to hold it."""
        document = self._document
        document.remove(keys)
        while (keys := keys[:-1]) and _squeezed(document.source(keys)) in ("{}", "[]", ""):
            if (original := self._pending.original(self._path, _label(keys))) is not None:
                document.set_source(keys, original)
                break
            document.remove(keys)
        is_blank = _squeezed(document.text) in ("{}", "", _squeezed(json.dumps(self._blank)))
        original = self._pending.original(self._path, "")
        if is_blank and (original is not None or not self._path.is_symlink()):
            self._pending.write(self._path, original)  # None deletes a file that we made
        else:
            self._pending.write(self._path, document.text)


def _label(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _squeezed(text: str) -> str:
    return "".join(text.lstrip("\ufeff").split())
