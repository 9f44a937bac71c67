"""An imported line stays its file's: once the file has changed or dropped it, its memory is held back from agents.

That holds only for a line that this machine has seen in the file, since another machine's file of the same name may
say anything. So what has been seen is noted outside the store. The hooks load this, and while nothing has changed it
costs them one stat for each source file.

A memory that was put together from several places, such as a decision record, may be held back only when its file is
imported again.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress

from mematrix.errors import StorageError
from mematrix.model.record import Record
from mematrix.store.disk import files
from mematrix.store.disk.folders import state_folder
from mematrix.store.disk.layout import is_inside
from mematrix.store.index import database
from mematrix.store.index.index import Index
from mematrix.store.index.queries import Queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.ledger.source_text import SourceText

# `stamp` changes with the file and with its memories. `held` is a JSON list of ids, and `seen` is a `_Seen` as JSON.
_SCHEMA = (
    "CREATE TABLE sources (store, origin, stamp, held, seen, PRIMARY KEY (store, origin))",
    "PRAGMA user_version = 1",
)
_PATIENCE = 0.5  # seconds to wait for another process that is writing the notes
_ORIGINS = """SELECT origin, count(*), total(n), total(retouched), max(up), max(seen)
    FROM records WHERE origin != '' AND live GROUP BY origin"""

# By a memory's id: a checksum of the memory as it was seen, and the form in which the file had it. Beside the forms
# that `SourceText` finds, there are two that only an import can tell, as it can that a decision record was superseded.
_Seen = dict[str, tuple[int, int]]
_READ, _DROPPED = -1, -2


def _checksum(record: Record) -> int:
    """`refresh` changes it. So a memory that is refreshed after its line has gone was never seen, and is kept."""
    return zlib.crc32(f"{record.text}\n{record.reason}\n{record.seen}".encode(errors="replace"))


class Sources:
    """The files that the memories of both stores were imported from. `root` is the project's."""

    def __init__(self, queries: Queries, root: str) -> None:
        self._queries, self._root = queries, root
        self._held: set[str] | None = None

    def held_ids(self) -> set[str]:
        if self._held is None:
            self.check()
        return self._held or set()

    def check(self) -> None:
        """Look at the files now, and note which memories' lines they have."""
        self._held = set()
        for index, _ in self._queries.bases():
            if origins := index.rows(_ORIGINS):
                with _notes() as notes:
                    self._held.update(self._held_in(index, origins, notes))

    def _held_in(self, index: Index, origins: list[tuple[str, ...]], notes: sqlite3.Connection) -> Iterator[str]:
        rows = notes.execute("SELECT origin, stamp, held FROM sources WHERE store = ?", (_key(index),))
        noted = {origin: (stamp, held) for origin, stamp, held in rows}
        for origin, *summary in origins:
            stamp = f"{_file_stamp(self._path(origin, is_shared=bool(index.store.project_root)))} {summary}"
            last_stamp, held = noted.get(origin, ("", "[]"))
            if stamp != last_stamp:
                yield from self._look(index, origin, stamp, notes)
            elif held != "[]":
                yield from json.loads(held)

    def _look(self, index: Index, origin: str, stamp: str, notes: sqlite3.Connection) -> list[str]:
        """Compare a file with its memories, and give the ids of those that are held back."""
        records = self._from(index, origin)
        text = self._text(records[0]) if records else None
        was_held, was_seen = _noted(notes, index, origin)
        held, seen = [], _Seen()
        for record in records:
            checksum, form = was_seen.get(record.id, (None, None))
            if checksum != _checksum(record):
                form = None
            if text is None or text.is_vacated:
                # That was a move, and its memories stay. It does not bring back a line that was deleted before.
                form = form if record.id in was_held else None
            elif form != _DROPPED and (found := text.find(record, None if form == _READ else form)):
                seen[record.id] = _checksum(record), found[0]
                continue
            if form is None:
                continue
            seen[record.id] = _checksum(record), form
            if form != _READ and not self._is_edited(record):
                held.append(record.id)
        _note(notes, index, origin, stamp, held, seen)
        return held

    def _from(self, index: Index, origin: str) -> list[Record]:
        rows = index.rows("SELECT id FROM records WHERE origin != '' AND live AND origin = ?", (origin,))
        found = self._queries.live_with_ids(*(one for (one,) in rows))
        return [record for record in found if self._queries.index_for(record) is index]

    def _is_edited(self, record: Record) -> bool:
        """Skills add `needed_for` in bulk, so a memory that has it is the user's only once its words change."""
        if record.retouched:
            return True
        return not record.needed_for and any(one.event == "edited" for one in self._queries.events_of(record.id))

    def never_seen(self, records: list[Record]) -> list[Record]:
        """The shared memories whose file has been without their line for as long as this machine has known it."""
        self.held_ids()
        imported = [one for one in records if one.origin and one.is_shared and not one.seen]
        found: list[Record] = []
        for origin, first in {one.origin: one for one in imported}.items():
            with _notes() as notes:
                seen = _noted(notes, self._queries.index_for(first), origin)[1]
            unseen = [one for one in imported if one.origin == origin and one.id not in seen]
            if unseen and (text := self._text(first)) and not text.is_vacated:
                found += (one for one in unseen if not self._is_edited(one))
        return found

    def note_import(self, origins: Collection[tuple[bool, str]], is_in_file: Callable[[Record], bool]) -> None:
        """Take in what an import has just found in some files. Each origin comes with whether it is a shared one."""
        self.check()
        with _notes() as notes:
            for index, _ in self._queries.bases():
                for origin in (one for is_shared, one in origins if is_shared == bool(index.store.project_root)):
                    self._correct(index, origin, is_in_file, notes)
        self.check()

    def _correct(
        self, index: Index, origin: str, is_in_file: Callable[[Record], bool], notes: sqlite3.Connection
    ) -> None:
        """An import has read the file properly, so its word counts where comparing the text came to another."""
        held, seen = _noted(notes, index, origin)
        corrected = _Seen()
        for record in self._from(index, origin):
            was_found = record.id in seen and record.id not in held
            if is_in_file(record) and not was_found:
                corrected[record.id] = _checksum(record), _READ
            elif was_found and not is_in_file(record):
                corrected[record.id] = _checksum(record), _DROPPED
        if corrected:
            _note(notes, index, origin, "", held, seen | corrected)

    def path_of(self, record: Record) -> str:
        """The file that a memory was imported from, or "". A project's memory can name only a file of the project."""
        path = self._path(record.origin, is_shared=record.is_shared)
        if record.is_shared and path and not is_inside(path, self._root):
            return ""
        return path and os.path.normpath(path)

    def has_moved(self, record: Record) -> bool:
        """Whether the file that a memory was imported from has gone, or has none of its own words left."""
        text = self._text(record)
        return text is None or text.is_vacated

    def line_of(self, record: Record) -> int:
        """The line on which its file still has a memory, or 0."""
        text = self._text(record)
        found = text.find(record) if text else None
        return found[1] if found else 0

    def _path(self, origin: str, *, is_shared: bool) -> str:
        if not (origin and origin.isprintable()):
            return ""
        if is_shared:
            return os.path.join(self._root, origin)
        path = os.path.expanduser(origin)
        return path if os.path.isabs(path) else ""

    def _text(self, record: Record) -> "SourceText | None":
        """None if the memory's file has gone, or can't be read."""
        from mematrix.ledger.source_text import SourceText
        from mematrix.store.disk.encoding import decode

        path = self.path_of(record)
        try:
            data = files.read(path)[0]
        except (FileNotFoundError, StorageError):
            return None
        text = "" if data.startswith(b"SQLite format 3\0") else decode(data).text
        return SourceText(text, is_json=path.lower().endswith((".json", ".jsonl", ".ndjson")))


