"""What each session has been given, so that nothing is repeated. It holds memories' keys, and no memory's text.

A record is a file in the cache folder, to which lines are only added. A line's first word says what it is:

    briefing KEY...    the briefing that the session now has
    lost               compaction has taken the briefing, and all else
    folder PATH        the session's folder, in hexadecimal
    visited HASH       it has been briefed on this project
    prompt HASH HASH   a prompt, and which sending of it this is
    stopped KEY...     these have stopped a command
    TOKEN KEY...       one run of the hook gave these besides

Without a record (no session id, or a cache that can't be written to), memories may be repeated, but none is withheld.
"""

import os
import time
import zlib

from mematrix.store.disk.folders import cache_folder

_KEPT_DAYS = 30
# No agent says when the user has gone back to an earlier message. So what came with a prompt or a tool call counts
# as given for only this many prompts.
_KEPT_PROMPTS = 10


def short_hash(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


class DeliveredLog:
    def __init__(self, agent: str, context: str) -> None:
        self._path = context and os.path.join(cache_folder(), "given", short_hash(f"{agent} {context}"))
        self._read()

    @property
    def keys(self) -> set[str]:
        return {*self.extras, *(self.briefing or ())}

    def reset(self, *, lost_briefing: bool = False) -> None:
        folders = self.folders[:1] + self.folders[1:][-1:]
        self._write("lost" if lost_briefing else "", "w")
        for folder in folders:
            self.note_folder(folder)

    def note(self, what: str, *words: str) -> None:
        self._write(" ".join((what, *words)), "a")

    def note_folder(self, folder: str) -> None:
        if [folder] != self.folders[-1:]:
            self.note("folder", os.fsencode(folder).hex())

    def claim(self, keys: list[str]) -> set[str]:
        """Record these as given, and return those that no other run was first to record. Hooks may overlap."""
        token = os.urandom(4).hex()
        if keys:
            self.note(token, *keys)
        first_by = dict.fromkeys(self.briefing or (), "briefing") | self.extras
        return {key for key in keys if first_by.get(key, token) == token}

    def _read(self) -> None:
        try:
            with open(self._path, "rb") as file:
                lines = list(filter(None, map(str.split, file.read().decode(errors="replace").split("\n"))))
            self.folders = [os.fsdecode(bytes.fromhex(line[-1])) for line in lines if line[0] == "folder"]
        except (OSError, ValueError):
            lines, self.folders = [], []
        self.stopped = {key for line in lines if line[0] == "stopped" for key in line[1:]}
        self.briefing: list[str] | None = None
        self.lost_briefing = False
        self.visited: set[str] = set()
        self.extras: dict[str, str] = {}  # the token of the run that gave each key first
        turns = _turns(lines)
        for number, turn in enumerate(turns):
            for first, *keys in turn:
                if first == "briefing":
                    self.briefing, self.lost_briefing = keys, False
                elif first == "lost":
                    self.briefing, self.lost_briefing = None, True
                elif first == "visited":
                    self.visited.update(keys)
                elif first not in ("folder", "prompt", "stopped") and len(turns) - number <= _KEPT_PROMPTS:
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


def _turns(lines: list[list[str]]) -> list[list[list[str]]]:
    """The lines from each prompt to the next. A prompt that is sent again may be a retry, which undoes all since."""
    turns: list[list[list[str]]] = [[]]
    prompts: list[list[str]] = [[]]
    for line in lines:
        if line[0] == "prompt" and line not in turns[-1][:1]:
            if line[:2] in prompts:
                undone = prompts.index(line[:2])
                del turns[undone:], prompts[undone:]
            turns.append([])
            prompts.append(line[:2])
        turns[-1].append(line)
    return turns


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
