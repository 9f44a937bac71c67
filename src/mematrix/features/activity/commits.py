"""Telling what somebody changed and git brought, from what only came and went with a switch of branch."""

from dataclasses import dataclass

from mematrix.model.record import Record
from mematrix.store.disk import git
from mematrix.store.disk.journal import KEPT_DAYS
from mematrix.store.disk.layout import ARCHIVE, Store


@dataclass(eq=False)
class Commit:
    author: str
    added: str  # its lines of memory files
    removed: str

    def made(self, event: str, record: Record) -> bool:
        mark = f"id={record.id} "
        if mark not in self.added and mark not in self.removed:
            mark = record.text.partition("\n")[0] or mark  # a line that was typed has no id in its file
        sides = mark in self.added, mark in self.removed
        return sides == {"added": (True, False), "edited": (True, True)}.get(event, (False, True))


def recent_commits(workspace: Store) -> list[Commit] | None:
    """The commits to a workspace that this checkout has come by lately, the oldest first. None if git can't say."""
    log = ("log", "--reverse", "-U0", "--format=%x00%an", "--no-color", "--no-textconv", "--no-ext-diff")
    # A change made only in a merge commit, or in one that arrived before this, is missed and counts as `switched`.
    lately = ("--branches", "HEAD", f"^HEAD@{{{KEPT_DAYS + 1}.days.ago}}")
    if (printed := git.run(workspace.folder, *log, *lately, "--", ".", f":!{ARCHIVE}")) is None:
        return None
    commits = []
    for patch in printed.split("\0")[1:]:
        author, *lines = patch.split("\n")
        added, removed = ("\n".join(line for line in lines if line.startswith(sign)) for sign in "+-")
        commits.append(Commit(author, added, removed))
    return commits
