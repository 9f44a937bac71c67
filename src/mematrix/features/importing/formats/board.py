"""A SQLite memory board: the table `facts`, with a key and a value. Our export adds a table `details`."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime

from mematrix.features.importing.formats import exported
from mematrix.features.importing.formats.fields import Fields, moment_in, named_kind, text_in
from mematrix.features.importing.formats.reading import Entry, Reading, UnreadableError, at_line
from mematrix.i18n import tr
from mematrix.model.limits import MIB

FORMAT = "board"


def is_database(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


def read_board(path: str, now: datetime) -> Reading:
    # We open a copy, because even reading a database can create files beside it or change its log.
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, os.path.join(folder, "board"))
        for suffix in ("-wal", "-journal"):
            if os.path.isfile(log := os.path.realpath(path) + suffix):
                shutil.copyfile(log, copy + suffix)
        try:
            with closing(sqlite3.connect(copy)) as db:
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MIB)
                db.text_factory = bytes
                return _read(db, now)
        except sqlite3.Error as error:
            cause = tr("SQLite could not read it: {error}.", error=error)
            raise UnreadableError(cause, tr("Check it with sqlite3.")) from None


def _read(db: sqlite3.Connection, now: datetime) -> Reading:
    tables = {name for (name,) in db.execute("SELECT lower(name) FROM sqlite_master WHERE type = 'table'")}
    if b"facts" not in tables:
        raise UnreadableError(tr("This database has no table `facts`."), tr("Only a memory board can be imported."))
    details = {row.get("fact"): row for row in _rows(db, "details")} if b"details" in tables else {}
    reading = Reading(FORMAT)
    for number, row in enumerate(_rows(db, "facts"), 1):
        with at_line(number):
            if "value" not in row:
                raise UnreadableError(tr("The table `facts` has no column `value`."), tr("Rename the column of texts."))
            if not text_in(row, "value").strip():
                reading.note("empty-entry", tr("skipped row {number}, which has no value.", number=number))
            elif "scope" in (more := details.get(row.get("key"), {})):
                reading.format = exported.FORMAT
                fields = {**more, "text": row["value"], "source": row.get("source")}
                for name in exported.LISTS:
                    with suppress(ValueError, RecursionError):
                        fields[name] = json.loads(text_in(more, name))
                exported.add_exported(reading, fields, number, now)
            else:
                reading.entries.append(_entry(row, number, now))
    return reading


def _rows(db: sqlite3.Connection, table: str) -> Iterator[Fields]:
    cursor = db.execute(f"SELECT * FROM {table}")
    names = [column[0].lower() for column in cursor.description]
    for row in cursor:
        # A byte that is not UTF-8 is refused later, with its row.
        values = (value.decode(errors="surrogateescape") if isinstance(value, bytes) else value for value in row)
        yield dict(zip(names, values, strict=True))


def _entry(row: Fields, number: int, now: datetime) -> Entry:
    key, value, named = (text_in(row, name).strip() for name in ("key", "value", "kind"))
    at = moment_in(row, now.astimezone(UTC), "updated_at")  # SQLite's own times are in UTC
    source = text_in(row, "source")
    if named.lower() == "state" and key:
        return Entry(value, number, kind="state", key=key, source=source, at=at)
    # Only a state has a key of its own, and "5432" means nothing without "db.port".
    return Entry(": ".join(filter(None, (key, value))), number, kind=named_kind(named), source=source, at=at)
