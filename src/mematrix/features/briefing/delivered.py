"""What each session has been given, so that nothing is repeated. It holds memories' keys, and no text.

A record is a file in the cache folder, to which lines are only added. A line's first word says what it is:

    briefing KEY...    the briefing that the session now has
    lost               compaction has taken the briefing, and all else
    TOKEN KEY...       one run of the hook gave these besides

Without a record (no session id, or a cache that can't be written to), memories may be repeated, but none is withheld.
"""

import os
import time
import zlib

from mematrix.store.disk.folders import cache_folder

_KEPT_DAYS = 30


def short_hash(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


class DeliveredLog:
    def __init__(self, agent: str, context: str) -> None:
        self._path = context and os.path.join(cache_folder(), "given", short_hash(f"{agent} {context}"))
        self.briefing: list[str] | None = None
        self.lost_briefing = False
        self.extras: dict[str, str] = {}  # the token of the run that gave each key first
        self._read()

    @property
    def keys(self) -> set[str]:
        return {*self.extras, *(self.briefing or ())}

    def reset(self, *, lost_briefing: bool = False) -> None:
        self._write("lost" if lost_briefing else "", "w")

    def note_briefing(self, keys: list[str]) -> None:
        self._write(" ".join(("briefing", *keys)), "a")

    def claim(self, keys: list[str]) -> set[str]:
        """Record these as given, and return those that no other run was first to record. Hooks may overlap."""
        token = os.urandom(4).hex()
        if keys:
            self._write(" ".join((token, *keys)), "a")
        first_by = dict.fromkeys(self.briefing or (), "briefing") | self.extras
        return {key for key in keys if first_by.get(key, token) == token}

    def _read(self) -> None:
        self.briefing, self.lost_briefing, self.extras = None, False, {}
        try:
            with open(self._path, "rb") as file:
                lines = file.read().decode(errors="replace").split("\n")
        except OSError:
            return
        for first, *keys in filter(None, map(str.split, lines)):
            if first == "briefing":
                self.briefing, self.lost_briefing = keys, False
            elif first == "lost":
                self.briefing, self.lost_briefing = None, True
            else:
                self.extras = dict.fromkeys(set(keys).difference(self.briefing or ()), first) | self.extras

    def _write(self, line: str, mode: str) -> None:
        if not self._path:
            return
        try:
            if not os.path.exists(self._path):
                _make_room(os.path.dirname(self._path))
            with open(self._path, f"{mode}b", buffering=0) as file:
                file.write(f"{line}\n".encode(errors="replace"))
        except OSError:
            return
        self._read()


def _make_room(folder: str) -> None:
    for path in (os.path.dirname(folder), folder):
        os.makedirs(path, 0o700, exist_ok=True)
    prune(folder)


def prune(folder: str, prefix: str = "") -> None:
    """Delete the files that have not been written to for a month."""
    oldest = time.time() - _KEPT_DAYS * 86400
    for name in os.listdir(folder):
        try:
            if name.startswith(prefix) and os.stat(path := os.path.join(folder, name)).st_mtime < oldest:
                os.unlink(path)
        except OSError:
            continue  # Another session's hook was first.
