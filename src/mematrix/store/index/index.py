"""A store's records, through a cache that notices hand edits by itself. Deleting it loses nothing."""

from __future__ import annotations

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked, tr
from mematrix.model.record import Record
from mematrix.store.disk.journal import Journal
from mematrix.store.disk.layout import Listing, Store
from mematrix.store.index import database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mematrix.store.index.indexer import Indexer

Progress = Callable[[str, int, int], None]

# Seconds to wait for another process's update before working in memory instead. The hook waits less.
_PATIENCE = 10.0
_HURRIED_PATIENCE = 0.1
_MANY_FILES = 500
# Stored bytes that are damaged can also give a value of the wrong form, which is a ValueError.
_FAILURES = (sqlite3.Error, OSError, ValueError)
# How to find two lines of a file that have one id; and the problem's code, cause and remedy.
_REPEATED_IDS = (
    (
        "records AS new INDEXED BY by_id CROSS JOIN records AS old USING (id, path) WHERE new.live AND new.retouched"
        " AND new.id IN (SELECT id FROM records INDEXED BY outranked WHERE NOT live AND event = '' AND signed)"
        " AND new.text != old.text",
        "repeated-id",
        marked("line {other} has the same id, and hides this one."),
        marked("If they are two memories, delete the comment from one; if not, run `mematrix doctor --fix`."),
    ),
    (
        "records AS new INDEXED BY by_original CROSS JOIN records AS old USING (path)"
        " WHERE new.copy_of != '' AND old.id = new.copy_of AND new.live AND old.live",
        "copied-line",
        marked("line {other} has the same id, and is read as another memory."),
        marked("If it is, delete its comment; if it corrects this line, delete this line."),
    ),
)


