"""`projects`: the projects that this machine knows, and how much is remembered of each."""

from collections import Counter
from dataclasses import dataclass

from mematrix.features.caller import Caller
from mematrix.features.projects.all_projects import AllProjects
from mematrix.ledger import counting
from mematrix.model.filters import Filter
from mematrix.model.place import ProjectLabel
from mematrix.project import known


@dataclass(frozen=True, slots=True)
class KnownProject:
    name: str
    root: str | None  # None if only your memory names it, as when you worked on it on another machine
    workspace: str | None
    shared: int  # memories in its workspace
    personal: int  # your own memories that are tied to it
    current: bool
    gone: bool  # its folder is no longer there


@dataclass(frozen=True, slots=True)
class Projects:
    projects: tuple[KnownProject, ...]


def projects(caller: Caller) -> Projects:
    # A plain folder that is known takes in the folders below it, so only saving something there makes it known.
    if caller.project and not caller.project.is_plain:
        known.note(caller.store, caller.project)
    every = AllProjects(caller)
    labels = Counter(counting.current(every.view)[0].by_project())
    views = {view.here.root: view for view in (every.view, *every.others) if view.project}

    def personal(*own: ProjectLabel) -> int:
        return sum(labels.pop(label, 0) for label in own)

    rows = []
    for project in every.found:
        folder, shared = project.workspace.folder if project.workspace else None, 0
        if view := views.get(project.root):
            shared = sum(counts.total() for counts in counting.current(view, Filter(scope="project")).values())
        own = personal(*filter(project.owns, list(labels)))
        rows.append(KnownProject(project.name, project.root, folder, shared, own, project is caller.project, False))
    for root, label, _ in every.gone:
        name = label.name
        own = personal(*(one for one in list(labels) if one.name == name))
        rows.append(KnownProject(name, root, None, 0, own, False, True))
    elsewhere = Counter[str]()
    for label, number in labels.items():
        elsewhere[label.name] += number
    rows += (KnownProject(name, None, None, 0, number, False, False) for name, number in elsewhere.items())
    return Projects(tuple(sorted(rows, key=lambda row: (not row.current, row.name.casefold(), row.root or ""))))
