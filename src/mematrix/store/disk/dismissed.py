"""The findings of `review` that were dismissed, kept under `.dismissed/` in a store.

Each is a file of its own, and all have the same content. So neither git nor a sync tool ever has to merge one, and
writing one needs no lock. The name is the finding's key.
"""

import os
from contextlib import suppress

from mematrix.i18n import marked
from mematrix.store.disk import files
from mematrix.store.disk.layout import Store

_FOLDER = ".dismissed"
_CONTENT = b"A finding of `mematrix review` was dismissed. Delete this file to see it again.\n"


def keys(store: Store) -> frozenset[str]:
    if _is_redirected(store):
        return frozenset()
    return frozenset(files.names_in(store.path(_FOLDER)))


def path_of(store: Store, key: str) -> str:
    return store.path(f"{_FOLDER}/{key}")


def add(store: Store, key: str) -> None:
    _check(store)
    if not os.path.lexists(path_of(store, key)):
        files.replace(path_of(store, key), _CONTENT)


def remove(store: Store, key: str) -> None:
    _check(store)
    with files.saving(path_of(store, key)), suppress(FileNotFoundError):
        os.unlink(path_of(store, key))


def _is_redirected(store: Store) -> bool:
    """A cloned repository must not be able to choose where we write."""
    folder = store.path(_FOLDER)
    return bool(store.project_root) and (os.path.islink(folder) or not store.allows(folder))


def _check(store: Store) -> None:
    store.check_format()
    if _is_redirected(store):
        cause = marked("it leads out of the project's memory, so nothing was written there.")
        raise files.refusal(store.path(_FOLDER), cause, marked("Replace the link with a real folder."))
    files.check_writable(store.folder)
