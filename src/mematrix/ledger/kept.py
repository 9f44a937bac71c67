"""Memories that were saved to a workspace from this machine, and are no longer in its files."""

import os
import re

from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.record import SAVED, TOMBSTONES, UNDO_WINDOW, ArchiveEvent, Record
from mematrix.project import known
from mematrix.project.finding import Project
from mematrix.store.disk import git
from mematrix.store.disk.files import name_for
from mematrix.store.disk.layout import FOLDER_NAME, Store


def unfinished_mark(user: Store, project: Project) -> str:
    """A file that exists while a memory is on its way out of this project."""
    return user.kept().path(f"moving-{name_for(project.root)}")


def missing(view: View, prefix: str = "") -> list[ArchiveEvent]:
    """The last copy of each memory that the workspace has neither in that form, nor in a later one, nor archived."""
    # `git clean` takes the whole of a workspace that was never committed, so there may be none.
    own_roots = {view.here.root, *(index.store.project_root for index in view.indexes)}
    # What was saved in another checkout is looked for there, as long as that exists.
    roots = {root for root, _, _ in known.noted(view.user.store)} - own_roots
    others = {name_for(root) for root in roots if os.path.isdir(root)}
    latest = {}
    for copy in sorted(view.queries.kept_events(), key=lambda one: one.memory().written):
        is_recent = copy.on and view.now <= copy.on + UNDO_WINDOW
        if copy.event == SAVED and copy.id.startswith(prefix) and is_recent and view.here.owns(copy.project):
            latest[copy.id] = copy
    return [copy for copy in latest.values() if copy.into not in others and not _is_accounted_for(view, copy.memory())]


def _is_accounted_for(view: View, saved: Record) -> bool:
    if view.queries.personal_ids(saved.id):
        return True  # a project's line may not stand in for a personal memory
    if any(line.written >= saved.written for line in view.queries.lines_with_id(saved.id)):
        return True
    return any(one.event in TOMBSTONES and one.written >= saved.written for one in view.queries.events_of(saved.id))


def lost(view: View) -> list[ArchiveEvent]:
    """The missing memories that git never had, and that were not retired or said again."""
    from mematrix.store.markdown.entries import checksum  # `show` starts sooner without it

    if not (copies := missing(view)):
        return []
    retired = {one.id: one.written for one in view.queries.kept_events() if one.event in TOMBSTONES}
    said = {(one.text, one.reason) for one in view.queries.live(Filter(scope="project"))}
    since = min(copy.on or view.now for copy in copies) - UNDO_WINDOW
    log = ("log", "--all", "-m", "-U0", "--format=", "--no-color", "--no-textconv", f"--since={since.isoformat()}")
    folder, below = (view.project.store.folder, ".") if view.project else (view.here.root, FOLDER_NAME)
    patches = git.run(folder, *log, "--", below) or ""
    committed = set(re.findall(r"<!-- mem id=(\w+) .* sum=(\w+)", patches))
    return [
        copy
        for copy in copies
        if (copy.id, checksum(copy.text, copy.reason)) not in committed
        and (copy.text, copy.reason) not in said
        and retired.get(copy.id, 0) < copy.memory().written
    ]
