"""Changing items in one Markdown file. Every byte that is not part of them stays as it is."""

import os
import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from mematrix.core.limits import FILE_BYTES, spell_size
from mematrix.core.record import Record
from mematrix.errors import StorageError
from mematrix.store import files
from mematrix.store.blocks import iter_lines
from mematrix.store.encoding import Decoded, decode
from mematrix.store.git import enclosing
from mematrix.store.index import Index
from mematrix.store.layout import title_of
from mematrix.store.markdown import parse, render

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

    def _item(self, record: Record, old: Record | None = None) -> str:
        # Git's union merge goes line by line, and fuses two items that have lines in common. So wherever git may
        # merge the file an item gets one line, unless it is someone's own layout and its words are unchanged.
        keeps_layout = old is not None and old.end > old.line and old.text == record.text
        several = "\n" in record.text and (keeps_layout or not enclosing(os.path.realpath(self.index.store.folder)))
        return render(record, several_lines=several)

    def append(self, records: Sequence[Record]) -> None:
        items, section = [], ""
        for record in records:
            # Imported memories stay under their headings.
            if record.section not in ("", section) and not record.event:
                items.append(f"\n## {' '.join(record.section.replace('<!--', '&lt;!--').split())}\n\n")
            section = record.section or section
            items.append(self._item(record))
        for _ in range(_RETRIES):
            with suppress(files.ChangedError):  # an editor saved the file at this very moment
                return self._append("".join(items))
        return self._append("".join(items))

    def _append(self, items: str) -> None:
        known = self.index.rows("SELECT stamp, crc, newline FROM files WHERE name = ?", (self.name,))
        stamp, crc, newline = known[0] if known else (0, 0, "")
        try:
            status = os.stat(self.path)
            if newline and status.st_size > files.LARGE_FILE and files.stamp(status) == stamp:
                return self._append_unread(items.replace("\n", newline).encode(), status)
            data, status = files.read(self.path)
        except FileNotFoundError:
            data = (title_of(self.name[:-3]) + items.lstrip("\n")).encode()
            self._check_size(len(data))
            files.replace(self.path, data, is_new=True)
            return self.index.reread(self.name)
        except OSError as error:
            raise files.write_error(self.path, error) from None
        decoded = decode(data)
        is_known = newline and zlib.crc32(data) == crc
        lead = "" if is_known else parse(decoded.readable, self.path, self.place, self.now).lead
        if lead.endswith("\n\n") or decoded.text.endswith(("\n\n", "\n\r\n")):
            items = items.lstrip("\n")
        files.replace(self.path, self._encode(decoded, data, decoded.text + _fit(lead + items, decoded)), was=status)
        return self.index.reread(self.name)

    def _append_unread(self, addition: bytes, status: os.stat_result) -> None:
        self._check_size(status.st_size + len(addition))
        files.append(self.path, addition, status)
        after = os.stat(self.path)
        is_ours_alone = after.st_size == status.st_size + len(addition)
        self.index.reread(self.name, (addition, files.stamp(after)) if is_ours_alone else None)

    def rewrite(self, changes: Mapping[Record, Record | None]) -> None:
        """Swap each record, given by its `identity`, for another or for nothing."""
        try:
            data, status = files.read(self.path)
        except FileNotFoundError:
            raise files.ChangedError(self.path) from None
        decoded = decode(data)
        lines = list(iter_lines(decoded.text))
        waiting = {old: new for old, new in changes.items() if new}
        for record in parse(decoded.readable, self.path, self.place, self.now).records:
            if (old := identity(record)) not in changes:
                continue
            before = "".join(lines[record.line - 1 : record.end])
            item = ""
            if new := waiting.pop(old, None):
                item = self._swapped(before, record, new, decoded)
            lines[record.line - 1 : record.end] = [item, *[""] * (record.end - record.line)]
        if waiting:
            raise files.ChangedError(self.path)
        files.replace(self.path, self._encode(decoded, data, "".join(lines)), was=status)
        self.index.reread(self.name)

    def _swapped(self, before: str, old: Record, new: Record, decoded: Decoded) -> str:
        if re.search("[\udc80-\udcff]", before):
            raise StorageError(
                f"{self.path}:{old.line}: this memory holds a byte that is not valid UTF-8, so it was left as is.",
                remedy="Mend the line in an editor first.",
            )
        item = self._item(new, old)
        marker = re.match(r"[ \t]*(?:[-*+]|\d{1,9}[.)]) ", before)
        if marker and item.count("\n") == 1:
            item = marker[0] + item[2:]
        return _fit(item, decoded)

    def _encode(self, decoded: Decoded, original: bytes, text: str) -> bytes:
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
        self._check_size(len(data))
        return data

    def _check_size(self, size: int) -> None:
        if size > FILE_BYTES:
            raise StorageError(
                f"{self.path} would pass the limit of {spell_size(FILE_BYTES)} for a file, so it was left as is.",
                remedy="Choose another topic with --to, or split the file.",
            )


def _fit(items: str, decoded: Decoded) -> str:
    """Items in the file's line ends, with a character reference for whatever its code page lacks."""
    page = "gbk" if decoded.encoding == "gb18030" else decoded.encoding
    return items.replace("\n", decoded.newline).encode(page, "xmlcharrefreplace").decode(page)
