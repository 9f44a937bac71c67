"""Memories that `git revert` failed to take out, or that `git cherry-pick` brought along.

A union merge keeps both sides of a conflict, and two lines added at the end of one file are a conflict. Git says
nothing, so the recent commits are compared with what they were meant to do.
"""

import re
from collections.abc import Iterator

from mematrix.errors import Problem
from mematrix.ledger.view import View
from mematrix.model.record import UNDO_WINDOW, Record
from mematrix.store.disk import git

_MOST_COMMITS = 50
_MEMORY_FILES = ("--", ".", ":!.archive")


def left_by_revert(view: View) -> Iterator[tuple[Record, Problem]]:
    """Each such memory of the last 30 days, unless someone has changed or refreshed it since."""
    recent = (f"--since={(view.now - UNDO_WINDOW).isoformat()}", f"-n{_MOST_COMMITS}")
    for index in view.indexes:
        folder = index.store.folder
        if not (index.store.exists() and git.enclosing(folder)):
            continue
        for ids, seconds, cause in (*_not_reverted(folder, recent), *_picked_along(folder, recent)):
            for record in filter(view.is_current, view.queries.live_with_ids(*ids)):
                touched = max(record.written / 1000, record.seen.timestamp() if record.seen else 0)
                if view.index_for(record) is index and touched < seconds + 1:
                    remedy = f"Run `mematrix forget {record.id}`, or `mematrix refresh {record.id}` to keep it."
                    yield record, Problem("union-merge", cause, remedy, record.path, record.line)


def hidden_by_leftovers(view: View) -> set[str]:
    """The ids of the memories that gave way to such a leftover. Their lines are what git was meant to leave."""
    hidden: set[str] = set()
    waiting = []
    for stray, _ in left_by_revert(view):
        hidden.update(one.id for one in view.rivals.values(stray) if one.id != stray.id)
        waiting.append(stray.id)
    while waiting:
        earlier = {event.id for event in view.rivals.events_into(waiting.pop())} - hidden
        hidden |= earlier
        waiting += earlier
    return hidden


def _log(folder: str, fields: str, *args: str) -> list[list[str]]:
    entries = (git.run(folder, "log", "-z", f"--format={fields}", *args) or "").split("\0")
    return [entry.split(" ", 2) for entry in entries if entry]


def _added(folder: str, commit: str) -> set[str]:
    patch = git.run(folder, "show", "--format=", "-U0", "--no-color", "--no-textconv", commit, *_MEMORY_FILES) or ""
    added, removed = (set(re.findall(rf"(?m)^[{sign}].*<!-- mem id=(\w+)", patch)) for sign in "+-")
    return added - removed


def _not_reverted(folder: str, recent: tuple[str, ...]) -> Iterator[tuple[set[str], int, str]]:
    undone = set()
    for commit, seconds, message in _log(folder, "%H %ct %b", *recent, "--grep=This reverts commit"):
        # The newest come first, so a revert that was itself reverted is known by now.
        for target in re.findall(r"This reverts commit ([0-9a-f]{40,64})", message) if commit not in undone else ():
            undone.add(target)
            cause = f"commit {target[:7]} added this memory and was reverted, but git's union merge kept the line."
            yield _added(folder, target), int(seconds), cause


def _picked_along(folder: str, recent: tuple[str, ...]) -> Iterator[tuple[set[str], int, str]]:
    # A picked commit keeps its author's date and its subject.
    elsewhere = _log(folder, "%H %ct %at %s", f"-n{10 * _MOST_COMMITS}", "--all", "--not", "HEAD", *_MEMORY_FILES)
    originals = {mark: commit for commit, _, mark in elsewhere}
    for commit, seconds, mark in _log(folder, "%H %ct %at %s", *recent, *_MEMORY_FILES) if originals else ():
        if (original := originals.get(mark)) and (extra := _added(folder, commit) - _added(folder, original)):
            nearby = git.run(folder, "grep", "-h", "-e", "<!-- mem id=", original, *_MEMORY_FILES) or ""
            cause = f"picking commit {original[:7]} brought this memory along, though that commit did not add it."
            yield {one for one in extra if f"id={one} " in nearby}, int(seconds), cause
