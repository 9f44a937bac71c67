"""A cached list of the memories' paths and command patterns, by which the hook sees that none applies to a tool call.

The list counts only while every Markdown and settings file of the stores is as it was, so no hand edit is missed.
It may name too many memories, but never too few: `moments.py` makes the real choice.
"""

import json
import os
import re
import sys
import time
import unicodedata

from mematrix.features.briefing.delivered import prune, short_hash
from mematrix.features.briefing.places import upward, worktree_of
from mematrix.language import commands
from mematrix.store.disk.folders import cache_folder
from mematrix.version import __version__

# A purge deletes every file of the cache whose name begins with "index-".
_PREFIX = "index-watch-"
# The stores' files don't show that the folder has become a repository, or another project.
_TRUSTED_SECONDS = 600
_MOST_FOLDERS = 2000

Guard = tuple[str, str, bool]  # a memory's key, one of its patterns, and whether that stops a command every time


def names_in(root: str, files: list[str]) -> list[str]:
    """The names from a project's root of the files that are in it. A link has its own name and its target's."""
    paths = (os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file)) for file in files)
    both = (one for path in paths for one in (path, os.path.realpath(path)))
    starts = ((path, os.path.join(worktree_of(root, os.path.dirname(path)) or root, "")) for path in both)
    names = (path[len(start) :] for path, start in starts if _as_compared(path).startswith(_as_compared(start)))
    return list(dict.fromkeys(name.replace(os.sep, "/") for name in names))


def _as_compared(path: str) -> str:
    return path.lower() if sys.platform == "darwin" else os.path.normcase(path)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Watch:
    """The list for one folder's project, as it bears on the files that a tool has used, or a line to be run."""

    def __init__(self, home: str | None, folder: str, files: list[str], line: str = "") -> None:
        self.folder, self.files, self._line = folder, files, line
        self.candidates: list[str] = []  # the keys of the memories that may be tied to the files
        self.guards: list[Guard] = []  # those that match the line
        where = (home or os.environ.get("MEMATRIX_HOME") or "", os.path.expanduser("~"), folder, __version__)
        self._path = os.path.join(cache_folder(), _PREFIX + short_hash(repr(where)))
        self.is_stale = bool(files or line) and not self._load()

    def _load(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                saved = json.load(file)
            is_recent = 0 <= time.time() - saved["time"] < _TRUSTED_SECONDS
            # A file or folder that has gone may have been renamed.
            if (
                is_recent
                and all(map(os.path.lexists, saved["named"]))
                and saved["state"] == self.state(saved["stores"])
            ):
                self._match(saved["root"], saved["ties"], saved["guards"])
                return True
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return False

    def _match(self, root: str, ties: list[tuple[str, list[str]]], guards: list[tuple[Guard, list[str]]]) -> None:
        names = [_folded(name) for name in names_in(root, self.files)]
        self.candidates = [key for key, parts in ties for name in names if all(part in name for part in parts)]
        skeleton = commands.skeleton(self._line)
        likely = [guard for guard, parts in guards if self._line and all(part in skeleton for part in parts)]
        if likely:
            matched = commands.matching((pattern for _, pattern, _ in likely), self._line)
            self.guards = [(key, pattern, is_block) for key, pattern, is_block in likely if pattern in matched]

    def stopping(self, stopped: set[str]) -> list[Guard]:
        """The guards that stop the line, in a session where the memories with these keys have stopped one before."""
        return [(key, pattern, is_block) for key, pattern, is_block in self.guards if is_block or key not in stopped]

    def state(self, stores: list[str]) -> str | None:
        """A checksum of the times and sizes of the stores' files, or None if it might not show the next edit."""
        # A new workspace may appear in any folder above.
        facts: list[object] = [os.path.isdir(os.path.join(place, ".mematrix")) for place in upward(self.folder)]
        waiting, seen, newest = list(stores), set[str](), 0
        while waiting and len(seen) < _MOST_FOLDERS:
            if (folder := os.path.realpath(waiting.pop())) in seen or not os.path.isdir(folder):
                continue
            seen.add(folder)
            try:
                for entry in os.scandir(folder):
                    if entry.name[0] == "." and entry.name != ".archive":
                        continue
                    if entry.is_dir():
                        waiting.append(entry.path)
                    elif entry.name.lower().endswith((".md", ".toml")):
                        status = entry.stat()
                        facts.append((entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                        newest = max(newest, status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns)
            except OSError:
                return None
        # Two edits within one tick of the file system's clock get the same time.
        tick = 30_000_000 if newest % 1_000_000_000 else 2_000_000_000
        if waiting or abs(time.time_ns() - newest) < tick:
            return None
        return short_hash(repr(facts))

    def renew(
        self, stores: list[str], state: str | None, root: str, ties: list[tuple[str, str]], guards: list[Guard]
    ) -> None:
        """`ties` are keys and globs. They and the guards were read from the stores after `state` was taken."""
        by_path = [(key, _plain_parts(glob)) for key, glob in ties]
        by_pattern = [(guard, commands.plain_parts(guard[1])) for guard in guards]
        self._match(root, by_path, by_pattern)
        if state is None:
            return
        saved = {"time": time.time(), "stores": stores, "state": state, "root": root}
        saved |= {"ties": by_path, "guards": by_pattern}
        named = {os.path.join(root, re.sub(r"[^/]*[*?{].*", "", glob).lstrip("!/")) for _, glob in ties}
        saved["named"] = list(filter(os.path.lexists, named))
        try:
            os.makedirs(cache_folder(), 0o700, exist_ok=True)
            prune(cache_folder(), _PREFIX)
            with open(new := f"{self._path}.{os.getpid()}", "w", encoding="ascii") as file:
                file.write(json.dumps(saved))
            os.replace(new, self._path)
        except OSError:
            return


def _plain_parts(glob: str) -> list[str]:
    """The stretches of plain text between a glob's wildcards. A path that it takes in holds them all."""
    if glob.startswith("!"):
        return []
    parts = re.split(r"[*?/]|[\[{].*[\]}]", _folded(glob))
    return [part for part in parts if part.strip(".")]