def _file_stamp(path: str) -> object:
    try:
        return files.stamp(os.stat(path))
    except OSError:
        return None


def _key(index: Index) -> bytes:
    return os.fsencode(index.store.folder)


@contextmanager
def _notes() -> Iterator[sqlite3.Connection]:
    """Where a sandbox forbids writing the notes, this is a copy of them in memory."""
    path = os.path.join(state_folder(), "imported-lines.sqlite")
    try:
        notes = database.open_file(path, _PATIENCE, _SCHEMA, 1)
    except (sqlite3.Error, OSError) as error:
        if not database.is_out_of_reach(error):
            with suppress(OSError):
                database.delete(path)
        notes = database.open_memory(path, _SCHEMA, 1)
    with closing(notes), suppress(sqlite3.Error):  # notes that can't be read hold nothing back
        yield notes


def _noted(notes: sqlite3.Connection, index: Index, origin: str) -> tuple[set[str], _Seen]:
    """A new worktree, or a folder that has moved, starts with what this machine saw in the project's other folders."""
    sql = "SELECT held, seen FROM sources WHERE origin = ?"
    if own := notes.execute(f"{sql} AND store = ?", (origin, _key(index))).fetchone():
        return set(json.loads(own[0])), json.loads(own[1])
    held, seen = set[str](), _Seen()
    for their_held, their_seen in notes.execute(sql, (origin,)):  # Other projects' memories have other ids.
        held.update(json.loads(their_held))
        seen |= {one: noted for one, noted in json.loads(their_seen).items() if noted[1] != _DROPPED}
    return held, seen


def _note(notes: sqlite3.Connection, index: Index, origin: str, stamp: str, held: Collection[str], seen: _Seen) -> None:
    row = _key(index), origin, stamp, json.dumps(list(held)), json.dumps(seen)
    with suppress(sqlite3.Error):  # the next command looks again
        notes.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", row)
