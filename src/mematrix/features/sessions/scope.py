"""Which past sessions a command may see, and which of them is the one that is asking."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from itertools import chain

from mematrix.agents.registry import AGENTS, detect_source
from mematrix.features.caller import Caller
from mematrix.features.sessions.transcripts.model import Transcript
from mematrix.model.place import ProjectLabel
from mematrix.project import known
from mematrix.project.finding import Project, find_project, plain_folder


class Scope:
    """Takes the folders that sessions ran in, which may be gone, or empty when a transcript names none."""

    def __init__(self, caller: Caller, *, all_projects: bool) -> None:
        self.all_projects = all_projects
        self.here = caller.here
        self._home = caller.store.folder
        self._history = known.history(caller.store)
        # Many sessions share a folder, so each of these is worked out once for it.
        self.project_of, self.is_here = cache(self._project_of), cache(self._is_here)
        self.is_allowed, self._departures = cache(self._is_allowed), cache(self._find_departures)
        # A broken config.toml raises here, rather than let an excluded project through.
        given = (re.sub(r"(?<=.)/\*+$", "", entry) for entry in caller.settings.names("sessions.exclude") if entry)
        entries = [os.path.expanduser(os.path.expandvars(entry)) for entry in given]
        self._excluded_folders = [os.path.realpath(entry) for entry in entries if os.path.isabs(entry)]
        self._excluded_names = [os.path.normpath(entry) for entry in entries if not os.path.isabs(entry)]
        named = (self.project_of(folder) for folder in self._excluded_folders)
        self._excluded_projects = [project for project in named if project.root in self._excluded_folders]

    def _project_of(self, folder: str) -> Project:
        path = folder.replace("\0", "").encode(errors="replace").decode()
        if not os.path.isabs(path):  # from another system, or missing
            return Project(path, path.rpartition("\\")[2], None, None, frozenset())
        path = os.path.realpath(path)
        return find_project(path, self._home) or plain_folder(path)

    def _is_here(self, folder: str) -> bool:
        """Whether it is in this project, or in one of its worktrees or clones."""
        return _is_same(self.here, self.project_of(folder))

    def _is_allowed(self, folder: str) -> bool:
        if not self._excluded_folders and not self._excluded_names:
            return True
        return bool(folder) and "\0" not in folder and not self._is_excluded(folder)

    def _is_excluded(self, folder: str) -> bool:
        project = self.project_of(folder)
        places = [folder, project.root]
        if project.repository:
            places.append(project.repository.main_root)
        patterns = [*self._excluded_folders, *(os.path.join("*", name) for name in self._excluded_names)]
        return any(_is_same(one, project) for one in self._excluded_projects) or any(
            os.path.join(place, "").startswith(os.path.join(pattern, ""))
            or fnmatch(os.path.join(place, ""), os.path.join(pattern, "*"))
            for place in places
            for pattern in patterns
        )

    def admits(self, transcript: Transcript) -> bool:
        if label := self._former_owner(transcript):
            is_here = self.here.owns(label)
            is_excluded = any(one.owns(label) for one in self._excluded_projects)
            if is_excluded or (is_here and not self.is_allowed(self.here.root)):
                return False
        else:
            is_here = self.is_here(transcript.folder)
        return (self.all_projects or is_here) and self.is_allowed(transcript.folder)

    def project_name(self, transcript: Transcript) -> str:
        if label := self._former_owner(transcript):
            return self.here.name if self.here.owns(label) else label.name
        return self.project_of(transcript.folder).name if transcript.folder else ""

    def _former_owner(self, transcript: Transcript) -> ProjectLabel | None:
        """The project that the session ran in, if that has since left the folder."""
        return next((label for left, label in self._departures(transcript.folder) if transcript.started < left), None)

    def _find_departures(self, folder: str) -> list[tuple[float, ProjectLabel]]:
        """The projects that were in this folder before, oldest first, each with the time when the next one came."""
        roots = [root for _, root, _ in self._history if os.path.join(folder, "").startswith(os.path.join(root, ""))]
        present, root = self.project_of(folder), max(roots, key=len, default="")
        if not root or (present.repository and len(present.root) > len(root)):
            return []
        seen = [(at, label) for at, other, label in self._history if other == root]
        arrivals = [float("inf")]
        if present.repository and present.root == root:
            # Git writes `description` once, when it makes a repository. Moving an older one here changes the folder.
            with suppress(OSError):
                arrivals.append(os.path.getctime(root))
                arrivals.append(os.path.getmtime(os.path.join(present.repository.common, "description")))
        arrivals += (at for at, _ in seen)
        former = [(at, label) for at, label in seen if not present.owns(label)]
        return [(min(one for one in arrivals if one > at), label) for at, label in former]


def _is_same(project: Project, other: Project) -> bool:
    if not project.ids.isdisjoint(other.ids):
        return True
    # Making a label may take a run of git, so only where it could match.
    is_alike = project.name == other.name or not set(project.workspace_ids).isdisjoint(other.workspace_ids)
    return is_alike and bool(other.ids) and project.owns(other.label())


def asking(caller: Caller, scope: Scope, newest_first: Sequence[Transcript]) -> set[str]:
    """The ids of the sessions that this command is running in: several, if one agent started another."""
    ids = {
        agent.name: [value for name in agent.session_variables if (value := os.environ.get(name))]
        for agent in AGENTS.values()
    }
    found = {value for values in ids.values() for value in values}
    agent = detect_source(os.environ) or caller.source()
    if agent in ids and not ids[agent]:
        own = [transcript for transcript in newest_first if transcript.agent == agent]
        # This agent doesn't name its session, so its newest is taken to be asking, in this project if it has one.
        here = (transcript for transcript in own if scope.is_here(transcript.folder))
        if newest := next(chain(here, own), None):
            found.add(newest.id)
    return found
