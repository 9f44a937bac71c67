"""A project's own memory: making its folder, and saying what it holds."""

import os
from collections import Counter
from dataclasses import dataclass, replace

from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.memories.correct import move_to_workspace
from mematrix.features.writing import locked
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.kinds import kind_named
from mematrix.model.memory import Memory
from mematrix.model.record import Record, new_id
from mematrix.project.finding import is_home_folder
from mematrix.store.disk.layout import FOLDER_NAME, Store, is_inside


@dataclass(frozen=True, slots=True)
class Workspace:
    project: str | None  # its name
    root: str | None
    path: str | None  # None until `workspace init`
    topics: dict[str, int]  # how many memories each holds
    created: tuple[str, ...] = ()
    movable: tuple[Memory, ...] = ()  # personal memories about this project, which `init` offers to move in
    moved: tuple[Memory, ...] = ()


def status(caller: Caller, created: tuple[str, ...] = ()) -> Workspace:
    if not (project := caller.project):
        return Workspace(None, None, None, {})
    if not (store := project.workspace):
        return Workspace(project.name, project.root, None, {})
    view = caller.view(Reach.MASKED)
    names = sorted(view.indexes[-1].listing.stamps)
    topics = {store.place_of(name).partition("/")[2]: 0 for name in names if not name.startswith(".")}
    topics |= Counter(record.topic for record in view.select(Filter(scope="project")))
    return Workspace(project.name, project.root, store.folder, topics, created)


def _movable(view: View) -> dict[Record, str]:
    """What would have gone to the workspace had there been one, and where."""
    personal = view.select(Filter(scope="global")) + view.select(Filter(scope="timeline", ageless=True))
    tied = (one for one in personal if view.is_here(one) and not (one.private or one.secret or one.key))
    return {one: kind_named(one.kind).shared_place for one in tied if kind_named(one.kind).is_for_team}


def init(caller: Caller, *, move_in: bool) -> Workspace:
    root = caller.here.submodule or caller.here.root
    if caller.here.is_plain:
        root = caller.cwd
    store = (root == caller.here.root and caller.workspace) or Store(os.path.join(root, FOLDER_NAME), root)
    home = caller.store.folder
    if is_home_folder(root) or is_inside(root, home) or os.path.realpath(store.folder) == os.path.realpath(home):
        cause = tr("{root} holds your personal memory, so it can't be a project.", root=root)
        remedy = tr("Go to the project's folder, then run `mematrix workspace init`.")
        raise MematrixError(cause, remedy=remedy, code="home-is-no-project")
    with locked(caller, store):
        created = store.lay_out(new_id())
    caller.begin()
    view = caller.view(Reach.MASKED)
    places = _movable(view)
    if not (move_in and places):
        return replace(status(caller, tuple(created)), movable=tuple(map(view.presenter.memory, places)))
    moved = move_to_workspace(caller, {record.id: place for record, place in places.items()})
    return replace(status(caller, tuple(created)), moved=tuple(one.memory for one in moved))
