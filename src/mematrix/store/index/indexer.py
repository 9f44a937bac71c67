"""Bringing an index's rows into line with the files that have changed."""

import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from mematrix.errors import Problem, StorageError
from mematrix.model.kinds import AGELESS
from mematrix.model.record import Record
from mematrix.store.disk import files
from mematrix.store.disk.encoding import Decoded, decode
from mematrix.store.disk.layout import ARCHIVE, Store, day_of, is_conflict_copy, title_of
from mematrix.store.index import tombstones
from mematrix.store.index.conditions import ANY_OF, OUTSIDE_ARCHIVE
from mematrix.store.index.database import INSERT_RECORD, RECORD_COLUMNS, from_columns
from mematrix.store.index.noticing import Noticer
from mematrix.store.index.positions import ARCHIVE_SLOTS, FIRST_ARCHIVED, PLACE_BITS, TOPIC_SLOTS, day_slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.store.markdown.document import Document

_PIECE = 1 << 20
_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_000_000_000
# Signs that an old day may hold what a briefing still shows: a kind, a pin, a heading that may give a kind, or UTF-16.
_MAY_BE_BRIEFED = rf"(?m)kind=(?:{'|'.join(AGELESS)})|pinned=|^kind:|^#+ (?!\d{{4}}-)|^// |\0".encode()


@dataclass(frozen=True, eq=False, repr=False)
class FileRow:
    name: str
    slot: int
    stamp: int = 0
    crc: int = 0
    size: int = -1
    count: int = 0
    lines: int = 0
    newline: str = ""
    encoding: str = ""
    problems: str = ""
    briefed: bool = False  # it has an entry that a briefing shows whatever its age


def _settled_stamp(status: os.stat_result) -> int:
    """The file's stamp, or 0 if it is so new that another edit could get the same times. 0 has it read once more."""
    tick = _COARSE_TICK_NS
    if status.st_mtime_ns % 1_000_000_000 or status.st_ctime_ns % 1_000_000_000:
        tick = _FINE_TICK_NS
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    if abs(time.time_ns() - changed) < tick:
        return 0
    return files.stamp(status)


def _stored(problems: list[Problem]) -> str:
    if not problems:
        return ""
    return json.dumps([problem.fields() for problem in problems])


