"""The cosine between one vector and every memory's. Vectors are kept as a byte for each number, and a scale."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from mematrix.search.model.files import WIDTH
from mematrix.store.index.vectors import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.search.model.encoder import Floats

_PACKED = np.dtype([("values", "i1", WIDTH), ("scale", "<f4")])
_CROWD = 5


def pack(vectors: Floats) -> list[bytes]:
    packed = np.empty(len(vectors), _PACKED)
    packed["scale"] = np.abs(vectors).max(1) / 127
    packed["values"] = np.rint(vectors / packed["scale"][:, None])
    return [row.tobytes() for row in packed]


def unpack(blobs: Sequence[bytes], rows: Sequence[int]) -> Floats:
    """The vectors in these rows. A missing one is all zeros, and so is like nothing."""
    size = _PACKED.itemsize
    parts = []
    for row in rows:
        if row == MISSING:
            parts.append(bytes(size))
        else:
            blob, place = divmod(row, len(blobs[0]) // size)
            parts.append(blobs[blob][place * size : (place + 1) * size])
    packed = np.frombuffer(b"".join(parts), _PACKED)
    vectors: Floats = packed["values"] * packed["scale"][:, None]
    return vectors


class Layout:
    """Every record's number, in order, and the row of its vector."""

    def __init__(self, files: Sequence[tuple[int, bytes]]) -> None:
        self.rows = np.frombuffer(b"".join(rows for _, rows in files), np.int32)
        counts = np.array([len(rows) // 4 for _, rows in files], np.int64)
        firsts = np.array([first for first, _ in files], np.int64)
        self.numbers = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(len(self.rows))

    def missing(self) -> list[int]:
        """The records with no vector: the topics first, and then the newest days."""
        numbers: list[int] = self.numbers[self.rows == MISSING][::-1].tolist()
        return numbers


class Similarities:
    """How near each memory that has a vector is to one text, by record number."""

    def __init__(self, vector: Floats, blobs: Sequence[bytes], layout: Layout) -> None:
        has_vector = layout.rows != MISSING
        self._blobs, self._numbers, self._rows = blobs, layout.numbers[has_vector], layout.rows[has_vector]
        self.vector = vector
        self._cosines = self._scan(vector[None])[0]

    def _scan(self, vectors: Floats) -> Floats:
        """For each of these vectors, a row of its cosines with the memories."""
        # Blob by blob, so that the bytes are widened to floats in the processor's cache.
        parts = (np.frombuffer(blob, _PACKED) for blob in self._blobs)
        by_row = [vectors @ part["values"].astype(np.float32).T * part["scale"] for part in parts]
        return np.concatenate([vectors[:, :0], *by_row], axis=1)[:, self._rows]

    def crowding(self, numbers: Sequence[int]) -> list[float]:
        """For each of these memories, its mean cosine with the five others that are nearest to it."""
        if not numbers or len(self._rows) <= _CROWD:
            return [0.0] * len(numbers)
        cosines = self._scan(unpack(self._blobs, self._rows[np.searchsorted(self._numbers, numbers)].tolist()))
        nearest = np.sort(np.partition(cosines, -_CROWD - 1)[:, -_CROWD - 1 :])
        means: list[float] = nearest[:, :-1].mean(1).tolist()  # The very nearest is itself.
        return means

    def of(self, numbers: Iterable[int]) -> dict[int, float]:
        wanted = np.fromiter(numbers, np.int64)
        places = np.searchsorted(self._numbers, wanted)
        places = places[places < len(self._numbers)]
        found = dict(zip(self._numbers[places].tolist(), self._cosines[places].tolist(), strict=True))
        return {number: found[number] for number in wanted.tolist() if number in found}

    def nearest(self, count: int | None, least: float, among: Collection[int] | None = None) -> list[int]:
        """The nearest memories that reach a cosine, nearest first."""
        passing = self._cosines >= least
        if isinstance(among, range):
            passing &= (self._numbers >= among.start) & (self._numbers < among.stop)
        elif among is not None:
            passing &= np.isin(self._numbers, np.fromiter(among, np.int64), assume_unique=True)
        numbers, cosines = self._numbers[passing], self._cosines[passing]
        if count and count < len(numbers):
            best = np.argpartition(-cosines, count)[:count]
            numbers, cosines = numbers[best], cosines[best]
        nearest: list[int] = numbers[np.argsort(-cosines, kind="stable")].tolist()
        return nearest
