"""The cache of memories' vectors: one SQLite file for each model, which all stores share and no index rebuild touches.

A vector is found by a hash of its text, and has a row number. Vectors are packed many to a blob, because a search
reads them all. For each Markdown file, a list gives the row of each of its records, so that a search need not hash
every text again.
"""

import os
import sqlite3
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from json import dumps

from mematrix.store.disk import files
from mematrix.store.disk.folders import cache_folder
from mematrix.store.index.conditions import ANY_OF
from mematrix.store.index.index import Index
from mematrix.store.index.positions import ARCHIVE_SLOTS, PLACE_BITS

MISSING = -1  # the row of a text that has no vector yet
_ROWS_A_BLOB = 128
_PREFIX = "vectors-"
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS texts (hash INTEGER PRIMARY KEY, row);
    CREATE TABLE IF NOT EXISTS blobs (n INTEGER PRIMARY KEY, vectors);
    CREATE TABLE IF NOT EXISTS files (store, name, version, rows, PRIMARY KEY (store, name)) WITHOUT ROWID;
"""


def wording(key: str, text: str, reason: str, needed_for: str = "") -> str:
    """The words of a memory that are embedded. Backticks only distract the model."""
    statement = f"{key}{': ' if key else ''}{text} {reason}".strip()
    return f"{statement} {needed_for}".replace("`", "").strip()


def wordings(index: Index, numbers: Iterable[int]) -> dict[int, str]:
    """The same, by record number."""
    sql = f"SELECT n, key, text, reason, needed_for FROM records WHERE n {ANY_OF} ORDER BY n"
    found = index.rows(sql, (dumps(list(numbers)),))
    return {number: wording(*parts) for number, *parts in found}


def _files(index: Index) -> list[tuple[str, int, int, int]]:
    """Each file that is searched, in order: its name, first record's number, count of records, and version."""
    # Another release may divide the same bytes into other records, so the index's own version counts too.
    release = index.rows("PRAGMA user_version")[0][0]
    return index.rows(
        f"SELECT name, slot << {PLACE_BITS}, count, (size << 32) + crc + {release} FROM files"
        f" WHERE count AND slot < {ARCHIVE_SLOTS} ORDER BY slot"
    )


def _hashes(texts: Iterable[str]) -> list[int]:
    from hashlib import blake2b  # a search that meets no new text is spared loading OpenSSL

    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return [int.from_bytes(digest, signed=True) for digest in digests]


def path_for(model: str) -> str:
    return os.path.join(cache_folder(), f"{_PREFIX}{model}.sqlite")


def paths() -> list[str]:
    """The caches that exist, whatever their model."""
    with suppress(FileNotFoundError, NotADirectoryError):
        names = os.listdir(folder := cache_folder())
        return [os.path.join(folder, name) for name in names if name.startswith(_PREFIX) and name.endswith(".sqlite")]
    return []


class VectorCache:
    """Raises sqlite3.Error or OSError if the file is damaged or out of reach. All vectors have `size` bytes."""

    def __init__(self, path: str, size: int, patience: float) -> None:
        self._path, self._size = path, size
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=patience, isolation_level=None)
        try:
            self._db.executescript(_SCHEMA)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def version(self, indexes: Iterable[Index]) -> object:
        """Stays equal while the cache and these stores' files are unchanged."""
        stores = ((index.store.folder, *_files(index)) for index in indexes)
        return self._path, files.stamp(os.stat(self._path)), *stores

    def blobs(self) -> list[bytes]:
        """Every vector, in the order of the rows. An erased one is all zeros."""
        return [blob for (blob,) in self._db.execute("SELECT vectors FROM blobs ORDER BY n")]

    def rows_of(self, texts: Iterable[str]) -> list[int]:
        return self._rows(_hashes(texts))

    def _rows(self, hashes: list[int]) -> list[int]:
        known = dict(self._db.execute(f"SELECT hash, row FROM texts WHERE hash {ANY_OF}", (dumps(hashes),)))
        return [known.get(one, MISSING) for one in hashes]

    def add(self, vectors: Mapping[str, bytes]) -> None:
        """Keep the vectors of these texts, except those that another process has kept meanwhile."""
        hashes = _hashes(vectors)
        with self._writing():
            last = self._db.execute("SELECT n, vectors FROM blobs ORDER BY n DESC LIMIT 1").fetchone()
            number, tail = last or (0, b"")
            for one, row, vector in zip(hashes, self._rows(hashes), vectors.values(), strict=True):
                if row == MISSING:
                    row = number * _ROWS_A_BLOB + len(tail) // self._size
                    self._db.execute("INSERT INTO texts VALUES (?, ?)", (one, row))
                    tail += vector
            step = _ROWS_A_BLOB * self._size
            blobs = [(number + start // step, tail[start : start + step]) for start in range(0, len(tail), step)]
            self._db.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", blobs)

    def layout(self, index: Index, added: Mapping[int, int] | None = None) -> list[tuple[int, bytes]]:
        """For each file of a store, in order: its first record's number, and its records' rows as 32-bit integers.

        `added` has the rows, by record number, of vectors that were missing.
        """
        store = os.fsencode(index.store.folder)
        sql = "SELECT name, version, rows FROM files WHERE store = ?"
        known = {name: (version, rows) for name, version, rows in self._db.execute(sql, (store,))}
        filled = {number >> PLACE_BITS << PLACE_BITS for number in added or ()}
        layout, changed = [], []
        for name, first, count, version in _files(index):
            listed, rows = known.pop(name, (None, b""))
            if listed != version:
                rows = array("i", self.rows_of(wordings(index, range(first, first + count)).values())).tobytes()
                changed.append((store, name, version, rows))
            elif added and first in filled:
                rows = array("i", (added.get(n, row) for n, row in enumerate(array("i", rows), first))).tobytes()
                changed.append((store, name, version, rows))
            layout.append((first, rows))
        if changed or known:
            # Only time is lost if the lists can't be kept.
            with suppress(sqlite3.OperationalError), self._writing():
                self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", changed)
                self._db.executemany("DELETE FROM files WHERE store = ? AND name = ?", [(store, n) for n in known])
        return layout

    def erase(self, texts: Collection[str], indexes: Sequence[Index]) -> None:
        """Erase these texts' vectors, and every vector whose text is in no store: it may be an earlier wording."""
        for index in indexes:
            self.layout(index)
        with self._writing():
            lists = self._db.execute("SELECT rows FROM files").fetchall()
            kept = {row for (rows,) in lists for row in array("i", rows)} - set(self.rows_of(texts))
            erased = {row for (row,) in self._db.execute("SELECT row FROM texts")} - kept
            self._db.execute(f"DELETE FROM texts WHERE row {ANY_OF}", (dumps(list(erased)),))
            for row in erased:
                with self._db.blobopen("blobs", "vectors", row // _ROWS_A_BLOB) as blob:
                    blob.seek(row % _ROWS_A_BLOB * self._size)
                    blob.write(bytes(self._size))
            stale = [(rows,) for (rows,) in lists if not erased.isdisjoint(array("i", rows))]
            self._db.executemany("DELETE FROM files WHERE rows = ?", stale)
