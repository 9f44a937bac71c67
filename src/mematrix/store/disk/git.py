"""A git repository's folders and HEAD, and running git."""

import os
from dataclasses import dataclass

from mematrix.store.disk.programs import locate


def text_of(*parts: str) -> str:
    path = os.path.join(*parts)
    try:
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(1 << 20).strip()
    except OSError:
        pass
    return ""


@dataclass(eq=False, repr=False)
class Repository:
    root: str  # the work tree
    folder: str  # its own git folder
    common: str  # the git folder that all its worktrees share

    @staticmethod
    def at(root: str) -> "Repository | None":
        folder = os.path.join(root, ".git")
        if os.path.isfile(folder):
            folder = os.path.normpath(os.path.join(root, text_of(folder).removeprefix("gitdir:").strip()))
            return Repository(root, folder, os.path.normpath(os.path.join(folder, text_of(folder, "commondir"))))
        if os.path.isdir(folder):
            return Repository(root, folder, folder)
        return None

    @property
    def main_root(self) -> str:
        """The main worktree, which is this one unless it is linked."""
        if self.folder != self.common and os.path.basename(self.common) == ".git":
            return os.path.dirname(self.common)
        return self.root

    @property
    def name(self) -> str:
        """That of the main worktree. A bare repository has none: it is `shop.git`, or `shop/.bare`."""
        if self.folder == self.common and os.path.basename(self.common) != ".bare":
            return os.path.basename(self.root)
        parent, name = os.path.split(self.common)
        if name.startswith("."):
            return os.path.basename(parent)
        return name.removesuffix(".git")

    @property
    def branch(self) -> str:
        """Empty when HEAD is detached."""
        head = text_of(self.folder, "HEAD")
        if head == "ref: refs/heads/.invalid":  # refs are kept in a reftable
            return (run(self.root, "branch", "--show-current") or "").strip()
        if not head.startswith("ref:"):
            head = text_of(self.folder, "rebase-merge", "head-name") or text_of(
                self.folder, "rebase-apply", "head-name"
            )
        return head.partition("refs/heads/")[2]

    @property
    def commit(self) -> str:
        """The first digits of HEAD's commit, even where git refuses to run. Empty before the first commit."""
        if named := run(self.root, "rev-parse", "--quiet", "--verify", "--short", "HEAD"):
            return named.strip()
        head = text_of(self.folder, "HEAD")
        if head.startswith("ref: refs/") and ".." not in head:
            ref = head.removeprefix("ref: ")
            packed = (line for line in text_of(self.common, "packed-refs").split("\n") if line.endswith(f" {ref}"))
            head = text_of(self.common, ref) or next(packed, "")
        return head[:7] if len(head) >= 40 and not head[:40].strip("0123456789abcdef") else ""

    @property
    def id_file(self) -> str:
        """Where the repository's own id is kept: it moves with the folder, and never shows in `git status`."""
        return os.path.join(self.common, "mematrix-id")

    @property
    def own_id(self) -> str:
        return "".join(filter(str.isalnum, text_of(self.id_file)[:32]))


def enclosing(folder: str) -> Repository | None:
    while not (repository := Repository.at(folder)):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return repository


def run(folder: str, *args: str) -> str | None:
    """What a git command that only reads prints: "" if it finds nothing, and None if git is missing or fails.

    Git fails, for one, in a repository that another user owns, until `safe.directory` names it.
    """
    import subprocess

    # A partial clone would otherwise fetch what it lacks.
    settings = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
    try:
        done = subprocess.run(
            [locate("git"), "--no-optional-locks", *settings, *args],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    # grep, check-ignore and `rev-parse --quiet` exit with 1 when they find nothing. A failure is 128 or more.
    if done.returncode not in (0, 1):
        return None
    return done.stdout.decode(errors="replace")
