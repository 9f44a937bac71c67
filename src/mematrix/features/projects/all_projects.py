"""The other projects that this machine knows, and their workspaces, for `--all-projects`."""

import os
from contextlib import suppress
from dataclasses import replace

from mematrix.errors import Problem
from mematrix.features.caller import Caller
from mematrix.i18n import marked
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.memory import Event, Memory
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record
from mematrix.project import known
from mematrix.project.finding import Project, find_project, is_home_folder


def _is_same(one: Project, other: Project) -> bool:
    return one.root == other.root or one.owns(other.label()) or other.owns(one.label())


def _look_around(caller: Caller) -> tuple[list[Project], list[tuple[str, ProjectLabel, Problem]]]:
    """Each project once, the current one first; and the root and label of each that has gone, with a notice."""
    found = [caller.project] if caller.project else []
    missing = []
    for root, label, note in known.noted(caller.store):
        project = find_project(root, caller.store.folder) if os.path.isdir(root) else None
        if not project or root not in (project.root, project.submodule):
            missing.append((root, label, note))
        elif not (twin := next((other for other in found if _is_same(project, other)), None)):
            found.append(project)
        elif project.workspace and not twin.workspace and twin is not caller.project:
            found[found.index(twin)] = project  # of two clones, the one that has memory to read
    gone = []
    for root, label, note in missing:
        if any(project.owns(label) for project in found):
            with suppress(OSError):  # it has moved, or was one of several clones
                os.unlink(note)
        else:
            cause = marked("this project's folder has gone.")
            remedy = marked("If it has moved, run `mematrix projects` there. If it is gone for good, delete {note}.")
            gone.append((root, label, Problem("project-gone", cause, remedy, root, note=note)))
    return found, gone


def gone_folders(caller: Caller) -> list[Problem]:
    return [problem for _, _, problem in _look_around(caller)[1]]


def usual_reach(caller: Caller) -> Reach:
    """The home folder is no project, so a person who looks from there is shown all of their own memory."""
    if not (caller.is_person and is_home_folder(caller.cwd)):
        return Reach.HERE
    from mematrix.agents.registry import detect_source  # a recall starts sooner without it

    return Reach.HERE if detect_source(os.environ) else Reach.OTHER_PROJECTS


class AllProjects:
    """The current view, and a view from inside each other project that has a workspace."""

    def __init__(self, caller: Caller, reach: Reach = Reach.OWN, *, is_wanted: bool = True) -> None:
        self.view = caller.view(reach | Reach.OTHER_PROJECTS if is_wanted else reach)
        self.found, self.gone = _look_around(caller) if is_wanted else ([], [])
        self.is_wanted = is_wanted
        others = (one for one in self.found if one.workspace and one.workspace != caller.workspace)
        self.others = [caller.view(reach, project=project) for project in others]
        for _, _, problem in self.gone:
            caller.warn(problem)

    def view_of(self, record: Record) -> View:
        return next((one for one in self.others if one.index_for(record) is one.project), self.view)

    def other_workspaces(self, wanted: Filter, *, with_held_back: bool = False) -> list[Record]:
        if wanted.scope not in (None, "project"):
            return []
        shared = replace(wanted, scope="project")
        return [record for view in self.others for record in view.select(shared, with_held_back=with_held_back)]

    def present(self, record: Record, archived: Event | None = None) -> Memory:
        """With all projects in view, a workspace's memory names its project too."""
        memory = (view := self.view_of(record)).presenter.memory(record, archived)
        return replace(memory, project=view.here.name) if self.is_wanted and record.is_shared else memory