class Indexer:
    """The work of one transaction, which the caller opens and commits."""

    def __init__(self, connection: sqlite3.Connection, store: Store, now: datetime, noticer: Noticer | None) -> None:
        self.db, self.store, self.now, self.noticer = connection, store, now, noticer
        self.touched: set[str] = set()  # ids whose copies have changed
        self.added: list[tuple[int, int]] = []  # ranges of rows that the search table has yet to take in

    def update(self, changed: Collection[str], gone: Collection[str], progress: Callable[[int, int], None]) -> None:
        for name in gone:
            self._remove(self._row(name))
        for done, name in enumerate(sorted(changed)):
            progress(done, len(changed))
            self.read(name)
        progress(len(changed), len(changed))

    def skim(self, names: Collection[str]) -> None:
        """Take in those of these old days that a briefing may need. The others are noted, and left for later."""
        for name in names:
            with suppress(FileNotFoundError, StorageError):
                if re.search(_MAY_BE_BRIEFED, files.read(self.store.path(name))[0]):
                    self.read(name)
                    continue
            self._save(self._row(name))

    def _row(self, name: str) -> FileRow:
        if known := self.db.execute("SELECT * FROM files WHERE name = ?", (name,)).fetchone():
            row = FileRow(*known)
            if not all(isinstance(number, int) for number in (row.slot, row.crc, row.size, row.count, row.lines)):
                raise sqlite3.DatabaseError("a row of the index holds a value of the wrong type")
            return row
        if name.startswith("timeline/") and not self.store.project_root and (day := day_of(name)):
            slot = day_slot(day)
        else:
            slot = ARCHIVE_SLOTS if name.startswith(f"{ARCHIVE}/") else TOPIC_SLOTS
            newest = self.db.execute("SELECT max(slot) FROM files WHERE slot < ?", (slot + TOPIC_SLOTS,)).fetchone()[0]
            slot = max(slot, newest or 0)
        while self.db.execute("SELECT 1 FROM files WHERE slot = ?", (slot,)).fetchone():
            slot += 1
        return FileRow(name, slot)

    def _save(self, row: FileRow) -> None:
        self.db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*vars(row).values(),))

    def _remove(self, row: FileRow) -> None:
        if row.count:
            span = (row.slot << PLACE_BITS, (row.slot << PLACE_BITS) + row.count - 1)
            rows = "FROM records WHERE n BETWEEN ? AND ?"
            self.touched.update(
                one for ids in self.db.execute(f"SELECT id, copy_of {rows}", span) for one in ids if one
            )
            if self.noticer:
                self.noticer.removing(span)
            if span[0] < FIRST_ARCHIVED:
                self.db.execute(f"INSERT INTO search (search, rowid, terms) SELECT 'delete', n, terms {rows}", span)
            self.db.execute(f"DELETE {rows}", span)
        self.db.execute("DELETE FROM files WHERE name = ?", (row.name,))

    def read(self, name: str, written: tuple[bytes, str] = (b"", "")) -> None:
        """Take in a file. `written` is what we have just put in it, and its encoding."""
        row = self._row(name)
        try:
            data, status = files.read(self.store.path(row.name))
        except FileNotFoundError:
            self._remove(row)
            return
        except StorageError as error:
            self._remove(row)
            self._save(FileRow(row.name, row.slot, problems=_stored([error.problem])))
            return
        is_whole = len(data) == status.st_size
        stamp = _settled_stamp(status) if is_whole else 0
        title = title_of(name[:-3]).encode()
        if row.size < 0 and (data == title or (data == written[0] and data.startswith(title))):
            # We made this file. It is read as its title, to which the rest was appended.
            row = self._parse(FileRow(name, row.slot, 0, zlib.crc32(title), len(title)), decode(title, "utf-8"))
            self._save(row)
        is_unchanged_so_far = 0 <= row.size <= len(data) and zlib.crc32(memoryview(data)[: row.size]) == row.crc
        if is_unchanged_so_far and row.size == len(data):
            self._save(replace(row, stamp=stamp))
        elif not (is_unchanged_so_far and self.grow(row.name, data[row.size :], stamp)):
            self._remove(row)
            fresh = FileRow(name, row.slot, stamp, zlib.crc32(data), len(data))
            self._save(self._parse(fresh, decode(data, written[1] if data == written[0] else "")))

    def _parse(self, row: FileRow, decoded: Decoded) -> FileRow:
        from mematrix.store.index.rows import read_file

        document, newline = read_file(self.store, row.name, decoded, self.now)
        row = replace(row, newline=newline, encoding=decoded.encoding, problems=_stored(document.problems))
        return self._insert(row, document)

    def grow(self, name: str, addition: bytes, stamp: int) -> bool:
        """Take in signed items that were appended to a file, without reading the rest of it again."""
        from mematrix.store.index.rows import read_addition

        row = self._row(name)
        if not (row.newline and addition.startswith(b"- ") and addition.endswith(f"-->{row.newline}".encode())):
            return False
        ranges, start = len(self.added), 0
        self.db.execute("SAVEPOINT grow")
        while start < len(addition):  # in pieces, so that a large batch is never in memory twice
            end = addition.find(f"-->{row.newline}- ".encode(), start + _PIECE)
            end = len(addition) if end < 0 else end + len(f"-->{row.newline}")
            if not (document := read_addition(self.store, name, addition[start:end], row.lines + 1, self.now)):
                self.db.execute("ROLLBACK TO grow")
                del self.added[ranges:]
                return False
            row, start = self._insert(row, document), end
        self._save(replace(row, stamp=stamp, crc=zlib.crc32(addition, row.crc), size=row.size + len(addition)))
        return True

    def _insert(self, row: FileRow, document: "Document") -> FileRow:
        """Add a document's records after those that the file has."""
        from mematrix.store.index.rows import columns

        first = (row.slot << PLACE_BITS) + row.count
        self.db.executemany(INSERT_RECORD, columns(document, row.name, first))
        self.touched.update(record.id for record in document.records)
        if document.records and first < FIRST_ARCHIVED:
            self.added.append((first, first + len(document.records) - 1))
        briefed = row.briefed or any(record.pinned or record.kind in AGELESS for record in document.records)
        return replace(row, count=row.count + len(document.records), lines=row.lines + document.lines, briefed=briefed)

    def finish(self) -> None:
        if not self.touched:
            return
        # One statement in ascending order, because FTS5 starts a new segment for each statement and each step back.
        self.db.execute(
            "INSERT INTO search (rowid, terms) SELECT n, terms FROM json_each(?) CROSS JOIN records"
            " WHERE n BETWEEN json_extract(value, '$[0]') AND json_extract(value, '$[1]')",
            (json.dumps(sorted(self.added)),),
        )
        self._set_copies_apart()
        affected = json.dumps(tombstones.affected(self.db, self.touched))
        if self.noticer:
            self.noticer.settling(affected, self.added)
        contested = self.db.execute(
            f"SELECT id FROM records WHERE id {ANY_OF}"
            " GROUP BY id HAVING min(n) < ? AND (count(*) > 1 OR NOT min(live))",
            (affected, FIRST_ARCHIVED),
        )
        for (memory_id,) in contested.fetchall():
            winner = _winner(self.db, self._lines_of(memory_id))
            self.db.execute("UPDATE records SET live = (n IS ?) WHERE id = ?", (winner, memory_id))

    def _lines_of(self, memory_id: str) -> Iterator[tuple[int, Record]]:
        """Each line outside the archive that has this id, after its row's number."""
        sql = f"SELECT n, {RECORD_COLUMNS} FROM records WHERE id = ? AND {OUTSIDE_ARCHIVE}"
        rows = self.db.execute(sql, (memory_id,))
        return ((row[0], from_columns(row[1:], self.store.folder)) for row in rows)

    def _set_copies_apart(self) -> None:
        """Decide anew which lines with a changed id are reworded copies, and give each of those an id of its own."""
        ids = (json.dumps(sorted(self.touched)),)
        self.db.execute(
            f"UPDATE records SET id = copy_of, copy_of = '', signed = 1 WHERE copy_of != '' AND copy_of {ANY_OF}", ids
        )
        shared = self.db.execute(
            f"SELECT id FROM records WHERE id {ANY_OF} AND {OUTSIDE_ARCHIVE} GROUP BY id"
            " HAVING count(*) > 1 AND max(retouched)",
            ids,
        )
        for (memory_id,) in shared.fetchall():
            from mematrix.store.index import copies

            lines = dict(self._lines_of(memory_id))
            for number in copies.among(lines):
                own_id = copies.own_id(lines[number])
                self.db.execute("UPDATE records SET copy_of = id, id = ?, signed = 0 WHERE n = ?", (own_id, number))
                self.touched.add(own_id)


def _winner(db: sqlite3.Connection, rows: Iterable[tuple[int, Record]]) -> int | None:
    """Which copy of one id is live. Every machine that has the same lines picks the same."""

    def precedence(row: tuple[int, Record]) -> tuple[object, ...]:
        _, copy = row
        seen = copy.seen.timestamp() if copy.seen else 0
        is_original = not is_conflict_copy(copy.path)
        return copy.written, copy.retouched, seen, copy.text, copy.reason, copy.tags, copy.kind, is_original, copy.place

    number, best = max(rows, key=precedence)
    if tombstones.hides(db, best):
        return None
    return number
