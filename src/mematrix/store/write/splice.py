"""Changing items in one Markdown file. Every byte that is not part of them stays as it is."""

import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from mematrix.i18n import marked
from mematrix.language.headings import telling_titles
from mematrix.model.kinds import kind_named
from mematrix.model.limits import FILE_BYTES, FILE_LINES, KIB, spell_size
from mematrix.model.place import SHARED_STATE
from mematrix.model.record import ArchiveEvent, Record
from mematrix.store.disk import files
from mematrix.store.disk.encoding import Decoded, decode
from mematrix.store.disk.git import enclosing
from mematrix.store.disk.layout import title_of
from mematrix.store.index.index import Index
from mematrix.store.markdown.blocks import Scanner, count_lines, iter_lines, split_lines
from mematrix.store.markdown.document import Document, is_in_list, parse, render
from mematrix.store.markdown.editing import Editing
from mematrix.store.markdown.entries import find_comment
from mematrix.store.markdown.header import read_header

# Records to append, or records to swap, each given by its `identity`, for another or for nothing.
Step = list[Record] | dict[Record, Record | None]

_RETRIES = 4
# A topic of fewer signed lines has too few places to choose from, and reads best in the order of learning.
_FEWEST_SCATTERED = 5
# In characters. A line added inside a file has the whole file indexed again, which an append does not.
_MOST_SCATTERED = 64 * KIB


def identity(record: Record) -> Record:
    """What a record is recognised by after other lines of its file have changed."""
    if not record.signed:
        return Record(record.id, signed=False)  # its id is made from its words
    return replace(record, line=0, end=0, at=None)


def _identities(record: Record) -> Iterator[Record]:
    yield identity(record)
    if record.retouched:
        from mematrix.store.index import copies

        yield identity(replace(record, id=copies.own_id(record), signed=False))


