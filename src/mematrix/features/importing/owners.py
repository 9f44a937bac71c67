"""Which project an agent's own memory, or another tool's entry, belongs to."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath, PureWindowsPath

from mematrix.agents.gemini import PROJECT_LIST
from mematrix.agents.registry import AGENTS
from mematrix.features.caller import Caller
from mematrix.features.importing.discovery import moved_memory, read_setting
from mematrix.i18n import tr
from mematrix.project.finding import Project, find_project, plain_folder

_MOST_TRIES = 2000


def _flattened(path: str) -> str:
    """A path as Claude Code spells it in a folder's name, which can't be read back."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


class Owners:
    def __init__(self, caller: Caller, environ: Mapping[str, str]) -> None:
        self.caller, self.environ = caller, environ
        self.project_at, self._project_folder = cache(self._project_at), cache(self._find_project_folder)
        self._own_folders = moved_memory(caller.here.root, environ, is_local=True)

    def _project_at(self, folder: str) -> Project | None:
        found = find_project(folder, self.caller.store.folder)
        if not found or found.is_plain:
            return None  # a file that only lies in some folder need not be about that folder
        if self.caller.project and found.root == self.caller.project.root:
            return self.caller.project
        return found

    def label_for(self, named: str) -> str:
        """The label for a project's folder or, where a tool records no more, its name. The home folder has none."""
        here = self.caller.project
        if not re.match(r"[/~\\]|[A-Za-z]:[/\\]", named):
            name = " ".join(named.replace("@", " ").split()).rpartition("/")[2][:100]
            if here and name.casefold() == here.name.casefold():
                return here.label()
            return name
        folder = os.path.expanduser(named).rstrip("/\\")
        if "\0" in folder or not os.path.isdir(folder):
            return plain_folder("/".join(PureWindowsPath(folder.replace("\0", "")).parts).replace("\\/", "/")).label()
        folder = os.path.realpath(folder)
        project = find_project(folder, self.caller.store.folder)
        return project.label() if project else ""

    def native_label(self, path: str) -> str | None:
        """For a file in a folder of memory that an agent keeps for one project, that project's label."""
        for folder in PurePath(path).parents:
            if folder in self._own_folders:
                return self.caller.here.label()
            is_native = folder.name == "memory" and folder.parent.parent.name in ("projects", "tmp")
            if is_native and (project := self._project_folder(Path(folder.parent))):
                return self.label_for(project)
        return None

    def _find_project_folder(self, own: Path) -> str:
        """`own` is the agent's folder for the project, which holds `memory`."""
        top = own.parent.parent
        if top == AGENTS["gemini"].folder(self.environ) or top.name == AGENTS["gemini"].default_folder:
            listed = read_setting(top / PROJECT_LIST, "projects")
            if not isinstance(listed, dict):
                listed = {}
            return next((path for path, name in listed.items() if name == own.name), f"/{own.name}")
        if own.parent.name != "projects" or not re.match(r"-|[A-Za-z]--", own.name):
            return ""
        for folder in (self.caller.here.root, *_folders_spelled(own.name)):
            for candidate in (folder, *map(str, PurePath(folder).parents)):
                if _flattened(candidate) == own.name:
                    return candidate
        cause = tr("it is for a project that is not on this machine, so no briefing will show its memory.")
        remedy = tr("If the project has moved, import it from there with --to project/NAME.")
        self.caller.notice("unknown-project", cause, remedy, str(own))
        return "/" + own.name.replace("-", "/").lstrip("/")


def _folders_spelled(name: str) -> Iterator[str]:
    """The folders on this machine whose path gives this name."""
    waiting = ["/" if name[0] == "-" else f"{name[0]}:\\"]
    for _ in range(_MOST_TRIES):
        if not waiting:
            return
        folder = waiting.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            below = [entry.path for entry in entries if f"{name}-".startswith(f"{_flattened(entry.path)}-")]
            yield from (path for path in below if _flattened(path) == name)
            waiting += below
