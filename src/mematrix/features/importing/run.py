"""`import`: bringing in the memory that other tools keep. A file that can't be understood is left out whole."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from mematrix.errors import MematrixError, Problem
from mematrix.features.caller import Caller
from mematrix.features.importing.again import EarlierImports
from mematrix.features.importing.discovery import discover
from mematrix.features.importing.formats.board import is_database
from mematrix.features.importing.formats.reading import UnreadableError
from mematrix.features.importing.formats.sources import files_in, has_only_our_block
from mematrix.features.importing.placing import Placing, Source
from mematrix.features.importing.saver import Saver
from mematrix.features.importing.targets import Targets
from mematrix.features.memories.routing import parse_place
from mematrix.features.memories.validate import Paths
from mematrix.features.writing import writing
from mematrix.i18n import plural, sentences, tr
from mematrix.model.limits import IMPORT_BYTES, MIB, spell_size
from mematrix.model.memory import Memory
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record

# One write takes about this much text, counting each memory's bookkeeping. That bounds the memory that an import
# needs, and lets other commands write in between.
_BATCH_BYTES = 2 * MIB
_RECORD_BYTES = 150
_STRIDE = 500
_MOST_SHOWN = 1000


@dataclass(frozen=True, slots=True)
class ImportedFile:
    path: str
    format: str | None = None  # markdown, mcp-memory, entries, board or export
    added: int = 0
    merged: int = 0  # a stored memory got a reason, tags or a later wording from it
    duplicates: int = 0
    places: tuple[str, ...] = ()
    error: str | None = None  # why nothing of it was imported
    forgotten: int = 0  # lines that were left out, because their memories have been forgotten


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    scope: str  # where it would go: global or project
    files: int
    size: int
    project: str | None = None  # the project that it would be tied to in global memory


@dataclass(frozen=True, slots=True)
class Imported:
    files: tuple[ImportedFile, ...] = ()
    added: int = 0
    merged: int = 0
    duplicates: int = 0
    found: tuple[Found, ...] = ()  # when no path was given
    memories: tuple[Memory, ...] = ()  # in a dry run, the first of those that it would add
    outdated: tuple[Memory, ...] = ()  # imported earlier, and held back because their lines have changed or gone


@dataclass(slots=True)
class _File:
    path: str
    given: str  # the argument that led to it
    error: str | None = None
    format: str | None = None
    outcomes: Counter[str] = field(default_factory=Counter)
    places: dict[str, None] = field(default_factory=dict)

    def refuse(self, error: MematrixError) -> None:
        where, line = self.path, error.problem.line
        if line and is_database(self.path):
            where, line = tr("{path}, row {number}", path=self.path, number=line), 0
        cause = sentences(error.message, tr("Nothing of it was imported."))
        self.error = str(Problem(error.problem.code, cause, error.remedy, where, line))

    def report(self) -> ImportedFile:
        tally = self.outcomes
        counts = tally["added"] + tally["returned"], tally["merged"], tally["duplicate"]
        return ImportedFile(self.path, self.format, *counts, tuple(self.places), self.error, tally["forgotten"])


def import_(caller: Caller, paths: Paths, *, to: str | None, dry_run: bool, allow_secret: bool) -> Imported:
    place = parse_place(to, has_workspace=caller.workspace is not None) if to else None
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
    if not named:
        return Imported(found=tuple(_found(caller)))
    files = _list_files([os.path.abspath(os.path.join(caller.cwd, os.path.expanduser(path))) for path in named])
    # A single file that is over the limit is refused alone, later.
    if sum(size for file in files if (size := _size(file.path)) <= IMPORT_BYTES) > IMPORT_BYTES:
        cause = tr("These files are over the limit of {limit} for one import.", limit=spell_size(IMPORT_BYTES))
        raise MematrixError(cause, remedy=tr("Nothing was imported. Import them a few at a time."), code="too-large")
    with suppress(MemoryError):  # the error is raised below, once what was read has been let go
        return _Run(caller, Placing(caller, place, allow_secret=allow_secret), dry_run=dry_run).through(files)
    remedy = tr("Split it up and run it again. What has been imported so far is not added twice.")
    raise MematrixError(tr("There is not enough memory for this import."), remedy=remedy, code="out-of-memory")


def _found(caller: Caller) -> Iterator[Found]:
    targets = Targets(caller)
    for path in discover(caller.here.root, os.environ, is_project=caller.project is not None):
        try:
            targets.check(path, path)
        except UnreadableError as error:
            caller.notice("unimportable", error.message, error.remedy, path)
            continue
        files = [file for file in _list_files([path]) if not file.error and _size(file.path)]
        if files := [file for file in files if not has_only_our_block(file.path, caller.now())]:
            target = targets.target(files[0].path, path)
            name = ProjectLabel(target.project).name if target.scope == "global" else ""
            yield Found(path, target.scope, len(files), sum(_size(file.path) for file in files), name or None)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _list_files(paths: list[str]) -> list[_File]:
    """Each file once, however many names it has."""
    files: dict[str, _File] = {}
    for given in paths:
        whole, found = _File(given, given), []
        try:
            if os.path.isdir(given) and not (found := [_File(path, given) for path in files_in(given)]):
                raise UnreadableError(tr("This folder has no Markdown or memory files."), tr("Check the path."))
        except UnreadableError as error:
            whole.refuse(error)
        for file in found or [whole]:
            files.setdefault(os.path.realpath(file.path), file)
    return list(files.values())


class _Run:
    """Reads one file at a time, and saves what has gathered whenever that is enough for one write."""

    def __init__(self, caller: Caller, placing: Placing, *, dry_run: bool) -> None:
        self.caller, self.placing, self.dry_run = caller, placing, dry_run
        self.waiting: list[tuple[_File, Source, Record]] = []
        self.waiting_bytes = 0
        self.shown: list[Memory] = []
        self.earlier = EarlierImports(caller, placing.place)
        self.done, self.total = 0.0, 0  # in bytes of the files

    def through(self, files: list[_File]) -> Imported:
        self.total = sum(min(_size(file.path), IMPORT_BYTES) for file in files)
        for file in (file for file in files if not file.error):
            try:
                source = self.placing.read(file.path, file.given)
            except MematrixError as error:
                file.refuse(error)
                continue
            file.format = source.format
            self.earlier.compare(source)
            self._queue(file, source)
        self._save()
        outdated = self.earlier.outdated(dry_run=self.dry_run)
        self._progress(self.total)
        for file in files:
            if returned := file.outcomes["returned"]:
                cause = plural(
                    returned,
                    "it brings back {n} memory that you forgot.",
                    "it brings back {n} memories that you forgot.",
                )
                self.caller.notice("brings-back", cause, path=file.path)
        reports = tuple(file.report() for file in files)
        added, merged = sum(one.added for one in reports), sum(one.merged for one in reports)
        duplicates = sum(one.duplicates for one in reports)
        return Imported(reports, added, merged, duplicates, (), tuple(self.shown), outdated)

    def _progress(self, done: float) -> None:
        if self.caller.progress:
            self.caller.progress(tr("Importing"), int(done), self.total)

    def _queue(self, file: _File, source: Source) -> None:
        share = _size(file.path) / max(len(source.records), 1)
        source.records.reverse()
        while source.records:
            self.waiting.append((file, source, record := source.records.pop()))
            self.waiting_bytes += len(record.text) + len(record.reason) + _RECORD_BYTES
            self.done += share
            if len(self.waiting) % _STRIDE == 0:
                self._progress(min(self.done, self.total - 1))
            if self.waiting_bytes > _BATCH_BYTES:
                self._save()

    def _save(self) -> None:
        waiting, self.waiting, self.waiting_bytes = self.waiting, [], 0
        if not waiting:
            return
        records = [record for _, _, record in waiting]
        stores = {self.caller.store_for(place) for place in {record.place for record in records}}
        # A dry run keeps nothing between parts, so it may count a line that a later part repeats as new twice.
        with writing(self.caller, *stores, dry_run=self.dry_run) as writer:
            saver = Saver(writer, self.earlier.known, records)
            for file, source, record in waiting:
                saved = saver.save(record, source)
                file.outcomes[saved.outcome] += 1
                if saved.outcome not in ("duplicate", "forgotten"):
                    file.places[saved.record.place] = None
                if self.dry_run and saved.outcome in ("added", "returned") and len(self.shown) < _MOST_SHOWN:
                    self.shown.append(writer.view.presenter.memory(saved.record))
