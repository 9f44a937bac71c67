"""Which projects an event concerns. A session keeps its project while its shell visits other folders.

The hook asks this before it loads the rest of Mematrix, so a project is known here only by its `.git` or `.mematrix`.
"""

import os
from collections.abc import Iterable, Iterator

_MOST_PROJECTS = 8


def upward(folder: str) -> Iterator[str]:
    name = "."
    while name:
        yield folder
        folder, name = os.path.split(folder)


def _tops(folder: str) -> Iterator[str]:
    """The top folder of each project that holds this folder, the nearest first."""
    home = os.path.realpath(os.path.expanduser("~"))
    for place in upward(folder):
        if place != home and any(os.path.exists(os.path.join(place, name)) for name in (".git", ".mematrix")):
            yield place


def top_of(folder: str) -> str:
    return next(_tops(folder), "")


def worktree_of(root: str, folder: str) -> str:
    """The top of the worktree that a folder is in, if that is one of the repository at `root`. Subagents work there."""
    top = next((place for place in upward(folder) if place == root or os.path.exists(f"{place}/.git")), root)
    if top == root or not os.path.isfile(f"{top}/.git"):
        return ""
    from mematrix.store.disk.git import Repository

    repository = Repository.at(top)
    if repository and repository.main_root == root:
        return top
    return ""


def session_folders(own: str, cwd: str, *, may_leave: bool = True) -> list[str]:
    """Whose memory holds for a session of the folder `own` while its shell is in `cwd`. The first is its project."""
    if not os.path.isdir(own):
        return [cwd]
    own_top, top = top_of(own), top_of(cwd)
    if top in ("", own_top):
        return [own]
    if worktree_of(own_top, cwd):
        return [cwd]
    if may_leave and (own_top or own) not in upward(top):
        return [cwd]
    return [own, cwd]


def other_tops(folders: list[str], entered: Iterable[str]) -> list[str]:
    """The projects of the folders that are entered, besides those of `folders`."""
    known = {"", *map(top_of, folders)}
    return [top for top in dict.fromkeys(map(top_of, entered)) if top not in known][:_MOST_PROJECTS]


def lines_elsewhere(folders: list[str], commands: list[tuple[str, str]]) -> dict[str, str]:
    """For each project besides those of `folders`, the commands that run in it. Each is given after its folder."""
    tops = {folder: top_of(folder) for folder in dict(commands)}
    others = other_tops(folders, tops)
    return {top: "\n".join(command for folder, command in commands if tops[folder] == top) for top in others}


def other_holders(folders: list[str], files: list[str]) -> list[str]:
    """The projects that hold any of these files, besides those of `folders`."""
    parents = dict.fromkeys(os.path.realpath(os.path.dirname(file)) for file in files)
    holders = dict.fromkeys(top for parent in parents for top in _tops(parent))
    known = set(map(top_of, folders))
    return [top for top in holders if top not in known][:_MOST_PROJECTS]
