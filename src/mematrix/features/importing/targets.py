"""Where an imported file's memories go, and who signs them. Nothing personal reaches a repository by guesswork."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from mematrix.features.caller import Caller
from mematrix.features.importing.discovery import PROJECT_STORES, agent_folders
from mematrix.features.importing.formats.names import governed_folder
from mematrix.features.importing.formats.reading import UnreadableError
from mematrix.features.importing.owners import Owners
from mematrix.i18n import tr
from mematrix.project.finding import Project
from mematrix.store.disk import git
from mematrix.store.disk.layout import FOLDER_NAME, Store, is_inside

# For a file with one of these names, the topic is named after its folder too.
_VAGUE = ("memory", "memories", "rules", "readme", "index", "instructions")
# On a disk that ignores case, agents would take topics of these names for their context files.
_TAKEN = ("claude", "claude-local", "agents", "gemini", "readme", "con", "prn", "aux", "nul")


@dataclass(frozen=True, slots=True)
class Target:
    scope: str
    topic: str
    source: str
    project: str = ""  # the label of the project that it belongs to
    is_native: bool = False  # it is the memory that an agent keeps for that project
    folder: str = ""  # the part of the project that it holds for
    note: str = ""
    is_tracked: bool = False  # git tracks it in this project, so it is the repository's whatever it is called


class Targets:
    def __init__(self, caller: Caller) -> None:
        self.caller, self.project = caller, caller.project
        self.owners = Owners(caller, os.environ)
        self._agents = agent_folders(caller.here.root, os.environ)

    def target(self, path: str, given: str, *, is_about_project: bool = False) -> Target:
        """For a file that was named as `given`, or found in that folder."""
        agent, owner = self._agent_of(path), None
        folder = named_folder = ""
        if not agent and (owner := self._project_of(path)):
            below = PurePath(os.path.relpath(os.path.realpath(path), owner.root))
            folder = governed_folder(below)
            if is_inside(given, os.path.join(owner.root, folder)):
                named_folder = folder
        elif not agent and path != given:
            folder = governed_folder(PurePath(os.path.relpath(path, given)))
        topic, source = _names(path, given, agent, named_folder)
        if (label := self.owners.native_label(path)) is not None:
            return Target("global", topic, source, label, is_native=True)
        if not owner:
            if is_about_project and not agent and self.project and is_inside(path, self.project.root):
                return Target("global", topic, source, self.project.label(), folder=folder)
            return Target("global", topic, source, folder=folder)
        if owner is not self.project:
            is_store = any(f"/{name}/" in f"/{below.as_posix()}/" for name in PROJECT_STORES)
            is_nested = self.project and is_inside(path, self.project.root)
            # A vault of notes may be a repository too, and what it says is not about that repository.
            if is_about_project or is_store or is_nested or not below.name.lower().endswith(".md"):
                return Target("global", topic, source, owner.label(), folder=folder)
            return Target("global", topic, source, folder=folder)
        is_tracked = below in self._tracked
        if not is_tracked and (note := self._why_personal(below)):
            return Target("global", topic, source, owner.label(), folder=folder, note=note)
        return Target("project", topic, source, owner.label(), folder=folder, is_tracked=is_tracked)

    def is_cloned(self, path: str, *, is_export: bool) -> bool:
        """Whether it may have come with a repository. An export is trusted unless git tracks it."""
        if not (owner := self._project_of(path)):
            return False
        real = os.path.realpath(path)
        if is_export:
            name = f":(literal){os.path.basename(real)}"
            return bool(owner.repository) and git.run(os.path.dirname(real), "ls-files", "--", name) != ""
        return not (owner is self.project and self._ignored_part(PurePath(os.path.relpath(real, owner.root))))

    def check(self, path: str, given: str) -> None:
        """Refuse a file that must not be read."""
        if any(is_inside(path, store.folder) for store in (self.caller.store, self.caller.workspace) if store):
            remedy = tr("Move a memory with `mematrix edit ID --to`.")
            raise UnreadableError(tr("It is part of the memory already."), remedy)
        # A cloned repository must not be able to make us read outside it, whichever part of the path is the link.
        roots = {given} - {path}
        if self.project:
            roots.add(self.project.root)
        if any(PurePath(path).is_relative_to(root) and not is_inside(path, root) for root in roots):
            remedy = tr("To import it, name the file itself.")
            raise UnreadableError(tr("It links to somewhere outside its folder."), remedy)

    def _agent_of(self, path: str) -> str | None:
        """The agent in whose own folder a file lies."""
        paths = path, os.path.realpath(path)
        names = (name for folder, name in self._agents.items() for one in paths if one.startswith(folder + os.sep))
        return next(names, None)

    def _project_of(self, path: str) -> Project | None:
        """A repository nested in the project is another project."""
        return self.owners.project_at(os.path.dirname(os.path.realpath(path)))

    def _why_personal(self, below: PurePath) -> str:
        if ".local." in below.name.lower() or ".override." in below.name.lower():
            return tr("{name} is named like an unshared file, so only you will see it, in this project.", name=below)
        for folder in list(below.parents)[:-1]:
            if Store(os.path.join(self.caller.here.root, folder)).is_personal():
                return tr("{name} copies a personal store, so only you will see it, in this project.", name=folder)
        if ignored := self._ignored_part(below):
            return tr("Git ignores {name}, so only you will see it, in this project.", name=ignored)
        return ""

    def _ignored_part(self, below: PurePath) -> PurePath | None:
        return next((one for one in (below, *below.parents) if one in self._ignored), None)

    @cached_property
    def _tracked(self) -> set[PurePath]:
        return set(map(PurePath, filter(None, (git.run(self.caller.here.root, "ls-files", "-z") or "").split("\0"))))

    @cached_property
    def _ignored(self) -> set[PurePath]:
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        listed = git.run(self.caller.here.root, "ls-files", *options) or ""
        ignored = {PurePath(name) for name in listed.split("\0") if name}
        # Where git ignores the workspace too, nothing that goes there is shared.
        if ignored & {PurePath(FOLDER_NAME), PurePath(".")}:
            return set()
        return ignored


def _names(path: str, given: str, agent: str | None, folder: str) -> tuple[str, str]:
    """A file's topic and signature. Those of a nested context file name its `folder` too."""
    names = PurePath(given).parts[1:] or ("root",)
    is_vague = slug(names[-1]) in _VAGUE and (agent or path != given or names[-2:][0].startswith("."))
    origin = (*PurePath(folder).parts[-2:], *names[-2 if is_vague else -1 :])
    words = [slug(name) for name in origin]
    if agent:
        words = [agent, *(word for word in words if word and word not in (*_TAKEN, "copilot-instructions"))]
    topic = "-".join(("from", *dict.fromkeys(filter(None, words))))[:60].rstrip("-_")
    if path != given:
        below = [slug(name) or "notes" for name in PurePath(path.removeprefix(given).lstrip(os.sep)).parts]
        topic = "/".join((topic, *(f"{name}-md" if name in _TAKEN else name for name in below)))
    source = f"import:{agent or '/'.join(origin)[-48:]}".encode(errors="replace").decode()
    return topic, " ".join(source.split())


def slug(name: str) -> str:
    stem = re.sub(r"(?i)(?<=.)\.(?:md[cx]?|markdown|txt|jsonl?|db|sqlite3?)$", "", name)
    # Claude Code names a folder after the project's whole path, whose end says the most.
    words = "-".join(re.findall(r"[^\W_]+", stem.lower()))
    if name.startswith("-") and len(words) > 32:
        return words[-32:].partition("-")[2] or words[-32:]
    return words[:48].strip("-")
