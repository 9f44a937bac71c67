"""A git repository's folders and HEAD, and running git."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass

from mematrix.store.disk.programs import locate

_PATIENCE = 30
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "0"}
# Git sets these for its hooks, and they would lead us into another repository than the one that we name.
_OTHER_REPOSITORY = r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+)"


def text_of(*parts: str) -> str:
    path = os.path.join(*parts)
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(1 << 20).strip()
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
    def inode(self) -> str:
        """Stays the same when the folder is moved, and differs in a copy of it."""
        return str(os.stat(self.common).st_ino)

    @property
    def own_id(self) -> str:
        return "".join(filter(str.isalnum, text_of(self.id_file)[:32]))


def enclosing(folder: str) -> Repository | None:
    while not (repository := Repository.at(folder)):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return repository


def call(folder: str | None, *args: str, feed: bytes = b"") -> tuple[bytes | None, str]:
    """What git prints, or None if it fails, and its complaint, which is empty if it gave no answer in time.

    It never prompts. Raises OSError if it can't start.
    """
    import signal
    from subprocess import PIPE, Popen, TimeoutExpired

    variables = {name: value for name, value in os.environ.items() if not re.fullmatch(_OTHER_REPOSITORY, name)}
    command, env = [locate("git"), *args], variables | _NO_PROMPTS
    env["LANGUAGE"] = "en"  # its complaint may be stored, and shown to an agent
    # In a session of its own, ssh has no terminal to ask on, and can be ended together with git.
    with Popen(command, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=env, start_new_session=True) as process:
        try:
            output, complaint = process.communicate(feed, _PATIENCE)
        except TimeoutExpired:
            return None, ""
        finally:
            if sys.platform == "win32":
                process.kill()
            elif process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    # grep, check-ignore and `rev-parse --quiet` exit with 1 and no complaint when they find nothing.
    if process.returncode == 0 or (process.returncode == 1 and not complaint):
        return output, ""
    return None, complaint.decode(errors="replace")


def run(folder: str, *args: str) -> str | None:
    """What a git command prints with no network: "" if it finds nothing, and None if git is missing or fails.

    Git fails, for one, in a repository that another user owns, until `safe.directory` names it.
    """
    # A partial clone would otherwise fetch what it lacks.
    settings = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
    with suppress(OSError):
        if (output := call(folder, *settings, *args)[0]) is not None:
            return output.decode(errors="replace")
    return None
