"""The projects that this machine has seen. They are noted outside the store, since their paths hold only here."""

import os
import zlib
from contextlib import suppress

from mematrix.errors import StorageError
from mematrix.model.place import ProjectLabel
from mematrix.project.finding import Project
from mematrix.store.disk import files
from mematrix.store.disk.folders import state_folder
from mematrix.store.disk.layout import Store


def _folder(store: Store) -> str:
    return os.path.join(state_folder(), f"projects-{zlib.crc32(os.fsencode(store.folder)):08x}")


def note(store: Store, project: Project) -> None:
    """One small file for each folder, so that no two commands ever write the same list."""
    path = os.path.join(_folder(store), f"{zlib.crc32(os.fsencode(project.root)):08x}")
    if not os.path.exists(path):
        with suppress(StorageError):  # a sandbox may forbid it
            files.replace(path, os.fsencode(f"{project.label()}\n{project.root}"))


def noted(store: Store) -> list[tuple[str, ProjectLabel, str]]:
    """Each project's root, the label that it had when first seen, and the file that says so."""
    found = []
    with suppress(OSError):
        for entry in list(os.scandir(_folder(store))):
            with suppress(OSError, StorageError):
                label, _, root = os.fsdecode(files.read(entry.path)[0]).partition("\n")
                if root and not entry.name.startswith("."):
                    found.append((root, ProjectLabel(label), entry.path))
    return sorted(found)
