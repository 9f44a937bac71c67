"""The project files that a memory is tied to, and whether they still have the names that it mentions.

A tie is kept as `path@checksum`. If the memory mentions names, a colon follows, and a mark for each that the file had.
"""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from mematrix.errors import UsageError
from mematrix.i18n import listed, sentences, tr
from mematrix.language.words import is_plain_name
from mematrix.model.record import Record
from mematrix.project.following import glob_now, name_now
from mematrix.project.git_config import cached
from mematrix.store.disk import git
from mematrix.store.disk.layout import is_inside

_READ = 1 << 22  # bytes of a file
_NAME = r"""(?ax)
    (?<![\w.-]) [\w.-]* / [\w./-]* \w | (?<!\w) --\w[\w-]*     # /v1/orders, --dry-run
    | (?<=`) [\w-]+ | \b \w+ (?=[(`])                          # `charge`, charge()
    | \b \w* (?:[_\d] | \w[A-Z]) \w* | \b [A-Z]\w+ (?=\.\w)    # pool_size, 8080, getUser, Pool.size
    | (?<=[a-z,][ ]) [A-Z]\w+                                  # a capital in the middle of a sentence
    | (?<=[\u4e00-\u9fff]) \w+ | (?<=[\u4e00-\u9fff][ ]) \w+   # a Latin word after a Chinese one
"""


class Ties:
    def __init__(self, root: str) -> None:
        self._root = root
        self._contents: dict[str, bytes | None] = {}

    def _content(self, name: str) -> bytes | None:
        """Without carriage returns, which differ between teammates' checkouts."""
        if name not in self._contents:
            path = os.path.join(self._root, name)
            self._contents[name] = None
            with suppress(OSError, ValueError):
                if is_inside(path, self._root) and os.path.isfile(path):
                    with open(path, "rb") as file:
                        self._contents[name] = file.read(_READ).replace(b"\r", b"")
        return self._contents[name]

    def tie(self, given: str | os.PathLike[str], cwd: str, record: Record) -> str:
        """Tie to a file named from the working folder or from the project's root."""
        for folder in (cwd, self._root):
            path = os.path.join(folder, os.path.expanduser(given))
            if os.path.isfile(path) and is_inside(path, self._root):
                name = os.path.relpath(os.path.realpath(path), os.path.realpath(self._root)).replace(os.sep, "/")
                if is_plain_name(name) and (tie := self._tie_to(name, record)):
                    return tie
        cause = tr("'{file}' is not a readable file in {folder}.", file=given, folder=self._root)
        raise UsageError(cause, remedy=tr("Give --file a file of this project."), code="not-a-project-file")

    def _tie_to(self, name: str, record: Record) -> str | None:
        if (content := self._content(name)) is None:
            return None
        tie = f"{name}@{_checksum(content)}"
        if names := _names_in(record):
            tie += ":" + ".".join(_mark(one) for one in names if _has(content, one))
        return tie

    def followed(self, record: Record) -> Record:
        paths = tuple(glob_now(self._root, glob) for glob in record.paths)
        return replace(record, files=tuple(map(self._now, record.files)), paths=paths)

    def _now(self, tie: str) -> str:
        return name_now(self._root, tied_name(tie)) + tie.removeprefix(tied_name(tie))

    def renewed(self, ties: Iterable[str], record: Record) -> tuple[str, ...]:
        """The ties as the files and this memory's words are now. One whose file is gone is dropped."""
        return tuple(filter(None, (self._tie_to(tied_name(self._now(tie)), record) for tie in ties)))

    def why_stale(self, record: Record) -> str | None:
        causes = []
        for tie in map(self._now, record.files):
            name = tied_name(tie)
            if (content := self._content(name)) is None:
                causes.append(tr("{file} is gone since this was written.", file=name))
            elif lost := self._lost_names(tie, content, record):
                causes.append(tr("{file} has lost {names} since this was written.", file=name, names=listed(lost)))
        return sentences(*causes) or None

    def _lost_names(self, tie: str, content: bytes, record: Record) -> list[str]:
        checksum, has_marks, marks = tie.rpartition("@")[2].partition(":")
        if checksum == _checksum(content):
            return []
        if has_marks:
            return [one for one in _names_in(record) if _mark(one) in marks.split(".") and not _has(content, one)]
        # A tie that was typed, or made before 0.3.0, doesn't say which names the file had. Git may know.
        missing = (one for one in _names_in(record) if not _has(content, one))
        return [one for one in missing if self._has_commit(tied_name(tie), "--follow", f"-S{one}")]

    def lost_mentions(self, record: Record, paths: list[str]) -> list[str]:
        """The paths that it mentions, and its names in those files, that a commit has removed since it last held."""
        # Git counts whole seconds, and a commit in the second of a confirmation came before it.
        known = record.seen + timedelta(seconds=1) if record.seen else record.at
        lately = ["--first-parent"]
        if known:
            lately.append(f"--since={known.isoformat(timespec='seconds')}")
        lost: list[str] = []
        for path in (path for path in paths if path not in map(tied_name, record.files)):  # Its own are followed.
            if (content := self._content(path)) is not None:
                missing = (one for one in _names_in(record) if one not in paths and not _has(content, one))
                lost += (one for one in missing if self._has_commit(path, f"-S{one}", *lately))
            elif not os.path.lexists(os.path.join(self._root, path)) and self._has_commit(path, *lately):
                lost.append(path)
        return lost

    def _has_commit(self, path: str, *conditions: str) -> bool:
        """Whether git has a commit to this path that meets these options of `git log`."""
        if not (path.isprintable() and (repository := git.enclosing(self._root))):
            return False
        question = ["log", "-1", "-z", "--no-show-signature", "--no-textconv", "--format=%h", *conditions]
        watched = [os.path.join(repository.folder, one) for one in ("HEAD", "logs/HEAD", "reftable")]
        return bool(cached(repository, [*question, "--", f":(literal){os.path.join(self._root, path)}"], watched))


def tied_name(tie: str) -> str:
    return tie.rpartition("@")[0] or tie


def joined(stored: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({tied_name(tie): tie for tie in (*stored, *new)}.values())


def _names_in(record: Record) -> list[str]:
    """The words of a memory that could be names in code. None is taken from one with a secret, since they are shown."""
    if record.secret:
        return []
    return [name for name in dict.fromkeys(re.findall(_NAME, f"{record.text}\n{record.reason}")) if len(name) > 2]


def _has(content: bytes, name: str) -> bool:
    """In any case, since a memory says Redis where the code says `redis`."""
    word = re.escape(name.lower().encode())
    # With the word first, the search skips straight to it.
    return bool(re.search(rb"%b(?<!\w%b)(?!\w)" % (word, word), content.lower()))


def _mark(name: str) -> str:
    return _checksum(name.lower().encode())[:4]


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"