class Index:
    def __init__(
        self,
        store: Store,
        clock: Callable[[], datetime],
        progress: Progress | None = None,
        journal: Journal | None = None,
    ) -> None:
        self._db: sqlite3.Connection | None = None
        self.store = store
        self.listing = Listing()
        self._clock, self._progress, self._journal = clock, progress, journal
        self._since: date | None = None
        self._file: tuple[str, int] | None = None  # the open file's path and inode; None while in memory
        self._is_placeholder = False  # in memory for one call only: there is no store yet, or the hook couldn't wait

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = self._file = None

    __del__ = close

    def refresh(self, since: date | None = None) -> None:
        """Catch up with the files, and answer from that state until `release`.

        With `since`, an older day is looked at only if it is new to the index, or has an entry that briefings show.
        """
        self._since = since
        if self._is_placeholder or (self._file and _inode(self._file[0]) != self._file[1]):
            self.close()
        self._mending(self._catch_up)

    def release(self) -> None:
        if self._db and self._db.in_transaction:
            try:
                self._db.execute("ROLLBACK")
            except sqlite3.Error:
                self.close()

    def _open(self) -> sqlite3.Connection:
        if not self._db:
            self._is_placeholder = not self.store.exists()
            if self._is_placeholder:
                self._db = database.open_memory()
            else:
                path = database.path_for(self.store.folder)
                self._db = database.open_file(path, _HURRIED_PATIENCE if self._since else _PATIENCE)
                self._file = path, _inode(path)
        return self._db

    def _catch_up(self) -> None:
        self.release()
        # Ask the index before scanning, or a file that another process adds in between would look deleted.
        known = dict(self._open().execute("SELECT name, stamp FROM files"))
        briefed: set[str] = set()
        if self._since:
            briefed = {name for (name,) in self._open().execute("SELECT name FROM files WHERE briefed")}
        self.listing = listing = self.store.scan(self._since, briefed)
        changed = [name for name, stamp in listing.stamps.items() if known.get(name) != stamp]
        gone, unseen = known.keys() - listing.stamps.keys() - listing.skipped, listing.skipped.difference(known)
        if not (changed or gone or unseen):
            self._open().execute("BEGIN")
            return
        with self._indexer([*changed, *gone, *unseen], is_first=not known) as indexer:
            indexer.skim(sorted(unseen))
            indexer.update(changed, gone, self._report)

    @contextmanager
    def _indexer(self, found: Sequence[str] = (), *, is_first: bool = False) -> Iterator[Indexer]:
        """One transaction of changes: our own write, or else to the files that we have `found` changed."""
        from mematrix.store.index.indexer import Indexer
        from mematrix.store.index.noticing import Noticer

        self.release()
        db = self._open()
        db.execute("BEGIN IMMEDIATE")
        # To a new index everything is new. What one in memory finds, the one on disk will find again.
        noticer = Noticer(db, self.store, self._journal) if self._journal and self._file and not is_first else None
        yield (indexer := Indexer(db, self.store, self._clock(), noticer))
        indexer.finish()
        if noticer:
            noticer.note(found, indexer.now)
        db.execute("COMMIT")
        db.execute("BEGIN")

    def _report(self, done: int, total: int) -> None:
        if self._progress and total >= _MANY_FILES:
            self._progress(tr("Indexing"), done, total)

    def reread(self, name: str, data: bytes, encoding: str) -> None:
        """Take in a file to which we have just written `data`."""

        def read() -> None:
            with self._indexer() as indexer:
                indexer.read(name, (data, encoding))

        self._mending(read, repeat=False)

    def read_appended(self, name: str, addition: bytes, stamp: int) -> None:
        """Take in what we have just appended to a file, which now has this stamp. With 0, the whole file is read."""

        def read() -> None:
            with self._indexer() as indexer:
                if not (stamp and indexer.grow(name, addition, stamp)):
                    indexer.read(name)

        self._mending(read, repeat=False)

    def encoding_of(self, name: str, data: bytes) -> str:
        """A file's encoding, if these are the bytes that it had when it was last read."""
        sql = "SELECT encoding FROM files WHERE name = ? AND size = ? AND crc = ?"
        return next((str(row[0]) for row in self.rows(sql, (name, len(data), zlib.crc32(data)))), "")

    def _mending(self, action: Callable[[], Any], *, repeat: bool = True) -> Any:
        """Do something with the database. If it is broken, rebuild it; if that fails too, work in memory."""
        try:
            return action()
        except _FAILURES as error:
            first_way = self._copy_to_memory if database.is_out_of_reach(error) else self._delete_file
        for start_again in (first_way, self._start_in_memory):
            self.close()
            try:
                start_again()
                self._catch_up()
                return action() if repeat else None
            except _FAILURES as error:
                cause = error
        raise _index_error(self.store, cause) from cause

    def _delete_file(self) -> None:
        database.delete(database.path_for(self.store.folder))

    def _copy_to_memory(self) -> None:
        if self._since:  # For the hook, reading the recent files is quicker than copying a whole index.
            self._start_in_memory()
        else:
            self._db = database.open_memory(database.path_for(self.store.folder))
            self._is_placeholder = False

    def _start_in_memory(self) -> None:
        self._db = database.open_memory()
        self._is_placeholder = self._since is not None

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        found: list[Any] = self._mending(lambda: self._open().execute(sql, values).fetchall())
        return found

    def numbered(self, condition: str, values: Sequence[object] = ()) -> dict[int, Record]:
        sql = f"SELECT n, {database.RECORD_COLUMNS} FROM records WHERE {condition}"
        folder = self.store.folder
        found: dict[int, Record] = self._mending(
            lambda: {row[0]: database.from_columns(row[1:], folder) for row in self._open().execute(sql, values)}
        )
        return found

    def records(self, condition: str, values: Sequence[object] = ()) -> list[Record]:
        return list(self.numbered(condition, values).values())

    def file_size(self, name: str) -> int:
        """The bytes that a file had when it was last read; 0 if it wasn't."""
        return int(self.rows("SELECT total(size) FROM files WHERE name = ? AND size > 0", (name,))[0][0])

    def reworded_copies(self) -> list[Record]:
        """The memories that were made by copying another's line and rewording it, and still have its comment."""
        return self.records("n IN (SELECT n FROM records INDEXED BY by_original WHERE copy_of != '') AND live")

    def problems(self) -> list[Problem]:
        """What is wrong with the files, including two lines of one file that have the same id and other words."""
        stored = sorted(self.rows("SELECT name, problems FROM files WHERE problems != ''"))
        found = [*self.listing.problems, *(Problem(**fields) for _, some in stored for fields in json.loads(some))]
        for pairs, code, cause, remedy in _REPEATED_IDS:
            for name, line, other in self.rows(f"SELECT old.path, old.line, new.line FROM {pairs}"):
                found.append(Problem(code, cause, remedy, self.store.path(name), line, other=other))
        return found


def _index_error(store: Store, cause: Exception) -> StorageError:
    """The error for a store that could not be indexed even in memory, so that the cache is not to blame."""
    message = tr("Could not index {folder}: {error}.", folder=store.folder, error=cause)
    if not database.has_search():
        remedy = tr("This Python's SQLite lacks FTS5. Install Mematrix with another Python, such as one from uv.")
        return StorageError(message, remedy=remedy, code="no-fts5")
    remedy = tr("Your memories are unharmed. Check that the folder can be read. If it can, this is a Mematrix bug.")
    return StorageError(message, remedy=remedy, code="not-indexed")


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return -1
