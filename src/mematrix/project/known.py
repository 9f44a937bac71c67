"""The projects that this machine has seen. They are noted outside the store, since their paths hold only here."""

import os
from contextlib import suppress
from typing import Protocol

from mematrix.errors import StorageError
from mematrix.model.place import ProjectLabel
from mematrix.store.disk import files
from mematrix.store.disk.folders import state_folder
from mematrix.store.disk.layout import Store

_HISTORY = " history"  # added to the name of a store, it names a second folder of notes


class _Project(Protocol):
    root: str
    workspace_ids: tuple[str, ...]

    @property
    def ids(self) -> frozenset[str]: ...

    def label(self) -> ProjectLabel: ...


def _folder(home: str) -> str:
    return os.path.join(state_folder(), f"projects-{files.name_for(home)}")


def _path(home: str, root: str) -> str:
    """One small file for each folder, so that no two commands ever write the same list."""
    return os.path.join(_folder(home), files.name_for(root))


def _read(path: str) -> tuple[str, ProjectLabel]:
    label, _, root = os.fsdecode(files.contents(path)).partition("\n")
    return root, ProjectLabel(label)


def label_at(home: str, root: str) -> ProjectLabel:
    """The label that is noted for this very folder, if any."""
    return _read(_path(home, root))[1]


def note(store: Store, project: _Project) -> None:
    # The second note outlives a move, and another project at the same path gets its own.
    visit = " ".join((project.root, *sorted(project.ids), *project.workspace_ids))
    for path in (_path(store.folder, project.root), _path(store.folder + _HISTORY, visit)):
        if not os.path.exists(path):
            with suppress(StorageError):  # a sandbox may forbid it
                files.replace(path, os.fsencode(f"{project.label()}\n{project.root}"))


def history(store: Store) -> list[tuple[float, str, ProjectLabel]]:
    """When each project was first seen in each folder that it has been in, oldest first."""
    found = []
    for root, label, path in (*noted(store), *noted(Store(store.folder + _HISTORY))):
        with suppress(OSError):
            found.append((os.path.getmtime(path), root, label))
    return sorted(found)


def noted(store: Store) -> list[tuple[str, ProjectLabel, str]]:
    """Each project's root, the label that it had when first seen, and the file that says so."""
    folder = _folder(store.folder)
    paths = (os.path.join(folder, name) for name in files.names_in(folder) if not name.startswith("."))
    notes = ((*_read(path), path) for path in paths)
    return sorted((root, label, path) for root, label, path in notes if root)
