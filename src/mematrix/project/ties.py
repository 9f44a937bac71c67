"""The project files that a memory is tied to, each kept as `path@checksum`."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from mematrix.errors import UsageError
from mematrix.model.record import Record
from mematrix.project.following import glob_now, name_now
from mematrix.store.disk.layout import is_inside


class Ties:
    def __init__(self, root: str) -> None:
        self._root = root
        self._checksums: dict[str, str | None] = {}

    def _checksum(self, name: str) -> str | None:
        if name not in self._checksums:
            path = os.path.join(self._root, name)
            self._checksums[name] = None
            with suppress(OSError, ValueError):
                if is_inside(path, self._root) and os.path.isfile(path):
                    self._checksums[name] = _checksum(path)
        return self._checksums[name]

    def tie(self, given: str | os.PathLike[str], cwd: str) -> str:
        """Tie to a file named from the working folder or from the project's root."""
        for folder in (cwd, self._root):
            path = os.path.join(folder, os.path.expanduser(given))
            if os.path.isfile(path) and is_inside(path, self._root):
                name = os.path.relpath(os.path.realpath(path), os.path.realpath(self._root)).replace(os.sep, "/")
                if name.isprintable() and (checksum := self._checksum(name)):
                    return f"{name}@{checksum}"
        raise UsageError(
            f"'{given}' is not a readable file in {self._root}.",
            remedy="Give --file a file of this project.",
            code="not-a-project-file",
        )

    def followed(self, record: Record) -> Record:
        paths = tuple(glob_now(self._root, glob) for glob in record.paths)
        return replace(record, files=tuple(map(self._now, record.files)), paths=paths)

    def _now(self, tie: str) -> str:
        return name_now(self._root, tied_name(tie)) + tie.removeprefix(tied_name(tie))

    def renewed(self, ties: Iterable[str]) -> tuple[str, ...]:
        """The ties as the files are now. One whose file is gone is dropped."""
        names = (tied_name(self._now(tie)) for tie in ties)
        return tuple(f"{name}@{checksum}" for name in names if (checksum := self._checksum(name)))

    def why_stale(self, ties: Iterable[str]) -> str | None:
        causes = []
        for tie in map(self._now, ties):
            if (checksum := self._checksum(tied_name(tie))) is None:
                causes.append(f"{tied_name(tie)} is gone")
            elif "@" in tie and not tie.endswith(f"@{checksum}"):
                causes.append(f"{tied_name(tie)} has changed")
        return f"{' and '.join(causes)} since this was written." if causes else None


def tied_name(tie: str) -> str:
    return tie.rpartition("@")[0] or tie


def joined(stored: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({tied_name(tie): tie for tie in (*stored, *new)}.values())


def _checksum(path: str) -> str:
    """Ignores line ends, which differ between teammates' checkouts."""
    crc = 0
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk.replace(b"\r", b""), crc)
    return f"{crc:08x}"
