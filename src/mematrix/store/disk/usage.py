"""Tallies of how often each memory was recalled: one plain file for each machine, under `.usage/`.

A line is an id, a count of hits and the time of the last use, which may have been a briefing. The lines before the
first blank one are compacted and sorted, one for each id; newer ones are appended after it.
"""

import os
import re
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache, reduce

from mematrix.errors import StorageError
from mematrix.model.confidence import UNREAD, Tally
from mematrix.store.disk import files
from mematrix.store.disk.layout import Store

_COMPACT_AFTER = 8 * 1024


def _add(tally: Tally, line: bytes) -> Tally:
    try:
        _, count, when = line.decode().rstrip().split("\t")
        hits, last = tally[0] + max(0, min(int(count), 1 << 30)), datetime.fromisoformat(when)
    except ValueError:
        return tally  # a torn line costs one hit
    if last.tzinfo is None or not 1970 < last.year < 9000:
        return tally
    return hits, max(last, tally[1] or last)


def _is_own(store: Store, name: str) -> bool:
    """A project's tallies are never behind a link, which a cloned repository could point at any file."""
    if not store.project_root:
        return True
    return store.allows(store.folder) and not any(os.path.islink(store.path(one)) for one in (".usage", name))


class Usage:
    """All machines' tallies in these stores, as they are now."""

    def __init__(self, *stores: Store) -> None:
        self._lines: list[bytes] = []
        for store in stores:
            for name in files.names_in(store.path(".usage")):
                if name.endswith(".tsv") and "conflict" not in name and _is_own(store, f".usage/{name}"):
                    self._lines += files.contents(store.path(f".usage/{name}")).splitlines()
        self._lines.sort()  # quick, since most of them are in order

    def most_used(self, count: int) -> list[str]:
        """The ids with the most hits, the most first."""
        hits = Counter[bytes]()
        for key, number in re.findall(rb"(?m)^([^\t\n]+)\t([1-9]\d{0,8})\t", b"\n".join(self._lines)):
            hits[key] += int(number)
        return [key.decode(errors="replace") for key, _ in hits.most_common(count)]

    def tally(self, *ids: str) -> Tally:
        lines: list[bytes] = []
        for key in (one.encode() for one in ids if one):
            # A line feed is the character after a tab.
            lines += self._lines[bisect_left(self._lines, key + b"\t") : bisect_left(self._lines, key + b"\n")]
        return reduce(_add, lines, UNREAD)


def host_name() -> str:
    return os.environ.get("COMPUTERNAME", "") if os.name == "nt" else os.uname().nodename


@cache
def _machine(home: str) -> str:
    """This machine's name. It is not kept in the store, so two machines with copies of it never write one file."""
    host = host_name()
    marks = [os.fsencode(host), os.fsencode(home)]
    with suppress(OSError, StorageError):
        marks.append(files.read("/etc/machine-id")[0])
    name = "".join(char for char in host.partition(".")[0].lower() if char.isascii() and char.isalnum())
    return f"{name[:24] or 'machine'}-{zlib.crc32(b' '.join(marks)):08x}"


def _line(memory_id: str, tally: Tally) -> bytes:
    hits, last = tally
    if not last:
        return b""
    return f"{memory_id}\t{hits}\t{last.isoformat(timespec='seconds')}\n".encode()


def own_file(store: Store) -> str:
    machine = _machine(os.path.expanduser("~"))
    return store.path(f".usage/{machine}-{zlib.crc32(os.fsencode(store.folder)) & 0xFFFF:04x}.tsv")


def count_hits(store: Store, ids: Iterable[str], now: datetime, hits: int = 1) -> None:
    """Tally hits for each id. A missing or read-only store is skipped, and a reader never waits for the lock."""
    path = own_file(store)
    with suppress(OSError, StorageError):
        if not os.stat(store.folder).st_mode & 0o200 or not _is_own(store, store.name_of(path)):
            return
        with suppress(FileExistsError):
            os.mkdir(os.path.dirname(path))
        if not os.path.lexists(ignore := store.path(".usage/.gitignore")):
            files.replace(ignore, b"*\n")  # a store that was made by hand has no .gitignore of its own
        with open(path, "ab") as file:
            before = file.tell()
            lines = b"".join(_line(one, (hits, now)) for one in ids)
            file.write(lines if before else b"\n" + lines)
        if before // _COMPACT_AFTER != (before + len(lines)) // _COMPACT_AFTER:
            _compact(path)


def _compact(path: str) -> None:
    data, status = files.read(path)
    compacted, _, recent = (b"\n" + data.replace(b"\r", b"")).partition(b"\n\n")
    lines = {line.partition(b"\t")[0]: line + b"\n" for line in compacted.split(b"\n") if line}
    for line in filter(None, recent.splitlines()):
        key = line.partition(b"\t")[0]
        lines[key] = _line(key.decode(errors="replace"), _add(_add(UNREAD, lines.get(key, b"")), line))
    files.replace(path, b"".join(sorted(lines.values())) + b"\n", was=status)
