"""Finding the project, and knowing it again after it is moved or cloned, or its address changes.

A personal memory names its project with a label, `name@id.id`. docs/reference/format.md says which ids those are.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from mematrix.errors import StorageError
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record, new_id
from mematrix.project import identity, known
from mematrix.project.git_config import remotes
from mematrix.project.identity import joint_id, origin_ids, path_id, short_id, superproject
from mematrix.store.disk import files
from mematrix.store.disk.git import Repository, enclosing, text_of
from mematrix.store.disk.layout import FOLDER_NAME, Store, is_inside

_LINKS = ".projects"
_LINK = b"This keeps a project's earlier memories with it after a move, or a change of address.\n"


@dataclass(eq=False, repr=False)
class Project:
    root: str
    name: str
    workspace: Store | None
    repository: Repository | None
    folder_ids: frozenset[str]  # of its folder, and of those that count as part of it
    workspace_ids: tuple[str, ...] = ()
    submodule: str = ""  # the root of the submodule that we are in, if it has no workspace of its own
    home: str = ""  # the personal store. A folder that only stands in for a project has none.
    _owned: dict[str, bool] = field(default_factory=dict, init=False)

    @property
    def is_plain(self) -> bool:
        """Whether it is only a folder, with neither git nor a workspace."""
        return not (self.repository or self.workspace)

    @cached_property
    def ids(self) -> frozenset[str]:
        if not (repository := self.repository):
            return self.folder_ids
        return self.folder_ids.union(self._as_written([self._own_id, path_id(repository.main_root), *self._address]))

    def _as_written(self, ids: Iterable[str]) -> list[str]:
        """A repository's ids as this project's labels have them. A folder in it joins them to its workspace's id."""
        ids = list(filter(None, ids))
        if self.repository and self.repository.root != self.root:
            return [joint_id(own, one) for own in self.workspace_ids for one in ids]
        return ids

    @cached_property
    def _address(self) -> list[str]:
        return origin_ids(self.repository) if self.repository else []

    @cached_property
    def _remote_ids(self) -> list[str]:
        if not (repository := self.repository):
            return []
        others = (address for name, address in remotes(repository) if name != "origin")
        return self._as_written(one for address in others for one in identity.address_ids(repository, address))

    @cached_property
    def _own_id(self) -> str:
        if not (self.repository and (own := self.repository.own_id)):
            return ""
        inode, address = self._last_write
        if inode == self.repository.inode:
            return own
        # This git folder may be a copy of the one that had the id. With another address, it is another project.
        present = self._as_written(self._address)
        if inode and address and present and set(address).isdisjoint(present):
            return ""
        return "" if identity.is_copy(self.repository, self.home) else own

    @property
    def _last_write_file(self) -> str:
        assert self.repository
        below = os.path.relpath(self.root, self.repository.root)
        return os.path.join(self.repository.common, f"mematrix-{self.repository.own_id}-{short_id(below)}")

    @cached_property
    def _last_write(self) -> tuple[str, list[str]]:
        """The git folder's inode when something was last saved here, and the ids of the address that it had."""
        if text := text_of(self._last_write_file):
            inode, *ids = text.split("\n")
            return inode, ids
        # Version 0.2.0 noted only the first label. Its joint ids stand for a first commit, which others may share.
        first = known.label_at(self.home, self.root)
        if not self.was_here(first):
            return "", []
        return "", [one for one in first.ids.difference(self.workspace_ids) if not one.startswith("~")]

    @cached_property
    def _former_ids(self) -> list[str]:
        if not (self.repository and self._address):
            return []
        ids = self._as_written([identity.earlier_origin_id(self.repository)])
        return [*ids, *self._last_write[1]] if self._own_id else ids

    def was_here(self, label: ProjectLabel) -> bool:
        """Whether the label was written in this very clone. A clone of its folder has its id too, beside its path."""
        if not (repository := self.repository):
            return False
        if not label.ids.isdisjoint(self._as_written([path_id(repository.main_root)])):
            return len(label.ids) == 1
        return not label.ids.isdisjoint(self._as_written([repository.own_id]))

    def has(self, record: Record) -> bool:
        """Whether a memory is in this project's workspace, or is a personal one that was made here."""
        return record.is_shared or (bool(record.project) and self.owns(record.project))

    def owns(self, label: ProjectLabel) -> bool:
        if label not in self._owned:
            self._owned[label] = self._is_own(label) or self._is_a_remotes(label)
        return self._owned[label]

    def _is_own(self, label: ProjectLabel) -> bool:
        if not (ids := label.ids):
            return label.name == self.name
        # Repositories that are made from one template have one workspace id, so in git it counts only if it is alone.
        if not ids.isdisjoint(self.workspace_ids) and (len(ids) == 1 or not self.repository):
            return True
        if self.repository and ids == {path_id(self.root)} and self._is_linked_elsewhere(label):
            return False
        if self._reaches(self.ids, label):
            return True
        if not (self.repository and self._reaches(self._former_ids, label)):
            return False
        # The address has changed. If the checkout that wrote this has not followed, ours is a new project made from it.
        others = identity.other_checkouts(self.repository, self.home)
        return all(origin_ids(one) == self._address for one in others if ids & {*self._as_written([one.own_id])})

    def _is_linked_elsewhere(self, label: ProjectLabel) -> bool:
        """Whether what was saved at this path, before there was a repository, has since become another one's."""
        owners = {link.rpartition("-")[0] for link in self._links if link.endswith(f"-{short_id(label)}")}
        return bool(owners) and owners.isdisjoint((*self.ids, *self._former_ids, *self._remote_ids))

    def _is_a_remotes(self, label: ProjectLabel) -> bool:
        """Whether it was written in a repository that is a remote of this one, or that had this one as a remote."""
        ids = label.ids
        return self._reaches(self._remote_ids, label) or any(joint_id(a, b) in ids for a in self.ids for b in ids)

    def _reaches(self, ids: Iterable[str], label: ProjectLabel) -> bool:
        written, key = label.ids, short_id(label)
        return any(one in written or f"{one}-{key}" in self._links for one in ids)

    @cached_property
    def _links(self) -> set[str]:
        return set(files.names_in(os.path.join(self.home, _LINKS)))

    def link(self, stored: Callable[[], Iterable[str]]) -> None:
        """Note in the personal store which of its labels belong here, so that they follow a move or another clone."""
        address = self._as_written(self._address)
        if not (self.repository and self._own_id) or self._last_write == (self.repository.inode, address):
            return
        lasting = address or self._as_written([self._own_id])
        with suppress(StorageError):  # a sandbox may forbid it
            for label in map(ProjectLabel, stored()):
                if lasting and label.ids and not self._reaches(lasting, label) and self._is_own(label):
                    files.replace(os.path.join(self.home, _LINKS, f"{lasting[0]}-{short_id(label)}"), _LINK)
            files.replace(self._last_write_file, "\n".join([self.repository.inode, *address]).encode())

    def is_inside(self, label: ProjectLabel) -> bool:
        """Whether the label is that of the repository in which this project is a folder or a submodule."""
        return bool(label.ids and self._outer and self._outer.owns(label))

    @cached_property
    def _outer(self) -> "Project | None":
        outer = self.repository
        if outer and outer.root == self.root:
            outer = superproject(outer)
        return Project(outer.root, outer.name, None, outer, frozenset(), home=self.home) if outer else None

    def label(self) -> ProjectLabel:
        """What to write on a personal memory that is made here."""
        return self._label

    @cached_property
    def _label(self) -> ProjectLabel:
        ids = list(self.workspace_ids[:1])
        if self.repository:
            ids = self._as_written([self._own_id, *self._address])
            ids = ids or self._as_written([path_id(self.repository.main_root)])
        ids = ids or [path_id(self.root)]
        # Joined to our own id, a remote is recognised by itself, and not by another repository that has it too.
        return ProjectLabel.of(self.name, [*ids, *(joint_id(one, ids[0]) for one in self._remote_ids)])

    def claimed(self) -> "Project":
        """Before a memory gets its label: give a repository an id that moves with it, and make the folder known."""
        repository = self.repository
        if repository and not self._own_id and os.path.isdir(repository.common):
            with suppress(StorageError):  # a sandbox may forbid it
                if not replace(self)._own_id:  # Another writer may have just given it one.
                    files.replace(repository.id_file, f"{new_id()[:6]}\n".encode(), is_new=not repository.own_id)
            self.__dict__ = vars(replace(self))  # drops what was worked out without the id
        if self.home:
            known.note(Store(self.home), self)
        return self


