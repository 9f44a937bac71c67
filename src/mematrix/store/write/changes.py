"""What one command changes, written in an order that is safe to interrupt.

History comes first, then new and changed memories, then tombstones, and removals last. So at every moment a memory's
words are in at least one file, and where two copies exist the later one, or its tombstone, hides the other.
"""

import os
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from mematrix.model.place import Place
from mematrix.model.record import ArchiveEvent, Record
from mematrix.store.disk import files, git
from mematrix.store.disk.folders import has_remote
from mematrix.store.disk.layout import ARCHIVE, Store
from mematrix.store.disk.usage import host_name
from mematrix.store.index.index import Index
from mematrix.store.write import driver
from mematrix.store.write.splice import MarkdownFile, Step, identity

_File = tuple[Index, str]


class Changes:
    def __init__(self, now: datetime) -> None:
        self.now = now
        self._history: dict[_File, list[Record]] = defaultdict(list)
        self._swaps: dict[_File, dict[Record, Record | None]] = defaultdict(dict)
        self._additions: dict[_File, dict[str, Record]] = defaultdict(dict)
        self._tombstones: dict[_File, list[Record]] = defaultdict(list)
        self._removals: dict[_File, dict[Record, Record | None]] = defaultdict(dict)
        self._archives: dict[Index, str] = {}
        self._spellings: dict[Index, dict[str, str]] = {}  # each file's name, by its lower case
        self._pending: dict[str, tuple[_File, Record | None]] = {}  # by id: its file, and what it is swapped for
        self._new_in: dict[_File, tuple[_File, None]] = {}  # shared by a file's additions, of which there may be many

    def destination(self, index: Index, place: Place) -> str:
        """The file for a place: the one that is there, however its name is capitalised, or else a new one."""
        name, present = index.store.name_for(place), index.listing.stamps
        if name in present:
            return name
        if index not in self._spellings:
            self._spellings[index] = {one.lower(): one for one in sorted(present, reverse=True)}
        return self._spellings[index].get(name.lower(), name)

    def add(self, index: Index, record: Record) -> None:
        file = index, self.destination(index, record.place)
        self._additions[file][record.id] = record
        self._pending[record.id] = self._new_in.setdefault(file, (file, None))

    def swap(self, index: Index, old: Record, new: Record) -> None:
        """Put `new` on the lines of `old`, which may itself be waiting to be written."""
        file, stored = self._pending.get(old.id, (_file_of(index, old), identity(old)))
        if stored:
            self._swaps[file][stored] = new
        else:
            self._additions[file][old.id] = new
        self._pending[new.id] = file, stored

    def remove(self, index: Index, old: Record) -> None:
        """Take out the lines of `old`, or call off writing them."""
        file, stored = self._pending.get(old.id, (None, None))
        if file and not stored and not old.line:
            del self._additions[file][old.id]
        elif file and stored and self._swaps[file].get(stored) is old:
            del self._swaps[file][stored]
            self._removals[file][stored] = None
        else:
            self._removals[_file_of(index, old)][identity(old)] = None

    def log(self, index: Index, event: ArchiveEvent) -> None:
        if index not in self._archives:
            self._archives[index] = _archive_name(index.store, self.now)
        file = index, self._archives[index]
        (self._history if event.event == "edited" else self._tombstones)[file].append(event)

    def indexes(self) -> set[Index]:
        return {index for (index, _), _ in self._steps()}

    def _steps(self) -> list[tuple[_File, Step]]:
        additions = {file: list(records.values()) for file, records in self._additions.items()}
        order: list[Mapping[_File, Step]] = [self._history, self._swaps, additions, self._tombstones, self._removals]
        return [(file, step) for steps in order for file, step in steps.items() if step]

    def write(self) -> None:
        for name, swaps in self._swaps.items():
            for old in swaps:
                # A swap also removes exact copies. Removing them again could take out the new line instead.
                self._removals[name].pop(old, None)
        steps = self._steps()
        opened = {file: MarkdownFile(*file, self.now) for file, _ in steps}
        for file, step in steps:
            opened[file].change(step)
        for index in self.indexes():
            driver.register(index.store)
            if not index.store.project_root and has_remote(index.store.folder):
                from mematrix.store.disk import remote

                remote.start_exchange(index.store)


def _archive_name(store: Store, now: datetime) -> str:
    """In a project, each commit gets an archive file of its own, so it can be merged, picked or reverted anywhere."""
    name = f"{ARCHIVE}/{now:%Y-%m}"
    if store.project_root and (repository := git.enclosing(os.path.realpath(store.folder))):
        stash = git.text_of(repository.common, "refs", "stash")  # `git stash pop` fails if one of its files exists
        writer = f"{host_name()} {repository.folder} {repository.branch} {repository.commit} {stash}"
        name += f"-{files.name_for(writer)}"
    return f"{name}.md"


def _file_of(index: Index, record: Record) -> _File:
    return index, index.store.name_of(record.path)
