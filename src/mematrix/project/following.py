"""What git has done to the files and branches that memories name."""

import os
import re
from collections import Counter
from contextlib import suppress

from mematrix.project.git_config import cached
from mematrix.store.disk import git

_MOST_RENAMES = 10
# A pull that moves a folder leaves behind what git ignores in it.
_LEFT_BEHIND = {"__pycache__", "node_modules", ".DS_Store"}
_RENAMES = ("-M", "--diff-filter=RD", "--name-status", "-z")
_USUAL_DEFAULTS = {"main", "master", "trunk"}


def glob_now(root: str, glob: str) -> str:
    """The glob, with the file or folder that it starts with under its present name."""
    if fixed := re.fullmatch(r"(!?\.?/?)([^*?{]+?)(/?|/[^/]*[*?{].*)", glob):
        return fixed[1] + name_now(root, fixed[2]) + fixed[3]
    return glob


def name_now(root: str, name: str) -> str:
    """Where git has moved a file or folder that is gone. Git is not run for one that is there."""
    now = name
    for _ in range(_MOST_RENAMES):
        if _is_there(os.path.join(root, now)):
            return now
        if not (now := _moved_to(root, now)):
            break
    return name


def _is_there(path: str) -> bool:
    with suppress(OSError, ValueError):
        return not _LEFT_BEHIND.issuperset(os.listdir(path))
    return os.path.lexists(path)


def _moved_to(root: str, name: str) -> str:
    """Where the staged change, or else the last commit that touched it, has moved a file or folder."""
    if not (repository := git.enclosing(root)) or not name.isprintable():
        return ""
    top = os.path.relpath(root, repository.root).replace(os.sep, "/")
    old = f"{top}/{name}".removeprefix("./")

    def ask(*question: str, also: str = "HEAD") -> list[str]:
        watched = [os.path.join(repository.folder, one) for one in (also, "HEAD", "logs/HEAD", "reftable")]
        return cached(repository, list(question), watched)

    before, places = "HEAD", _destinations(old, ask("diff", "--cached", *_RENAMES, also="index"))
    if not places and (last := ask("log", "-1", "-z", "--no-show-signature", "--format=%H", "--", f":(literal){old}")):
        before = f"{last[0]}^"
        places = _destinations(old, ask("diff", *_RENAMES, before, last[0]))
    for place, votes in places.most_common(1):
        is_in_project = place and place.isprintable() and (top == "." or place.startswith(f"{top}/"))
        # A rule for `legacy/` must not come to hold for all of `src/`, just because its last files were moved there.
        if is_in_project and votes > len(ask("ls-tree", "-rz", "--name-only", before, "--", place)):
            return place.removeprefix(f"{top}/")
    return ""


def _destinations(old: str, changes: list[str]) -> Counter[str]:
    """Each file of a folder votes for where the folder went, if it kept its name below it. A deleted one votes ""."""
    places = Counter[str]()
    fields = iter(changes)
    for status in fields:
        before, after = next(fields), "" if status == "D" else next(fields)
        if f"{before}/".startswith(f"{old}/") and (not after or after.endswith(before[len(old) :])):
            places[after.removesuffix(before[len(old) :])] += 1
    return places


def finished_branches(repository: git.Repository, names: set[str], made_here: set[str]) -> set[str]:
    """Of these branches, those that this clone had, and that are deleted or have had their own commits merged."""
    log = git.text_of(repository.folder, "logs", "HEAD") + "\n"
    had = {name for name in names - _USUAL_DEFAULTS if name in made_here or f" to {name}\n" in log}
    had = {name for name in had if " " not in name and f"renamed refs/heads/{name} to " not in log}
    listing = ("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin")
    if not (had and (listed := git.run(repository.root, *listing))):
        return set()
    refs = dict(line.split(" ") for line in listed.split("\n") if line)
    defaults = {refs.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")} - {""} or _USUAL_DEFAULTS
    had -= defaults
    finished = {name for name in had if f"refs/heads/{name}" not in refs}
    targets = refs.keys() & {f"refs/{where}/{name}" for name in defaults for where in ("heads", "remotes/origin")}
    if targets and had - finished:
        merged = (git.run(repository.root, *listing, *(f"--merged={one}" for one in targets)) or "").split()
        finished |= {name for name in had if f"refs/heads/{name}" in merged and _has_commits(repository, name)}
    return finished


def _has_commits(repository: git.Repository, branch: str) -> bool:
    """A branch that was only created, or brought up to date, also looks merged."""
    found = git.run(repository.root, "log", "-g", "-1", "--grep-reflog=^commit", "--format=%h", f"refs/heads/{branch}")
    return bool(found)
