"""Where a repository comes from, and what it is part of. The hook loads this, so git is seldom run."""

import os
from contextlib import suppress

from mematrix.errors import StorageError
from mematrix.store.disk import files, git
from mematrix.store.disk.git import Repository

_EMPTY_TREES = ("4b825dc642cb6eb9", "6ef19b41225c5369")  # in SHA-1 and SHA-256


def _text(*parts: str) -> str:
    try:
        return files.read(os.path.join(*parts))[0].decode(errors="replace")
    except (OSError, StorageError):
        return ""


def first_commits(repository: Repository) -> tuple[str, str]:
    """The first commit, and the first that has files. Clones and forks share them; copies of a template don't.

    Either may be empty. Once both are known they are noted in the git folder, which `git status` does not look at.
    """
    note = os.path.join(repository.common, "mematrix-start")
    if len(known := _text(note).split()) == 2:
        return known[0], known[1]
    is_shallow = os.path.exists(os.path.join(repository.common, "shallow"))
    has_commits = any(
        os.path.exists(os.path.join(repository.common, name)) for name in ("logs", "packed-refs", "reftable")
    )
    if is_shallow or not has_commits:
        return "", ""
    # Each commit is three words: "commit", its hash, and its tree's hash.
    words = (git.run(repository.root, "rev-list", "--first-parent", "--format=%T", "HEAD") or "").split()
    commits = list(zip(words[1::3], words[2::3], strict=False))[::-1]
    if not commits:
        return "", ""
    filled = next((commit for commit, tree in commits if not tree.startswith(_EMPTY_TREES)), "")
    if filled:
        with suppress(StorageError):
            files.replace(note, f"{commits[0][0]} {filled}\n".encode())
    return commits[0][0], filled


def superproject(repository: Repository) -> Repository | None:
    """The repository that has this one as a submodule."""
    folder, name = os.path.split(repository.root)
    if not (name and (outer := git.enclosing(folder))):
        return None
    below = os.path.relpath(repository.root, outer.root).replace(os.sep, "/")
    settings = (line.partition("=") for line in _text(outer.root, ".gitmodules").splitlines())
    if any((key.strip(), value.strip(' \t"')) == ("path", below) for key, _, value in settings):
        return outer
    return None
