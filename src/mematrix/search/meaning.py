"""Search by meaning: the vectors of a view's memories, made as they are met. NumPy loads only once one is needed."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import lru_cache

from mematrix.errors import Problem
from mematrix.i18n import tr
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.search.model import files
from mematrix.store.disk.programs import start_detached
from mematrix.store.index.terms import by_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from mematrix.search.model.encoder import Encoder, Floats
    from mematrix.search.similarity import Layout, Similarities
    from mematrix.store.index.index import Progress
    from mematrix.store.index.vectors import VectorCache

    T = TypeVar("T")

Warn = Callable[[Problem], None]

# How many characters of new memories one command embeds: some forty memories, in about half a second.
ALLOWANCE = 4000
_LEAST_COST = 50  # of one memory, however short
_LOOKED_AT = 200  # more memories than one command's allowance covers
_BACKLOG_SHARE = 20  # A backlog is long if it has a memory for each so many characters of the allowance.
BACKGROUND_SHARE = 2000  # memories that one process in the background embeds
VECTOR_BYTES = files.WIDTH + 4
_PATIENCE = 2.0
_BATCH = 32
_MOST_THREADS = 8
_last_read: dict[object, tuple[list[bytes], Layout]] = {}


def unheard(_problem: Problem) -> None:
    """A `Warn` for callers that have nobody to tell."""


def model_problem() -> Problem | None:
    """What is wrong with the model, if search by meaning is on. This reads the whole model."""
    if not files.is_on():
        return None
    return files.find_problem(files.model_folder(), thorough=True)


def wording_of(record: Record) -> str:
    """What a memory states. Its `needed_for` is left out: two memories needed for one task need not be alike."""
    from mematrix.store.index.vectors import wording

    return wording(record.key, record.text, record.reason)


def erase_vectors(view: View, records: Iterable[Record]) -> None:
    """Erase these purged lines' vectors, whether or not meaning is on. Raises OSError if that can't be done."""
    from mematrix.store.index import database, vectors

    texts = [vectors.wording(one.key, one.text, one.reason, end) for one in records for end in ("", one.needed_for)]
    for path in vectors.paths():
        if path == cache_path():
            try:
                with closing(vectors.VectorCache(path, VECTOR_BYTES, 5 * _PATIENCE)) as cache:
                    cache.erase(texts, view.indexes)
                continue
            except (sqlite3.Error, ValueError, TypeError):
                pass
        database.delete(path)


def cache_path() -> str:
    from mematrix.store.index.vectors import path_for

    return path_for(files.REVISION[:8])


@lru_cache(maxsize=1)
def _encoder(folder: str, _inode: int) -> Encoder:
    """A server maps the weights once, and again if they are installed anew."""
    from mematrix.search.model.encoder import Encoder

    return Encoder(folder)


class Meaning:
    """One command's use of the model. While it is off or unusable, every method gives None."""

    def __init__(self, view: View, warn: Warn = unheard, allowance: int = ALLOWANCE) -> None:
        self._view, self._warn, self._allowance = view, warn, allowance
        self._long_backlog = allowance // _BACKLOG_SHARE
        self._folder = files.model_folder()
        self._stored: tuple[list[bytes], Layout] | None = None
        self.is_on = files.is_on()
        if self.is_on and (problem := files.find_problem(self._folder)):
            self._give_up(problem)

    def _give_up(self, problem: Problem) -> None:
        self.is_on = False
        self._warn(problem)

    def of_texts(self, texts: Sequence[str]) -> Floats | None:
        """A row of length 1 for each text, so that the product of two rows is their cosine. Nothing is kept."""
        if self.is_on:
            try:
                return _encoder(self._folder, os.stat(os.path.join(self._folder, files.LAYERS)).st_ino).embed(texts)
            except (ImportError, OSError, sqlite3.Error, ValueError, LookupError, TypeError) as error:
                self._give_up(files.unusable(self._folder, tr("it could not be loaded ({error}).", error=error)))
        return None

    def of_records(self, records: Sequence[Record]) -> Floats | None:
        """A row for each record. Those that have no vector yet, and are beyond the allowance, get zeros."""

        def read(cache: VectorCache) -> Floats:
            from mematrix.search.similarity import unpack

            rows = self._rows(cache, list(map(wording_of, records)))
            return unpack(cache.blobs(), rows)

        return self._with_cache(read)

    def compare(self, text: str, *, keep: bool = False) -> Similarities | None:
        """How near each memory is to a text. `keep` caches the text's own vector, because it will be a memory."""
        if (vectors := self.of_texts([text])) is None:
            return None

        def scan(cache: VectorCache) -> Similarities:
            from mematrix.search.similarity import Similarities, pack

            self._stored = self._stored or self._read(cache)
            if keep:
                with suppress(sqlite3.OperationalError):
                    cache.add({text: pack(vectors)[0]})
            return Similarities(vectors[0], *self._stored)

        return self._with_cache(scan)

    def progress(self) -> tuple[int, int] | None:
        """How many of the view's records have a vector, and how many there are."""
        layout = self._with_cache(self._checked_layout)
        if not layout:
            return None
        return len(layout.rows) - len(layout.missing()), len(layout.rows)

    def embed_all(self, report: Progress | None, most: int | None = None) -> None:
        """Embed every memory on several cores, or so many on one. Each batch is kept as soon as it is done."""
        from concurrent.futures import ThreadPoolExecutor

        def embed(cache: VectorCache) -> None:
            new = _unknown(cache, list(self._wordings(self._layout(cache).missing()[:most]).values()))
            batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
            pool = ThreadPoolExecutor(1 if most else min(os.cpu_count() or 1, _MOST_THREADS))
            try:
                done = 0
                for batch, vectors in zip(batches, pool.map(self._packed, batches), strict=True):
                    cache.add(vectors)
                    done += len(batch)
                    if report:
                        report(tr("Embedding"), done, len(new))
            finally:
                pool.shutdown(cancel_futures=True)
                self._checked_layout(cache)

        self._with_cache(embed)

    def _with_cache(self, action: Callable[[VectorCache], T]) -> T | None:
        """Do something with the cache of vectors. A damaged one is started anew."""
        if not self.is_on:
            return None
        from mematrix.store.index import database
        from mematrix.store.index.vectors import VectorCache

        path = cache_path()
        for is_last_try in (False, True):
            try:
                if is_last_try:
                    self._stored = None
                    database.delete(path)
                with closing(VectorCache(path, VECTOR_BYTES, _PATIENCE)) as cache:
                    result = action(cache)
                return result if self.is_on else None
            except (sqlite3.Error, OSError, ValueError, TypeError, IndexError) as error:
                if is_last_try or database.is_out_of_reach(error):
                    cause = tr("it can't be used ({error}), so search goes by keywords alone.", error=error)
                    self._give_up(Problem("vectors", cause, tr("Check that folder's permissions and the disk."), path))
                    break
        return None

    def _read(self, cache: VectorCache) -> tuple[list[bytes], Layout]:
        """The vectors and their layout. A server reads them again only when the cache or a store has changed."""
        version = cache.version(self._view.indexes)
        if stored := _last_read.get(version):
            return stored
        _last_read.clear()
        layout = self._catch_up(cache)
        stored = cache.blobs(), layout
        if not layout.missing():
            _last_read[version] = stored
        return stored

    def _layout(self, cache: VectorCache, added: dict[int, int] | None = None) -> Layout:
        from mematrix.search.similarity import Layout

        added = added or {}
        own = {
            base: {n: added[base + n] for n in some} for _, base, some in by_store(self._view.queries.bases(), added)
        }
        stores = ((base, cache.layout(index, own.get(base))) for index, base in self._view.queries.bases())
        return Layout([(base + first, rows) for base, found in stores for first, rows in found])

    def _checked_layout(self, cache: VectorCache) -> Layout:
        """The layout, after looking again for every vector that it lists as missing."""
        texts = self._wordings(self._layout(cache).missing())
        return self._layout(cache, dict(zip(texts, cache.rows_of(texts.values()), strict=True)))

    def _catch_up(self, cache: VectorCache) -> Layout:
        """Embed as many of the memories that have no vector as the allowance covers."""
        layout = self._layout(cache)
        if not (missing := layout.missing()):
            return layout
        texts = self._wordings(missing[:_LOOKED_AT])
        layout = self._layout(cache, dict(zip(texts, self._rows(cache, list(texts.values())), strict=True)))
        if len(layout.missing()) > self._long_backlog:
            folders = self._view.here.root, self._view.user.store.folder
            start_detached(["semantic", "embed"], f"{cache_path()}.lock", *folders)
        return layout

    def _wordings(self, numbers: list[int]) -> dict[int, str]:
        from mematrix.store.index.vectors import wordings

        stores = by_store(self._view.queries.bases(), numbers)
        found = {base + number: text for index, base, own in stores for number, text in wordings(index, own).items()}
        return {number: found[number] for number in numbers}

    def _rows(self, cache: VectorCache, texts: list[str]) -> list[int]:
        """The rows of these texts' vectors, after embedding the new ones that the allowance covers."""
        new = []
        for text in _unknown(cache, texts):
            if self._allowance > 0:
                self._allowance -= max(len(text), _LEAST_COST)
                new.append(text)
        if new:
            # In a sandbox the cache may be read-only. What it already holds still serves.
            with suppress(sqlite3.OperationalError):
                cache.add({})  # If it is read-only, this fails before any time is spent on embedding.
                cache.add(self._packed(new))
        return cache.rows_of(texts)

    def _packed(self, texts: list[str]) -> dict[str, bytes]:
        from mematrix.search.similarity import pack

        vectors = self.of_texts(texts)
        if vectors is None:
            return {}
        return dict(zip(texts, pack(vectors), strict=True))


def _unknown(cache: VectorCache, texts: list[str]) -> list[str]:
    return list(dict.fromkeys(text for text, row in zip(texts, cache.rows_of(texts), strict=True) if row < 0))
