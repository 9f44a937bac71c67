"""The SQLite file behind an index: its schema, its rows, and getting a working one whatever state it is in."""

import os
import re
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from mematrix.model.fields import Sort
from mematrix.model.place import Place, ProjectLabel
from mematrix.model.record import EVENT_FIELDS, ArchiveEvent, Record
from mematrix.store.disk.folders import cache_folder
from mematrix.store.index.conditions import ALWAYS_BRIEFED, IN_BULK
from mematrix.version import __version__

# Raise this when reading or tokenising changes. Any other value in a file gets that file rebuilt.
_REVISION = 17
VERSION = zlib.crc32(f"{_REVISION} {__version__}".encode()) >> 1

_SUFFIXES = ("-wal", "-shm", "-journal", "")  # of the files that make up one database

# A row has a memory's fields, and then those that only an archive's event has.
_FIELDS = [field.name for field in fields(ArchiveEvent)]
_MEMORY_COLUMNS = len(fields(Record))
_TIMES = [_FIELDS.index(field.name) for field in EVENT_FIELDS if field.sort is Sort.TIME]
_LISTS = [_FIELDS.index(field.name) for field in EVENT_FIELDS if field.sort is Sort.LIST]
_SWITCHES = [_FIELDS.index(field.name) for field in EVENT_FIELDS if field.sort is Sort.SWITCH]
_PATH, _PLACE, _PROJECT, _EVENT = map(_FIELDS.index, ("path", "place", "project", "event"))
_memory_values, _event_values = attrgetter(*_FIELDS[:_MEMORY_COLUMNS]), attrgetter(*_FIELDS[_MEMORY_COLUMNS:])
_NO_EVENT = ArchiveEvent()

RECORD_COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)
INSERT_RECORD = f"INSERT INTO records VALUES ({', '.join('?' * (5 + len(_FIELDS)))}, '')"
_SCHEMA = (
    # A stamp of 0 matches no file. `newline` is set if items can be appended without reading the file.
    "CREATE TABLE files (name TEXT PRIMARY KEY, slot UNIQUE, stamp, crc, size, count, lines, newline, encoding,"
    " problems, briefed) WITHOUT ROWID",
    # `copy_of` is the id in the comment of a line that was copied and reworded; see copies.py.
    f"CREATE TABLE records (n INTEGER PRIMARY KEY, live, day, size, {RECORD_COLUMNS}, terms, copy_of)",
    "CREATE INDEX by_original ON records (copy_of) WHERE copy_of != ''",
    "CREATE INDEX by_id ON records (id)",
    "CREATE INDEX by_was ON records (was) WHERE was != ''",
    """CREATE INDEX by_into ON records ("into") WHERE "into" != ''""",
    "CREATE INDEX rivals ON records (live) WHERE key != '' OR replaces != ''",
    "CREATE INDEX waiting ON records (event) WHERE event IN ('forgotten', 'moved') AND text != ''",
    "CREATE INDEX purges ON records (id) WHERE event = 'purged'",
    "CREATE INDEX outranked ON records (id) WHERE NOT live AND event = '' AND signed",
    "CREATE INDEX imported ON records (origin, live, retouched, up, seen) WHERE origin != '' AND live",
    "CREATE INDEX tied ON records (live) WHERE files != '' OR paths != ''",
    f"CREATE INDEX briefing ON records (kind, project, pinned, ({IN_BULK}), at) WHERE {ALWAYS_BRIEFED}",
    "CREATE INDEX troubled ON files (problems) WHERE problems != ''",
    """CREATE VIRTUAL TABLE search USING fts5(terms, content=records, content_rowid=n, detail=none, columnsize=0,
       tokenize="ascii tokenchars '+#_'")""",
    "CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, row)",
    f"PRAGMA user_version = {VERSION}",
)


def to_columns(record: Record, name: str) -> list[object]:
    event = record if isinstance(record, ArchiveEvent) else _NO_EVENT
    row = [*_memory_values(record), *_event_values(event)]
    for column in _TIMES:
        row[column] = row[column] and row[column].isoformat()
    for column in _LISTS:
        row[column] = "\n".join(row[column])
    row[_PATH] = name
    return row


