"""When a tombstone hides a line that is still in a file.

A merge can bring back a line that was removed, and its tombstone must go on hiding it. But `git stash`, or a backup
copied over the store, takes the files back in time and leaves the newer archive. Then the replacement is gone, and the
old line is all that there is.
"""

import json
import sqlite3
from collections.abc import Collection

from mematrix.model.record import TOMBSTONES, ArchiveEvent, Record
from mematrix.store.index.database import RECORD_COLUMNS, from_columns
from mematrix.store.index.positions import FIRST_ARCHIVED


def affected(db: sqlite3.Connection, ids: Collection[str]) -> list[str]:
    """These ids, and those of every memory that gave way to them, directly or through others."""
    rows = db.execute(
        "WITH RECURSIVE chain(id) AS (SELECT value FROM json_each(?) UNION SELECT records.id FROM chain"
        """ CROSS JOIN records ON "into" = chain.id AND "into" != '') SELECT id FROM chain""",
        (json.dumps(sorted(ids)),),
    )
    return [memory_id for (memory_id,) in rows]


def hides(db: sqlite3.Connection, line: Record) -> bool:
    """Whether the memory was removed after this line was written, and whatever replaced it is accounted for."""
    # The user's archive also keeps projects' memories, whose tombstones say nothing about a personal line.
    own = (one for one in _tombstones(db, line.id) if not one.is_shared or line.is_shared)
    waiting = [one for one in own if one.event == "purged" or one.written > line.written]
    seen = {line.id}
    while waiting:
        tombstone = waiting.pop()
        if tombstone.event not in ("replaced", "merged") or not tombstone.into:
            return True
        if tombstone.into not in seen:
            seen.add(tombstone.into)
            # The memory that a merge keeps was there before too, so only a line written since holds both wordings.
            since = tombstone.written if tombstone.event == "merged" else None
            if any(since is None or one.written >= since for one in _records(db, tombstone.into, archived=False)):
                return True
            waiting += _tombstones(db, tombstone.into)
    return False


def _tombstones(db: sqlite3.Connection, memory_id: str) -> list[ArchiveEvent]:
    """A memory's tombstones since it was last restored."""
    events = [one for one in _records(db, memory_id, archived=True) if isinstance(one, ArchiveEvent)]
    restored = max((one.written for one in events if one.event == "restored"), default=0)
    return [one for one in events if one.event == "purged" or (one.event in TOMBSTONES and one.written >= restored)]


def _records(db: sqlite3.Connection, memory_id: str, *, archived: bool) -> list[Record]:
    sql = f"SELECT {RECORD_COLUMNS} FROM records WHERE id = ? AND (n >= {FIRST_ARCHIVED}) = ?"
    return [from_columns(row, "") for row in db.execute(sql, (memory_id, archived))]