def _workspace(root: str, home: str) -> Store | None:
    folder = os.path.join(root, FOLDER_NAME)
    if not os.path.isdir(folder) or _is_same(folder, home):
        return None
    # Checking out a branch that has no workspace leaves the files that git ignores.
    if set(files.names_in(folder)) - {".usage", ".dismissed"} == {".lock", ".archive"}:
        return None
    store = Store(folder, root)
    # MEMATRIX_HOME may point elsewhere while the usual store, or another user's, is on the way up.
    if is_home_folder(root) or store.is_personal():
        return None
    return store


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
            return replace(plain_folder(folder, home), folder_ids=frozenset(map(path_id, folders)))
        folder = os.path.dirname(folder)
    return plain_folder(cwd, home) if folders else None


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
    name = repository.name if repository and repository.root == root else os.path.basename(root)
    workspace_ids = tuple(one for one in workspace.project_ids() if len(one) == 8) if workspace else ()
    ids = frozenset([path_id(root)])
    project = Project(root, name or "project", workspace, repository, ids, workspace_ids, home=home)
    is_submodule = not workspace and repository and superproject(repository)
    if is_submodule and (outer := _marked_project(os.path.dirname(root), home)):
        return replace(outer, folder_ids=outer.folder_ids | project.ids, submodule=root)
    return project


def _linked_workspace(cwd: str, repository: Repository, home: str) -> Store | None:
    """The workspace that the same folder has in the main worktree."""
    if repository.main_root == repository.root:
        return None
    below = os.path.relpath(cwd, repository.root)
    while not (workspace := _workspace(os.path.normpath(os.path.join(repository.main_root, below)), home)) and below:
        below = os.path.dirname(below)
    return workspace


def plain_folder(cwd: str, home: str = "") -> Project:
    return Project(cwd, os.path.basename(cwd) or "folder", None, None, frozenset([path_id(cwd)]), home=home)