def from_columns(columns: Sequence[Any], folder: str) -> Record:
    row = list(columns)
    try:
        for column in _TIMES:
            row[column] = row[column] and datetime.fromisoformat(row[column])
        for column in _LISTS:
            row[column] = tuple(row[column].split("\n")) if row[column] else ()
        row[_PATH] = f"{folder}{os.sep}{row[_PATH].replace('/', os.sep)}"
    except (TypeError, AttributeError) as error:
        raise sqlite3.DatabaseError("a row of the index holds a value of the wrong type") from error
    for column in _SWITCHES:
        row[column] = bool(row[column])
    row[_PLACE], row[_PROJECT] = Place(row[_PLACE]), ProjectLabel(row[_PROJECT])
    if row[_EVENT]:
        return ArchiveEvent(*row)
    return Record(*row[:_MEMORY_COLUMNS])


def path_for(store_folder: str) -> str:
    name = os.fsencode(store_folder)
    return os.path.join(cache_folder(), f"index-{zlib.crc32(name):08x}{zlib.adler32(name):08x}.sqlite")


def _connect(target: str, patience: float = 0) -> sqlite3.Connection:
    is_uri = target.startswith("file:")
    db = sqlite3.connect(target, timeout=patience, isolation_level=None, check_same_thread=False, uri=is_uri)
    db.create_function("casefold", 1, str.casefold, deterministic=True)  # SQLite's lower() knows only ASCII
    return db


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version


def open_file(
    path: str, patience: float, schema: Sequence[str] = _SCHEMA, version: int = VERSION
) -> sqlite3.Connection:
    """Raises sqlite3.Error or OSError if the file is corrupt, outdated, busy or out of reach."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    connection = _connect(path, patience)
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
        if _version(connection) == 0:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("BEGIN IMMEDIATE")
            if _version(connection) == 0:  # another process may have made the tables while we waited
                for statement in schema:
                    connection.execute(statement)
            connection.execute("COMMIT")
        if _version(connection) != version:
            raise sqlite3.DatabaseError("the index is of another version")
    except BaseException:
        connection.close()
        raise
    return connection


def open_memory(seed: str | None = None, schema: Sequence[str] = _SCHEMA, version: int = VERSION) -> sqlite3.Connection:
    """An index that lasts as long as this process. It starts from the file `seed` if that can be read."""
    connection = _connect(":memory:")
    if seed and os.path.isfile(seed):
        from pathlib import Path

        # On a read-only disk, a database in WAL mode opens only as immutable. That is safe if it has no -wal file.
        mode = "mode=ro" if os.path.exists(f"{seed}-wal") else "immutable=1"
        with suppress(sqlite3.Error), closing(_connect(f"{Path(seed).as_uri()}?{mode}")) as source:
            source.execute("BEGIN")
            if _version(source) == version:
                source.backup(connection)
                return connection
        connection.close()
        return open_memory(None, schema)
    for statement in schema:
        connection.execute(statement)
    return connection


def has_search() -> bool:
    """Whether this Python's SQLite was built with FTS5."""
    with closing(_connect(":memory:")) as connection:
        return ("ENABLE_FTS5",) in connection.execute("PRAGMA compile_options").fetchall()


def is_out_of_reach(error: Exception) -> bool:
    """Whether the file may be sound, but is busy, read-only or on a full disk."""
    causes = ("BUSY", "LOCKED", "READONLY", "IOERR", "FULL", "CANTOPEN", "PERM", "PROTOCOL")
    name = getattr(error, "sqlite_errorname", None) or ""
    return isinstance(error, OSError) or name.removeprefix("SQLITE_").startswith(causes)


def delete(path: str) -> None:
    """Raises OSError if the file can be neither deleted nor emptied."""
    try:
        for suffix in _SUFFIXES:
            with suppress(FileNotFoundError):
                os.unlink(path + suffix)
    except PermissionError:
        if not _empty(path):  # Windows deletes no file that a running server has open
            raise


def _empty(path: str) -> bool:
    """Leave nothing in a database or its log. A process that has it open finds no tables, and rebuilds them."""
    with suppress(sqlite3.Error), closing(_connect(path, 10)) as database, closing(_connect(":memory:")) as blank:
        database.execute("BEGIN IMMEDIATE")  # a backup would wait for ever on a busy file
        database.execute("ROLLBACK")
        blank.execute("PRAGMA user_version = 0")
        blank.backup(database)
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    return False


def delete_all() -> None:
    """Delete every index, since one that was built before a store was moved holds its text too."""
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in os.listdir(cache_folder()):
            if name.startswith("index-"):
                delete(os.path.join(cache_folder(), re.sub("-(?:wal|shm|journal)$", "", name)))
