"""Changing items in one Markdown file. Every byte that is not part of them stays as it is."""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from mematrix.core.limits import FILE_BYTES, FILE_LINES, spell_size
from mematrix.core.record import Record
from mematrix.errors import StorageError
from mematrix.store import files
from mematrix.store.blocks import count_lines
from mematrix.store.editing import Editing
from mematrix.store.encoding import Decoded, decode
from mematrix.store.git import enclosing
from mematrix.store.index import Index
from mematrix.store.layout import title_of
from mematrix.store.markdown import Document, parse, render

_RETRIES = 4


def identity(record: Record) -> Record:
    """A record less what depends on where and when it was read."""
    return replace(record, line=0, end=0, at=None)


class MarkdownFile:
    """Hold the store's lock."""

    def __init__(self, index: Index, name: str, now: datetime) -> None:
        self.index, self.name, self.now = index, name, now
        self.path = index.store.path(name)
        self.place = index.store.place_of(name)

    def check(self) -> None:
        if not self.index.store.allows(self.path):
            raise self.index.store.outside_error(self.path)
        files.check_writable(self.path)

    def parse(self, decoded: Decoded) -> Document:
        return parse(decoded.readable, self.path, self.place, self.now)

    def _on_real_lines(self, record: Record, old: Record | None = None) -> bool:
        # Git's union merge goes line by line, and fuses two items that have lines in common. So wherever git may
        # merge the file an item gets one line. Someone's own layout is kept while we only sign or refresh it, because
        # then a merge can lose nothing that was said.
        if "\n" not in record.text:
            return False
        if old and old.end > old.line and not record.reason and _said(record) == _said(old):
            return True
        return not enclosing(os.path.realpath(self.path))

    def append(self, records: Sequence[Record]) -> None:
        items, section = [], ""
        for record in records:
            # Imported memories stay under their headings.
            if record.section not in ("", section) and not record.event:
                items.append(f"\n## {' '.join(record.section.replace('<!--', '&lt;!--').split())}\n\n")
            section = record.section or section
            items.append(render(record, several_lines=self._on_real_lines(record)))
        _retrying(lambda: self._append("".join(items)))

    def _append(self, items: str) -> None:
        known = self.index.rows("SELECT stamp, crc, newline, lines FROM files WHERE name = ?", (self.name,))
        stamp, crc, newline, lines = known[0] if known else (0, 0, "", 0)
        try:
            status = os.stat(self.path)
            if newline and status.st_size > files.LARGE_FILE and files.stamp(status) == stamp:
                return self._append_unread(items.replace("\n", newline).encode(), status, lines)
            data, status = files.read(self.path)
        except FileNotFoundError:
            data = (title_of(self.name[:-3]) + items.lstrip("\n")).encode()
            self._check_size(len(data), data.count(b"\n"))
            files.replace(self.path, data, is_new=True)
            return self.index.reread(self.name)
        except OSError as error:
            raise files.write_error(self.path, error) from None
        decoded = decode(data)
        is_known = newline and zlib.crc32(data) == crc
        lead = "" if is_known else self.parse(decoded).lead
        if lead.endswith("\n\n") or decoded.text.endswith(("\n\n", "\n\r\n")):
            items = items.lstrip("\n")
        files.replace(self.path, self.encode(decoded, data, decoded.text + decoded.fit(lead + items)), was=status)
        return self.index.reread(self.name)

    def _append_unread(self, addition: bytes, status: os.stat_result, lines: int) -> None:
        self._check_size(status.st_size + len(addition), lines + count_lines(addition.decode()))
        files.append(self.path, addition, status)
        after = os.stat(self.path)
        is_ours_alone = after.st_size == status.st_size + len(addition)
        self.index.reread(self.name, (addition, files.stamp(after)) if is_ours_alone else None)

    def rewrite(self, changes: Mapping[Record, Record | None]) -> None:
        """Swap each record, given by its `identity`, for another or for nothing."""
        _retrying(lambda: self._rewrite(changes))
        self.index.reread(self.name)

    def _rewrite(self, changes: Mapping[Record, Record | None]) -> None:
        try:
            data, status = files.read(self.path)
        except FileNotFoundError:
            raise files.ChangedError(self.path) from None
        editing = Editing(decode(data), self.path, self.place, self.now)
        ids = {old.id for old in changes}
        waiting = {old: new for old, new in changes.items() if new}
        by_line = {
            record.line: waiting.pop(old, None)
            for record in editing.document.records
            if record.id in ids and (old := identity(record)) in changes
        }
        if waiting:
            raise files.ChangedError(self.path)
        text = editing.spliced(by_line, self._on_real_lines)
        files.replace(self.path, self.encode(editing.decoded, data, text), was=status)

    def encode(self, decoded: Decoded, original: bytes, text: str) -> bytes:
        """`text` in the encoding of the `original`, unless it would not read back."""
        try:
            data = decoded.encode(text)
            is_faithful = decoded.encode(decoded.text) == original and decode(data).text == text
        except UnicodeEncodeError:
            is_faithful = False
        if not is_faithful:
            raise StorageError(
                f"{self.path} seems to be in {decoded.encoding.upper()}, and could not be changed without risk to "
                "its text, so it was left as is.",
                remedy="Save it as UTF-8 and try again.",
            )
        self._check_size(len(data), count_lines(text))
        return data

    def _check_size(self, size: int, lines: int) -> None:
        if size > FILE_BYTES or lines > FILE_LINES:
            limit = spell_size(FILE_BYTES) if size > FILE_BYTES else f"{FILE_LINES:,} lines"
            raise StorageError(
                f"{self.path} would pass the limit of {limit} for a file, so it was left as is.",
                remedy="Choose another topic with --to, or split the file.",
            )


def _retrying(write: Callable[[], None]) -> None:
    for _ in range(_RETRIES):
        with suppress(files.ChangedError):  # an editor saved the file at this very moment
            return write()
    return write()


def _said(record: Record) -> tuple[object, ...]:
    return record.text, record.reason, record.kind, record.key, record.tags, record.expires
