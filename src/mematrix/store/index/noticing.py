"""What one update of an index changed, for `activity`. Commands, editors and git all reach the index the same way.

A change is missed if it is first read while the index is built anew: after an upgrade, a purge or a deleted cache.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from mematrix.errors import StorageError
from mematrix.model.record import MANUAL, TOMBSTONES
from mematrix.store.disk import git, purged
from mematrix.store.disk.journal import Journal
from mematrix.store.disk.layout import Store
from mematrix.store.index.conditions import ANY_OF, OUTSIDE_ARCHIVE
from mematrix.store.index.positions import PLACE_BITS

# A memory counts as edited when one of these changes.
_WATCHED = 'text, kind, place, section, key, secret, reason, pinned, paths, tags, needed_for, "before", block'
_LIVE = f"FROM records WHERE live AND +{OUTSIDE_ARCHIVE}"  # The plus keeps SQLite from scanning that whole range.
_MOST_IDS = 100  # of one sort of change; the rest are only counted
_MOST_CHARACTERS = 500


class Noticer:
    """Compares the live memories before and after one transaction."""

    def __init__(self, db: sqlite3.Connection, store: Store, journal: Journal) -> None:
        self._db, self._store, self._journal = db, store, journal
        self._before: dict[str, list[str]] = {}
        self._ids = "[]"
        # The hook leaves old days unread. What they hold is not new when they are read at last.
        self._unread = {slot for (slot,) in db.execute("SELECT slot FROM files WHERE size < 0 AND problems = ''")}

    def removing(self, span: tuple[int, int]) -> None:
        for memory_id, *fields in self._db.execute(f"SELECT id, {_WATCHED} {_LIVE} AND n BETWEEN ? AND ?", span):
            self._before[memory_id] = fields

    def settling(self, ids: str, added: list[tuple[int, int]]) -> None:
        """Call it before deciding anew which lines with these ids, a JSON list, are live. `added` are the new rows."""
        self._ids = ids
        first_new = {first >> PLACE_BITS: first for first, _ in sorted(added, reverse=True)}
        for n, memory_id, *fields in self._db.execute(f"SELECT n, id, {_WATCHED} {_LIVE} AND id {ANY_OF}", (ids,)):
            if n < first_new.get(n >> PLACE_BITS, n + 1) or n >> PLACE_BITS in self._unread:
                self._before.setdefault(memory_id, fields)

    def note(self, found: Collection[str], now: datetime) -> None:
        """`found` names the files that changed without us."""
        groups: dict[tuple[str, str], list[str]] = {}
        for event, by, memory_id in self._compare(is_ours=not found):
            groups.setdefault((event, by), []).append(memory_id)
        root, via = self._store.project_root or "", _way_in(self._store, found)
        for (event, by), changed in groups.items():
            ids, words = changed[:_MOST_IDS], {}
            if event == "purged":  # If it was done on another machine, this is the last that we see of the words.
                with suppress(OSError, StorageError):
                    purged.note((), (self._before[one][0] for one in changed))
            if root and event not in ("edited", "purged", "moved"):
                words = dict(self._words(ids))
            more = len(changed) - len(ids)
            self._journal.add(now, event=event, root=root, by=by, via=via, ids=ids, more=more, words=words)

    def _words(self, ids: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
        for memory_id in self._before.keys() & ids:
            text, kind, place, section, key, secret, *_ = self._before[memory_id]
            if not secret:
                text, section, key = (purged.without_purged(words)[:_MOST_CHARACTERS] for words in (text, section, key))
                yield memory_id, {"text": text, "kind": kind, "place": place, "section": section, "key": key}

    def _compare(self, *, is_ours: bool) -> Iterator[tuple[str, str, str]]:
        """Each change, who made it if the files say, and the memory's id."""
        left, sql = dict(self._before), f"SELECT id, was, source, up, {_WATCHED} {_LIVE} AND id {ANY_OF}"
        for memory_id, was, source, up, *fields in self._db.execute(sql, (self._ids,)):
            old = left.pop(memory_id, None) or left.pop(was, None)
            if old and old != fields:
                yield "edited", self._last_event(memory_id)[1] if is_ours else "", memory_id
            elif not old and is_ours and up and self._last_event(memory_id)[0] in ("restored", *TOMBSTONES):
                yield "restored", self._journal.doer, memory_id
            elif not old:
                yield "added", "" if source == MANUAL else source, memory_id
        for memory_id in left:
            event, who = self._last_event(memory_id)
            if event not in TOMBSTONES:
                event, who = "removed", ""
            yield event, who, memory_id

    def _last_event(self, memory_id: str) -> tuple[str, str]:
        sql = """SELECT event, who FROM records WHERE (id = ?1 OR (was = ?1 AND was != '')) AND event != ''
            ORDER BY julianday("on") DESC, event = 'edited' LIMIT 1"""
        return self._db.execute(sql, (memory_id,)).fetchone() or ("", "")


def _way_in(store: Store, found: Collection[str]) -> str:
    """How these files came to change without us: "git" if HEAD has moved since they did, and else "file"."""
    if not found:
        return ""
    if store.project_root and (repository := git.enclosing(store.project_root)):
        with suppress(OSError):
            moved = os.path.getmtime(os.path.join(repository.folder, "logs", "HEAD"))
            if all(_changed_at(store.path(name)) <= moved for name in found):
                return "git"
    return "file"


def _changed_at(path: str) -> float:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return os.path.getmtime(path)
