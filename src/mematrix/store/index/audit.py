"""Comparing an index with the files, to find damage that raises no error."""

import sqlite3
from contextlib import closing
from datetime import datetime

from mematrix.errors import StorageError
from mematrix.i18n import tr
from mematrix.store.disk import files
from mematrix.store.disk.encoding import decode
from mematrix.store.index import database
from mematrix.store.index.index import Index
from mematrix.store.index.rows import read_file


def is_sound(index: Index, now: datetime) -> bool:
    """Whether a refreshed index says what the files say. Raises StorageError if its file can't be used at all."""
    path = database.path_for(index.store.folder)
    try:
        with closing(database.open_file(path, patience=10)) as connection:
            connection.execute("INSERT INTO search (search) VALUES ('integrity-check')")
            if connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                return False
    except (sqlite3.Error, OSError) as error:
        if database.is_out_of_reach(error):
            cause = tr("The index can't be saved ({error}), so each command is slower than it need be.", error=error)
            remedy = tr("Make its folder writable. No memory is at risk.")
            raise StorageError(cause, remedy=remedy, code="index-not-saved") from None
        return False
    in_files: set[tuple[object, ...]] = set()
    for name in index.listing.stamps:
        try:
            records = read_file(index.store, name, decode(files.read(index.store.path(name))[0]), now)[0].records
        except (FileNotFoundError, StorageError):
            continue
        in_files.update((name, one.line, one.id, one.text, one.reason) for one in records)
    return in_files == set(index.rows("SELECT path, line, iif(copy_of = '', id, copy_of), text, reason FROM records"))


def discard(index: Index) -> None:
    """Delete the index, so that its next refresh builds it anew."""
    index.close()
    database.delete(database.path_for(index.store.folder))
