"""Finding the project, and knowing it again after it is moved, cloned or forked.

A personal memory names its project with a label: `name@id.id`. The project owns the label if it has any of those ids.
A workspace's own id is copied into every repository that is made from the same template, so in a git repository it is
not enough. There the label also has ids that start with `~`, made from that id and from what identifies the repository.
"""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from mematrix.errors import StorageError
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record, new_id, spell_id
from mematrix.project import known
from mematrix.project.git_config import origin
from mematrix.project.identity import first_commits, superproject
from mematrix.store.disk import files
from mematrix.store.disk.git import Repository, enclosing
from mematrix.store.disk.layout import FOLDER_NAME, Store, is_inside


@dataclass(eq=False, repr=False)
class Project:
    root: str
    name: str
    workspace: Store | None
    repository: Repository | None
    ids: frozenset[str]  # of its folder and repository
    workspace_ids: tuple[str, ...] = ()
    submodule: str = ""  # the root of the submodule that we are in, if it has no workspace of its own

    @property
    def is_plain(self) -> bool:
        """Whether it is only a folder, with neither git nor a workspace."""
        return not (self.repository or self.workspace)

    def has(self, record: Record) -> bool:
        """Whether a memory is in this project's workspace, or is a personal one that was made here."""
        return record.is_shared or (bool(record.project) and self.owns(record.project))

    def owns(self, label: ProjectLabel) -> bool:
        if label not in self._owned:
            self._owned[label] = self._owns(label)
        return self._owned[label]

    @cached_property
    def _owned(self) -> dict[str, bool]:
        return {}

    def _owns(self, label: ProjectLabel) -> bool:
        name, ids = label.name, label.ids
        if not ids:
            return name == self.name
        has_joint_ids = any(one.startswith("~") for one in ids)
        shared = ids.intersection(self.workspace_ids)
        if ids & self.ids or (shared and not (self.repository and has_joint_ids)):
            return True
        if not self.repository or not has_joint_ids or not (shared or name == self.name):
            return False
        # This check comes last, because finding the first commits may take a run of git.
        marks = (*_repository_ids(self.repository), _path_id(self.repository.main_root))
        return any(_joint_id(one, mark) in ids for one in shared for mark in marks) or any(
            _joint_id(one, commit) in ids for one in shared or [name] for commit in first_commits(self.repository)
        )

    def is_inside(self, label: ProjectLabel) -> bool:
        """Whether the label is that of the repository in which this project is a folder or a submodule."""
        return not self._outer_ids.isdisjoint(label.ids)

    @cached_property
    def _outer_ids(self) -> set[str]:
        outer = self.repository
        if outer and outer.root == self.root:
            outer = superproject(outer)
        if not outer:
            return set()
        return set(_repository_ids(outer))

    def label(self) -> ProjectLabel:
        """What to write on a personal memory that is made here."""
        return self._label

    @cached_property
    def _label(self) -> ProjectLabel:
        ids, repository = list(self.workspace_ids[:1]), self.repository
        if not repository:
            return ProjectLabel.of(self.name, ids or [_path_id(self.root)])
        own = _repository_ids(repository) or [_path_id(repository.main_root)]
        first = filled = ""  # the first commit, and the first one that has files
        if ids or origin(repository):
            first, filled = first_commits(repository)
        is_subfolder = repository.root != self.root
        if is_subfolder and ids:
            ids += [_joint_id(ids[0], mark) for mark in (*own, filled or first) if mark]
        elif is_subfolder:
            ids = [_path_id(self.root)]
        elif ids:
            # With the repository's own ids, it is still known on a branch that has no workspace.
            ids += (*own, _joint_id(ids[0], filled or first or own[0]))
        elif filled:
            # A fork has the same history and name. A starter kit that was cloned and renamed is another project.
            ids = [*own, _joint_id(self.name, filled)]
        else:
            ids = own
        return ProjectLabel.of(self.name, ids)

    def claimed(self) -> "Project":
        """Give the repository an id that will move with it. A sandbox may forbid that."""
        repository = self.repository
        if not repository or repository.own_id or not os.path.isdir(repository.common):
            return self
        with suppress(StorageError):
            files.replace(repository.id_file, f"{new_id()[:6]}\n".encode(), is_new=True)
        if repository.root != self.root or not repository.own_id:
            return self
        return replace(self, ids=self.ids | {repository.own_id})


def _joint_id(first: str, second: str) -> str:
    return f"~{_short_id(f'{first} {second}')}"


