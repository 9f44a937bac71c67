"""A cached list of the paths that memories are tied to, by which the file hook sees that none applies.

The list counts only while every Markdown and settings file of the stores is as it was, so no hand edit is missed.
It may name too many memories for a file, but never too few: `reminders.py` makes the real choice.
"""

import json
import os
import re
import time

from mematrix.features.briefing.delivered import prune, short_hash
from mematrix.store.disk.folders import cache_folder
from mematrix.version import __version__

# A purge deletes every file of the cache whose name begins with "index-".
_PREFIX = "index-watch-"
# The stores' files don't show that the folder has become a repository, or another project.
_TRUSTED_SECONDS = 600
_MOST_FOLDERS = 2000


def names_in(root: str, files: list[str]) -> list[str]:
    """The names from a project's root of the files that are in it. A link has its own name and its target's."""
    paths = (os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file)) for file in files)
    both = (one for path in paths for one in (path, os.path.realpath(path)))
    starts = ((path, os.path.join(_worktree(root, path) or root, "")) for path in both)
    names = (path[len(start) :] for path, start in starts if os.path.normcase(path).startswith(os.path.normcase(start)))
    return list(dict.fromkeys(name.replace(os.sep, "/") for name in names))


def _worktree(root: str, path: str) -> str:
    """The top of the worktree that a file is in, if that is one of the repository at `root`. Subagents work there."""
    folder, name = os.path.split(path)
    while name and folder != root and not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
    if not name or folder == root:
        return ""
    from mematrix.store.disk.git import Repository

    repository = Repository.at(folder)
    if repository and repository.main_root == root:
        return folder
    return ""


class Watch:
    """The list for the sessions in one folder, as it bears on the files of one tool call."""

    def __init__(self, home: str | None, folder: str | None, files: list[str]) -> None:
        self.files, self._cwd, self._name = files, "", ""
        # The keys of the memories that may be tied to the files, or None if the list is missing or out of date.
        self.candidates: list[str] | None = []
        if files:
            self._cwd = os.path.realpath(folder or ".")
            where = (home or os.environ.get("MEMATRIX_HOME") or "", os.path.expanduser("~"), self._cwd, __version__)
            self._name = _PREFIX + short_hash(repr(where))
            self.candidates = self._load()

    def _load(self) -> list[str] | None:
        try:
            with open(os.path.join(cache_folder(), self._name), "rb") as file:
                saved = json.load(file)
            is_recent = 0 <= time.time() - saved["time"] < _TRUSTED_SECONDS
            if is_recent and saved["state"] == self.state(saved["stores"]):
                return self._matching(saved["root"], saved["ties"])
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return None

    def _matching(self, root: str, ties: list[tuple[str, list[str]]]) -> list[str]:
        names = [name.casefold() for name in names_in(root, self.files)]
        return [key for key, parts in ties for name in names if all(part in name for part in parts)]

    def state(self, stores: list[str]) -> str | None:
        """A checksum of the times and sizes of the stores' files, or None if it might not show the next edit."""
        facts: list[object] = []
        folder, name = self._cwd, "."
        while name:  # A new workspace may appear in any folder above.
            facts.append(os.path.isdir(os.path.join(folder, ".mematrix")))
            folder, name = os.path.split(folder)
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

    def renew(self, stores: list[str], state: str | None, root: str, ties: list[tuple[str, str]]) -> None:
        """`ties` are keys and globs, read from the stores after `state` was taken."""
        parts = [(key, _plain_parts(glob)) for key, glob in ties]
        self.candidates = self._matching(root, parts)
        if state is None:
            return
        path = os.path.join(cache_folder(), self._name)
        saved = {"time": time.time(), "stores": stores, "state": state, "root": root, "ties": parts}
        try:
            os.makedirs(cache_folder(), 0o700, exist_ok=True)
            prune(cache_folder(), _PREFIX)
            with open(new := f"{path}.{os.getpid()}", "w", encoding="ascii") as file:
                file.write(json.dumps(saved))
            os.replace(new, path)
        except OSError:
            return


def _plain_parts(glob: str) -> list[str]:
    """The stretches of plain text between a glob's wildcards. A path that it takes in holds them all."""
    if glob.startswith("!"):
        return []
    parts = re.split(r"[*?/]|[\[{].*[\]}]", glob.casefold())
    return [part for part in parts if part.strip(".")]
