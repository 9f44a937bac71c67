"""What earlier reviews found by comparing memories, in a SQLite file beside the indexes. It holds no words."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field

from mematrix.features.review.concerns import digest
from mematrix.store.disk.folders import cache_folder
from mematrix.store.index import database

_PATIENCE = 2.0
_SCHEMA = ("CREATE TABLE known (found)", f"PRAGMA user_version = {database.VERSION}")


@dataclass
class Comparisons:
    """What is known of each entry, by its key."""

    subjects: dict[str, list[int]] = field(default_factory=dict)
    neighbours: dict[str, list[tuple[str, float, float]]] = field(default_factory=dict)  # key, score and cosine
    pairs: list[tuple[str, str, str]] = field(default_factory=list)  # check, earlier key and later key


def path_for(store_folder: str, root: str, *, by_meaning: bool) -> str:
    # `forget --purge` deletes every file here whose name begins with "index-".
    return os.path.join(cache_folder(), f"index-review-{digest(store_folder, root, by_meaning)}.sqlite")


def load(path: str) -> Comparisons:
    """A cache that can't be read counts as empty. One that is damaged or of another version is deleted."""
    try:
        with closing(database.open_file(path, _PATIENCE, _SCHEMA)) as db:
            for (found,) in db.execute("SELECT found FROM known"):
                return Comparisons(**json.loads(found))
    except (sqlite3.Error, OSError, ValueError, TypeError) as error:
        if not database.is_out_of_reach(error):
            with suppress(OSError):
                database.delete(path)
    return Comparisons()


def save(path: str, known: Comparisons) -> None:
    """It is all one row, so that two reviews at once never leave a mixture."""
    with suppress(sqlite3.Error, OSError), closing(database.open_file(path, _PATIENCE, _SCHEMA)) as db:
        db.execute("REPLACE INTO known (rowid, found) VALUES (1, ?)", (json.dumps(vars(known)),))
