"""What was said in past sessions, with secrets masked, in a SQLite file that can be searched and deleted at will."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from typing import TypeVar

from mematrix.features.sessions.transcripts.model import SessionEvent, Transcript
from mematrix.features.sessions.transcripts.sources import Sources, settled
from mematrix.features.sessions.transcripts.speech import shortened, title_of
from mematrix.i18n import tr
from mematrix.language.tokens import index_terms
from mematrix.store.disk.folders import cache_folder
from mematrix.store.index import database
from mematrix.store.index.index import Progress

Result = TypeVar("Result")

# Raise this when reading or masking changes. The index's version covers changes to tokens.
_REVISION = 4
_VERSION = database.VERSION ^ (_REVISION << 8)
# A turn's row number is its session's number, shifted by this, plus its place in the session.
SHIFT = 24
_SCHEMA = (
    # `stamp` says when the columns after it were filled, and `read_stamp` when the rest and the turns were.
    "CREATE TABLE sessions (number INTEGER PRIMARY KEY, key UNIQUE, stamp, id, folder, branch, started, ended,"
    " read_stamp, position, checksum, turns DEFAULT 0, title DEFAULT '')",
    "CREATE TABLE turns (n INTEGER PRIMARY KEY, at, role, key, text)",
    "CREATE INDEX said ON turns (at) WHERE role = 'person'",
    """CREATE VIRTUAL TABLE search USING fts5(terms, content='', detail=none, columnsize=0,
       tokenize="ascii tokenchars '+#_'")""",
    "CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, row)",
    f"PRAGMA user_version = {_VERSION}",
)
_PATIENCE = 2.0
_TURN_BYTES = 64 << 10
_BATCH_BYTES = 64 << 20  # of transcripts in one transaction, which is all that an interruption loses
_PROGRESS_BYTES = 20 << 20
_KNOWN_CHUNKS = 200_000
_IN_SESSIONS = f">> {SHIFT} IN (SELECT value FROM json_each(?))"


def _path() -> str:
    # `forget --purge` deletes the files whose names begin like this.
    return os.path.join(cache_folder(), "index-sessions.sqlite")


def with_cache(sources: Sources, work: Callable[["Cache"], Result]) -> Result:
    """Do the work on the file, rebuilt if it is damaged or outdated, or in memory if it is busy or read-only."""
    for _ in range(2):
        try:
            with closing(database.open_file(_path(), _PATIENCE, _SCHEMA, _VERSION)) as connection:
                return work(Cache(connection, sources))
        except (sqlite3.Error, OSError) as error:
            if database.is_out_of_reach(error):
                break
            with suppress(OSError):
                database.delete(_path())
    with closing(database.open_memory(_path(), _SCHEMA, _VERSION)) as connection:
        return work(Cache(connection, sources))


def tidy(sources: Sources, is_allowed: Callable[[str], bool]) -> None:
    """For a command that needs no cache: if there is one, drop what it should no longer hold."""
    if os.path.exists(_path()):
        with_cache(sources, lambda cache: cache.drop_unwanted(is_allowed))


class _Terms(dict[str, str]):
    """The terms of stretches of text between spaces. Most come up again and again."""

    def __missing__(self, chunk: str) -> str:
        terms = index_terms(chunk)[0]
        if len(chunk) < 40 and len(self) < _KNOWN_CHUNKS:
            self[chunk] = terms
        return terms

    def of(self, text: str) -> str:
        return " ".join(map(self.__getitem__, dict.fromkeys(text.split())))


class Cache:
    def __init__(self, connection: sqlite3.Connection, sources: Sources) -> None:
        self._db, self._sources = connection, sources
        self._terms = _Terms()
        self._numbers: dict[Transcript, int] = {}
        self._read: set[Transcript] = set()
        self._chosen = "[]"
        connection.execute("PRAGMA secure_delete = ON")

    def drop_unwanted(self, is_allowed: Callable[[str], bool]) -> None:
        """Drop the sessions that their agents have deleted, and those in folders that are now excluded."""
        present = {_key(transcript) for transcript in self._sources.transcripts}
        rows = self._db.execute("SELECT number, key, folder, turns FROM sessions").fetchall()
        unwanted = {
            number: turns for number, key, folder, turns in rows if key not in present or not is_allowed(folder)
        }
        if not unwanted:
            return
        self._db.execute("BEGIN IMMEDIATE")
        for number in unwanted:
            self._drop_turns(number)
            self._db.execute("DELETE FROM sessions WHERE number = ?", (number,))
        if any(unwanted.values()):
            # Until its parts are merged, the full-text index keeps the words of deleted rows.
            self._db.execute("INSERT INTO search (search) VALUES ('optimize')")
        self._db.execute("COMMIT")

    def describe(self, is_allowed: Callable[[str], bool]) -> list[Transcript]:
        """Every allowed session, described. Only those that have changed are opened."""
        self.drop_unwanted(is_allowed)
        sql = "SELECT key, number, stamp, read_stamp, id, folder, branch, started, ended FROM sessions"
        known = {row[0]: row for row in self._db.execute(sql)}
        changed = []
        for one in self._sources.transcripts:
            if (row := known.get(_key(one))) and row[2] == one.stamp:
                _, self._numbers[one], _, read_stamp, one.id, one.folder, one.branch, one.started, one.ended = row
                if read_stamp == one.stamp:
                    self._read.add(one)
            elif self._sources.describe(one, lambda transcript: is_allowed(transcript.folder)):
                changed.append(one)
        if changed:
            self._db.execute("BEGIN IMMEDIATE")
            # Numbers rise with time, so that a search for a common word can stop at the newest matches.
            for one in sorted(changed, key=lambda one: one.ended):
                self._db.execute("INSERT OR IGNORE INTO sessions (key) VALUES (?)", (_key(one),))
                self._db.execute(
                    "UPDATE sessions SET (stamp, id, folder, branch, started, ended) = (?, ?, ?, ?, ?, ?)"
                    " WHERE key = ?",
                    (one.stamp, *map(_storable, (one.id, one.folder, one.branch)), one.started, one.ended, _key(one)),
                )
                self._numbers[one] = self._value("SELECT number FROM sessions WHERE key = ?", _key(one))
            self._db.execute("COMMIT")
        return [one for one in self._numbers if one.id]

    def choose(self, transcripts: Iterable[Transcript], progress: Progress | None) -> dict[int, Transcript]:
        """Read whatever is new in these sessions, and answer from them alone from now on. Gives them by number."""
        chosen = dict(sorted((self._numbers[one], one) for one in transcripts))
        waiting = {number: one for number, one in chosen.items() if one not in self._read}
        total, done, committed = sum(one.size for one in waiting.values()), 0, 0
        for number, transcript in waiting.items():
            if not self._db.in_transaction:
                self._db.execute("BEGIN IMMEDIATE")
            self._read_on(number, transcript)
            done += transcript.size
            if done - committed > _BATCH_BYTES or done == total:
                self._db.execute("COMMIT")
                committed = done
            if progress and total > _PROGRESS_BYTES:
                progress(tr("Reading past sessions"), done, total)
        self._chosen = json.dumps(list(chosen))
        self._db.execute("BEGIN")  # one state of the file for all the questions that follow
        return chosen

    def _read_on(self, number: int, transcript: Transcript) -> None:
        # Asked only now, because another process may have read it meanwhile.
        sql = "SELECT read_stamp, position, checksum, turns, title FROM sessions WHERE number = ? AND key = ?"
        row = self._db.execute(sql, (number, _key(transcript))).fetchone()
        if not row or row[0] == transcript.stamp:
            return
        _, position, checksum, turns, title = row
        has_only_grown = checksum is not None and checksum == transcript.reader.checksum(transcript, position)
        events = []
        if has_only_grown:
            sql = "SELECT text FROM turns WHERE n = ?"
            before = "".join(text for (text,) in self._db.execute(sql, ((number << SHIFT) + turns - 1,)))
            events = list(self._sources.events(transcript, start=position, said=before))
        if not has_only_grown or any(event.role == "undo" for event in events):
            self._drop_turns(number)
            events, turns, title = list(self._sources.events(transcript)), 0, ""
        events = settled(events)
        if turns and (keys := [event.key for event in events if event.key]):
            self._drop_turns(number, keys)
        rows = [
            (n, event.at, event.role, _storable(event.key), shortened(event.masked(), _TURN_BYTES))
            for n, event in enumerate(events, (number << SHIFT) + turns)
        ]
        self._db.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", rows)
        terms = ((row[0], self._terms.of(row[-1])) for row in rows)
        self._db.executemany("INSERT INTO search (rowid, terms) VALUES (?, ?)", terms)
        title = title or title_of(text for _, _, role, _, text in rows if role == "person")
        stamp = checksum = None  # so that a transcript which could not be read to its end is read again
        if transcript.path not in self._sources.unreadable:
            stamp, checksum = transcript.stamp, transcript.reader.checksum(transcript, transcript.position)
        self._db.execute(
            "UPDATE sessions SET (read_stamp, position, checksum, turns, title) = (?, ?, ?, ?, ?) WHERE number = ?",
            (stamp, transcript.position, checksum, turns + len(rows), title, number),
        )

    def _drop_turns(self, number: int, keys: Collection[str] | None = None) -> None:
        sql = "SELECT n, key, text FROM turns WHERE n >= ? AND n < ?"
        for n, key, text in self._db.execute(sql, (number << SHIFT, number + 1 << SHIFT)).fetchall():
            if keys is None or key in keys:
                # The full-text index keeps no copy of a row, so it has to be told which terms the row had.
                self._db.execute(
                    "INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)", (n, self._terms.of(text))
                )
                self._db.execute("DELETE FROM turns WHERE n = ?", (n,))

    def _value(self, sql: str, *values: object) -> int:
        return int(self._db.execute(sql, values).fetchone()[0] or 0)

    def title(self, number: int) -> str:
        return "".join(title for (title,) in self._db.execute("SELECT title FROM sessions WHERE number = ?", (number,)))

    def size(self) -> int:
        """About how many turns it holds, of all projects."""
        return self._value("SELECT sum(turns) FROM sessions")

    def count(self, expression: str) -> int:
        """How many turns match, of all projects."""
        return self._value("SELECT count(*) FROM search WHERE search MATCH ?", expression)

    def matches(self, expression: str, limit: int) -> list[int]:
        """The newest of the chosen sessions' turns that match."""
        sql = f"SELECT rowid FROM search WHERE search MATCH ? AND rowid {_IN_SESSIONS} ORDER BY rowid DESC LIMIT ?"
        return [n for (n,) in self._db.execute(sql, (expression, self._chosen, limit))]

    def matches_among(self, expression: str, numbers: Collection[int]) -> list[int]:
        # The plus makes SQLite go through the matches once, rather than search again for each number.
        sql = "SELECT rowid FROM search WHERE search MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
        return [n for (n,) in self._db.execute(sql, (expression, json.dumps(list(numbers))))]

    def terms_from(self, letter: str) -> list[str]:
        sql = "SELECT term FROM search_terms WHERE term >= ? AND term < ?"
        return [term for (term,) in self._db.execute(sql, (letter, chr(ord(letter) + 1)))]

    def turns(self, numbers: Collection[int]) -> dict[int, SessionEvent]:
        sql = "SELECT n, role, text, at FROM turns WHERE n IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(sql, (json.dumps(list(numbers)),))
        return {n: SessionEvent(role, text, at=at) for n, role, text, at in rows}

    def said(self, since: float) -> tuple[int, Iterator[tuple[int, SessionEvent]]]:
        """How many turns of the person's the chosen sessions have, and those turns by session, newest first."""
        where = f"FROM turns INDEXED BY said WHERE role = 'person' AND at >= ? AND n {_IN_SESSIONS}"
        total = self._value(f"SELECT count(*) {where}", since, self._chosen)
        rows = self._db.execute(f"SELECT n, text, at {where} ORDER BY at DESC, n DESC", (since, self._chosen))
        return total, ((n >> SHIFT, SessionEvent("person", text, at=at)) for n, text, at in rows)


def _key(transcript: Transcript) -> bytes:
    return os.fsencode(transcript.key)  # a path need not be valid Unicode


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
