"""Our bare copy of the remote repository.

Nothing is ever checked out of it. So no link, hook, filter or setting of the remote's can take effect, and a killed
exchange leaves no merge half done. A repository that the user keeps in the store is not touched.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from glob import escape, glob

from mematrix.errors import MematrixError, Problem
from mematrix.i18n import marked, tr
from mematrix.model.limits import FILE_BYTES
from mematrix.store.disk import git
from mematrix.store.disk.remote import machine_name

_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsync=all", "gc.autoDetach=false", "clone.defaultRemoteName=origin")
_BLOB_HASHES = {40: "sha1", 64: "sha256"}


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*:[^/\s]*@|(?<=https://)[^/\s]*@", "", text)


def is_blob(data: bytes, blob_id: str) -> bool:
    """Whether git would give these bytes that id. A file that is missing or empty has none."""
    if not blob_id:
        return not data
    return hashlib.new(_BLOB_HASHES[len(blob_id)], b"blob %d\0%s" % (len(data), data)).hexdigest() == blob_id


class Mirror:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def _git(self, *args: str, feed: bytes = b"") -> bytes:
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        if args[0] != "clone":
            options.append(f"--git-dir={self.folder}")
        try:
            output, complaint = git.call(None, *options, *args, feed=feed)
        except FileNotFoundError:
            remedy = tr("Install git, and put it on PATH.")
            raise MematrixError(tr("Git was not found."), remedy=remedy, code="no-git") from None
        if output is not None:
            return output
        said = " ".join(without_password(complaint).strip().split("\n\n")[0].split())
        remedy = marked("Check the address and the network, and that git can get in without asking for a password.")
        cause = marked('Git said: "{said}"') if said else marked("Git gave no answer.")
        raise MematrixError.of(Problem("remote", cause, remedy, said=said[:200]))

    def _ask(self, *args: str) -> str:
        return os.fsdecode(self._git(*args)).strip()

    def clone(self, url: str) -> None:
        self._git("clone", "--quiet", "--bare", "--no-local", "--template=", "--", url, self.folder)
        branches = self._ask("for-each-ref", "--format=%(refname)", "refs/heads").split()
        if branches and not self.commit_at("HEAD"):  # its default branch is one that nobody has pushed
            self._git("symbolic-ref", "HEAD", branches[0])

    def follow(self, other: "Mirror") -> None:
        """Take another copy's address and branch."""
        self._git("config", "--", "remote.origin.url", other._ask("config", "remote.origin.url"))
        self._git("symbolic-ref", "HEAD", other._ask("symbolic-ref", "HEAD"))

    def clear_locks(self) -> None:
        """Remove what a killed git has left. Only one exchange runs at a time."""
        for pattern in ("*.lock", "refs/**/*.lock"):
            for path in glob(os.path.join(escape(self.folder), pattern), recursive=True):
                os.unlink(path)

    def fetch(self) -> str:
        """The remote's latest commit, if it has any."""
        self._git("fetch", "--quiet", "--prune", "--no-tags", "origin", "+refs/heads/*:refs/heads/*")
        return self.commit_at("HEAD")

    def commit_at(self, ref: str) -> str:
        return self._ask("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")

    def ancestor(self, ref: str, commit: str) -> str:
        """The last commit that both have, if any."""
        if not (commit and self.commit_at(ref)):
            return ""
        return self._ask("merge-base", ref, commit)

    def point(self, ref: str, commit: str) -> None:
        self._git("update-ref", ref, commit)

    def tree(self, commit: str) -> dict[str, str]:
        """Each file's blob id. It is empty for what we don't take: a link, a submodule, or a file over the limit."""
        if not commit:
            return {}
        blobs = {}
        for entry in self._git("ls-tree", "-rlz", commit).split(b"\0")[:-1]:
            about, _, name = entry.decode(errors="replace").partition("\t")
            mode, _, blob_id, size = about.split()
            blobs[name] = blob_id if mode.startswith("100") and int(size) <= FILE_BYTES else ""
        return blobs

    def read(self, blob_ids: set[str]) -> dict[str, bytes]:
        wanted = sorted(blob_ids - {""})
        output = self._git("cat-file", "--batch=%(objectsize)", feed="\n".join(wanted).encode())
        blobs, position = {"": b""}, 0
        for blob_id in wanted:
            start = output.index(b"\n", position) + 1
            position = start + int(output[position:start]) + 1
            blobs[blob_id] = output[start : position - 1]
        return blobs

    def commit(self, ref: str, parent: str, changes: Mapping[str, bytes]) -> None:
        """Put a commit on `ref` that has these files changed. An empty one is deleted."""
        message = f"Update memory from {machine_name()}\n".encode(errors="replace")
        stream = [f"commit {ref}\ncommitter Mematrix <mematrix@localhost> now\ndata {len(message)}\n".encode(), message]
        if parent:
            stream.append(f"from {parent}\n".encode())
        for name, data in changes.items():
            if data:
                stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data))
            else:
                stream.append(b"D %s\n" % name.encode())
        self._git("fast-import", "--quiet", "--force", "--done", "--date-format=now", feed=b"".join(stream) + b"done\n")

    def push(self, ref: str) -> None:
        """Never forced: the remote refuses it if another machine has pushed since our fetch."""
        self._git("push", "--quiet", "origin", f"{ref}:{self._ask('symbolic-ref', 'HEAD')}")
        self.point("HEAD", ref)