def _repository_ids(repository: Repository) -> list[str]:
    return [*filter(None, [repository.own_id]), *_origin_ids(repository)]


def _short_id(name: str) -> str:
    number = zlib.crc32(os.fsencode(name))
    return spell_id(bytes(number >> shift & 31 for shift in range(0, 30, 5)))


def _path_id(root: str) -> str:
    return _short_id(os.path.realpath(root))


def _origin_ids(repository: Repository) -> list[str]:
    """Ids that all clones share, however each spells the address."""
    address = origin(repository).removeprefix("file://")
    if not address:
        return []
    if ":" in address[2:]:
        host_and_path = re.sub(r":\d+/|:/?", "/", address.rpartition("://")[2].rpartition("@")[2])
        return [_short_id(host_and_path.lower().rstrip("/").removesuffix(".git"))]
    path = os.path.join(repository.main_root, address.removesuffix("/.git"))
    source = Repository.at(path)
    if source and source.own_id:
        return [_path_id(path), source.own_id]
    return [_path_id(path)]


def _workspace(root: str, home: str) -> Store | None:
    folder = os.path.join(root, FOLDER_NAME)
    if not os.path.isdir(folder) or _is_same(folder, home):
        return None
    if not os.path.exists(os.path.join(folder, "README.md")) and _is_left_over(folder):
        return None
    store = Store(folder, root)
    # MEMATRIX_HOME may point elsewhere while the usual store, or another user's, is on the way up.
    if is_home_folder(root) or store.is_personal():
        return None
    return store


def _is_left_over(folder: str) -> bool:
    """Checking out a branch that has no workspace leaves the files that git ignores."""
    with suppress(OSError):
        return set(os.listdir(folder)) - {".usage", ".dismissed"} == {".lock", ".archive"}
    return False


def _is_same(folder: str, other: str) -> bool:
    try:
        return os.path.samefile(folder, other)
    except OSError:
        return False


def is_home_folder(folder: str) -> bool:
    return _is_same(folder, os.path.expanduser("~"))


def find_project(cwd: str, home: str) -> Project | None:
    """The project that a folder is in. The home folder, the top of the disk and the personal store are in none."""
    if project := _marked_project(cwd, home):
        return project
    if is_inside(cwd, home):
        return None
    folders, folder = [], cwd
    while os.path.basename(folder) and not is_home_folder(folder):
        folders.append(folder)
        if known.label_at(home, folder):
            # Something may have been saved in a folder on the way before the one above it was known.
            return replace(plain_folder(folder), ids=frozenset(map(_path_id, folders)))
        folder = os.path.dirname(folder)
    return plain_folder(cwd) if folders else None


def _marked_project(cwd: str, home: str) -> Project | None:
    """The nearest folder with a workspace, or else the nearest repository.

    A submodule with no workspace of its own is part of the project around it.
    """
    repository = enclosing(cwd)
    root = cwd
    while not (workspace := _workspace(root, home)):
        if repository and root == repository.root:
            if is_home_folder(root) or _is_same(root, home):
                return None
            workspace = _linked_workspace(cwd, repository, home)
            if workspace and workspace.project_root:
                root = os.path.normpath(
                    os.path.join(root, os.path.relpath(workspace.project_root, repository.main_root))
                )
            break
        root, name = os.path.split(root)
        if not name:
            return None
    ids, named_after = {_path_id(root)}, root
    if repository and repository.root == root:
        named_after = repository.main_root
        ids |= {_path_id(named_after), *_repository_ids(repository)}
        if not workspace and superproject(repository) and (outer := _marked_project(os.path.dirname(root), home)):
            return replace(outer, ids=outer.ids | ids, submodule=root)
    name = os.path.basename(named_after) or "project"
    if not workspace:
        return Project(root, name, None, repository, frozenset(ids))
    workspace_ids = tuple(one for one in workspace.project_ids() if len(one) == 8)
    return Project(root, name, workspace, repository, frozenset(ids), workspace_ids)


def _linked_workspace(cwd: str, repository: Repository, home: str) -> Store | None:
    """The workspace that the same folder has in the main worktree."""
    if repository.main_root == repository.root:
        return None
    below = os.path.relpath(cwd, repository.root)
    while not (workspace := _workspace(os.path.normpath(os.path.join(repository.main_root, below)), home)) and below:
        below = os.path.dirname(below)
    return workspace


def plain_folder(cwd: str) -> Project:
    return Project(cwd, os.path.basename(cwd) or "folder", None, None, frozenset([_path_id(cwd)]))