class MarkdownFile:
    """One file of a store, to be changed. It is refused at once if it can't be. The caller holds the store's lock."""

    def __init__(self, index: Index, name: str, now: datetime) -> None:
        self.index, self.name, self.now = index, name, now
        self.path = index.store.path(name)
        self.place = index.store.place_of(name)
        if not index.store.allows(self.path):
            raise index.store.outside_error(self.path)
        files.check_writable(self.path)

    def read(self) -> tuple[Decoded, bytes, os.stat_result]:
        data, status = files.read(self.path)
        return decode(data, self.index.encoding_of(self.name, data)), data, status

    def write(self, text: str, decoded: Decoded, original: bytes, status: os.stat_result) -> None:
        """Swap in `text`, in the encoding of what `read` gave. Refused if any other byte would change."""
        try:
            data = decoded.encode(text)
            is_faithful = decoded.encode(decoded.text) == original
        except UnicodeEncodeError:
            is_faithful = False
        if not is_faithful:
            cause = marked("it seems to be in {encoding}, and a change could damage its text, so it was left as is.")
            remedy = marked("Save it as UTF-8 and try again.")
            raise files.refusal(self.path, cause, remedy, encoding=decoded.encoding.upper())
        self._check_size(len(data), count_lines(text))
        files.replace(self.path, data, was=status)
        self.index.reread(self.name, data, "utf-8" if data.isascii() else decoded.encoding)

    def parse(self, decoded: Decoded) -> Document:
        return parse(decoded.readable, self.path, self.place, self.now)

    def _on_real_lines(self, record: Record, old: Record | None = None) -> bool:
        # Git's union merge goes line by line, and fuses two items that have lines in common. So wherever git may
        # merge the file an item gets one line. A hand-written block keeps its lines while we only sign or refresh it,
        # since its words stay the same on both sides of a merge.
        if "\n" not in record.text:
            return False
        if old and old.end > old.line and not record.reason and _said(record) == _said(old):
            return True
        return not enclosing(os.path.realpath(self.path))

    def _items(self, records: Sequence[Record], under: Document) -> str:
        """Records to append: each under its own heading, and none under another that would seem to govern it."""
        items, section = [], under.last_section
        marks = "#" if under.open_level == 1 else "##"  # high enough to end every heading that is open
        for record in records:
            if title := _heading_needed(record, section):
                items.append(f"\n{marks} {' '.join(title.replace('<!--', '&lt;!--').split())}\n\n")
                section = title
            items.append(render(record, several_lines=self._on_real_lines(record)))
        return "".join(items)

    def change(self, step: Step) -> None:
        write = partial(self._append, step) if isinstance(step, list) else partial(self._rewrite, step)
        for _ in range(_RETRIES):
            with suppress(files.ChangedError):  # an editor saved the file at this very moment
                return write()
        return write()

    def _append(self, records: Sequence[Record]) -> None:
        known = self.index.rows("SELECT stamp, crc, newline, lines FROM files WHERE name = ?", (self.name,))
        stamp, crc, newline, lines = known[0] if known else (0, 0, "", 0)
        is_plain = newline and not any(record.section and not isinstance(record, ArchiveEvent) for record in records)
        try:
            status = os.stat(self.path)
            if is_plain and status.st_size > files.LARGE_FILE and files.stamp(status) == stamp:
                items = self._items(records, Document()).replace("\n", newline)
                return self._append_unread(items.encode(), status, lines)
            decoded, data, status = self.read()
        except FileNotFoundError:
            return self._create(self._items(records, Document()).lstrip("\n").encode())
        except OSError as error:
            raise files.write_error(self.path, error) from None
        document = Document() if is_plain and zlib.crc32(data) == crc else self.parse(decoded)
        text = self._among_signed_lines(decoded, records)
        if text is None and len(records) == 1:
            text = self._under_its_heading(decoded, document, records[0])
        if text is None:
            items = self._items(records, document)
            if document.lead.endswith("\n\n") or decoded.text.endswith(("\n\n", "\n\r\n")):
                items = items.lstrip("\n")
            text = decoded.text + decoded.fit(document.lead + items)
        return self.write(text, decoded, data, status)

    def _create(self, items: bytes) -> None:
        data = title_of(self.name[:-3]).encode() + items
        self._check_size(len(data), data.count(b"\n"))
        files.replace(self.path, data, is_new=True)
        self.index.reread(self.name, data, "utf-8")

    def _among_signed_lines(self, decoded: Decoded, records: Sequence[Record]) -> str | None:
        """The text with shared records put where another branch is unlikely to add any, if the file has such places.

        A git host knows none of our merge settings, and reports a conflict when two branches add lines in one place.
        """
        if not self.place.is_shared or self.place == SHARED_STATE or any(record.section for record in records):
            return None
        if len(decoded.text) > _MOST_SCATTERED or not enclosing(os.path.realpath(self.path)):
            return None
        lines = split_lines(decoded.text)
        ends: list[int] = []
        for level, _, end, words in Scanner(lines).blocks(read_header(lines).end):
            if level > 1 or (level and ends):
                break
            if (comment := find_comment(words)) and " under=" not in words[comment[0] :]:
                ends.append(end)
        if len(ends) < _FEWEST_SCATTERED:
            return None
        parts = list(iter_lines(decoded.text))
        end = ends[zlib.crc32(records[0].text.encode()) % len(ends)]
        if end == len(parts):
            return None
        parts.insert(end, decoded.fit(self._items(records, Document())))
        return "".join(parts)

    def _under_its_heading(self, decoded: Decoded, document: Document, record: Record) -> str | None:
        """The text with a record added to its section further up. None if that would change how the rest reads."""
        title = _heading_needed(record, document.last_section)
        if not title or title not in document.sections:
            return None
        lines = list(iter_lines(decoded.text))
        last = document.sections[title]
        gap = "" if is_in_list(lines[last - 1]) else "\n"
        lines.insert(last, decoded.fit(gap + render(record, several_lines=self._on_real_lines(record))))
        text = "".join(lines)
        found = [(one.id, one.text) for one in self.parse(replace(decoded, text=text)).records]
        wanted = [(one.id, one.text) for one in (*document.records, record)]
        if sorted(found) != sorted(wanted):
            return None
        return text

    def _append_unread(self, addition: bytes, status: os.stat_result, lines: int) -> None:
        self._check_size(status.st_size + len(addition), lines + count_lines(addition.decode()))
        files.append(self.path, addition, status)
        after = os.stat(self.path)
        is_ours_alone = after.st_size == status.st_size + len(addition)
        self.index.read_appended(self.name, addition, files.stamp(after) if is_ours_alone else 0)

    def _rewrite(self, changes: Mapping[Record, Record | None]) -> None:
        try:
            decoded, data, status = self.read()
        except FileNotFoundError:
            raise files.ChangedError(self.path) from None
        editing = Editing(decoded, self.path, self.place, self.now)
        ids = {old.id for old in changes}
        waiting = {old: new for old, new in changes.items() if new}
        by_line = {
            record.line: waiting.pop(old, None)
            for record in editing.document.records
            if record.id in ids or record.retouched
            for old in _identities(record)
            if old in changes
        }
        if waiting:
            raise files.ChangedError(self.path)
        self.write(editing.spliced(by_line, self._on_real_lines), decoded, data, status)

    def _check_size(self, size: int, lines: int) -> None:
        if size > FILE_BYTES or lines > FILE_LINES:
            cause = marked("it would pass the limit of {size} or {lines} lines for a file, so it was left as is.")
            remedy = marked("Choose another topic with --to, or split the file.")
            raise files.refusal(self.path, cause, remedy, size=spell_size(FILE_BYTES), lines=f"{FILE_LINES:,}")


def _heading_needed(record: Record, section: str) -> str:
    """The heading that must be written above a record which would otherwise stand in `section`, if any."""
    if isinstance(record, ArchiveEvent) or record.section == section:
        return ""
    if record.section or not telling_titles(section, record.kind):
        return record.section
    return kind_named(record.kind).title


def _said(record: Record) -> tuple[object, ...]:
    return record.text, record.reason, record.kind, record.key, record.tags, record.expires
