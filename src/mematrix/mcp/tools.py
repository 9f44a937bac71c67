"""The tools. Each is one call to the library, worded as the command line words it."""

import os
from typing import Any

from mematrix.agents.registry import AGENTS, agent_of_client
from mematrix.backend import Backend
from mematrix.errors import MematrixError, UsageError
from mematrix.features.memories import describe
from mematrix.language.text import escape_invisible, size
from mematrix.mcp.arguments import checked
from mematrix.model.limits import AGENT_BYTES

_ROOT = os.path.abspath(os.sep)
_NAME_IT = "pass the project's absolute path as `project`"


class Tools:
    """Serves one client, and keeps the indexes of the last project open between calls."""

    def __init__(self, client: str) -> None:
        self.client = client
        self._source = agent_of_client(client) or "".join(filter(str.isprintable, client[:40])).strip() or "mcp"
        self._launched_in = _launch_folder(self._source)
        self._open: dict[str, Backend] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def call(self, tool: str, given: dict[str, Any]) -> tuple[str, bool]:
        """The reply, and whether it tells of a failure."""
        budget = AGENT_BYTES
        try:
            arguments = checked(tool, given)
            budget = arguments.pop("budget", budget)
            return self._reply(tool, arguments, budget), False
        except MematrixError as error:
            text = str(error)
            if error.problem.code == "no-workspace" and not given.get("project"):
                text += f" If the project is elsewhere, {_NAME_IT}."
            return _clipped(escape_invisible(text), budget), True
        except OSError as error:
            return _clipped(escape_invisible(f"{error}. Check the path and the disk."), budget), True

    def _reply(self, tool: str, arguments: dict[str, Any], budget: int) -> str:
        named = arguments.pop("project", None)
        folder = self._folder(named) if named else self._launched_in
        memory = self._memory(folder or _ROOT)
        if tool == "recall":
            return _recall(memory, arguments, budget, knows_folder=bool(folder))
        notes = []
        if not named and _needs_project(memory, tool, arguments):
            if not folder:
                raise UsageError(
                    "The server can't tell which project you are in, so nothing was done.",
                    remedy=f"Call it again and {_NAME_IT}. If it holds in every project, pass `everywhere`.",
                    code="unknown-project",
                )
            if tool == "remember" and not memory.is_in_project:
                notes.append(f"{folder} is no repository. If this is about one, forget it and {_NAME_IT}.")
        text = _run(memory, tool, arguments)
        ending = _warnings((*memory.warnings, *notes), budget)
        return _clipped(text, budget - size(ending)) + ending

    def _folder(self, project: str) -> str:
        folder = project
        if "\0" not in project:  # `expanduser` would raise
            folder = os.path.join(self._launched_in or "", os.path.expanduser(project))
        if not (os.path.isabs(folder) and os.path.isdir(folder)):
            raise UsageError(
                f"{project:.300} is not a folder.", remedy=f"Call it again and {_NAME_IT}.", code="not-a-folder"
            )
        return os.path.realpath(folder)

    def _memory(self, folder: str) -> Backend:
        if folder not in self._open:
            self.close()
            self._open[folder] = Backend(cwd=folder, source=self._source).for_a_model()
        return self._open[folder]


def _launch_folder(agent: str) -> str | None:
    """The folder that the user is working in, or None if the server's own says nothing about that."""
    try:
        folder = os.getcwd()
    except OSError:
        return None
    known = AGENTS.get(agent)
    if known and (opened := known.open_folder(os.environ)):
        if os.path.isdir(opened):
            return os.path.realpath(opened)
        return None
    # Desktop clients start a server in the home folder or at the root. A plugin's server may start in the plugin's
    # folder, which can be a repository with a workspace of its own.
    meaningless = [os.path.expanduser("~"), _ROOT]
    if known and (plugin := os.environ.get(known.plugin_variable)):
        meaningless.append(plugin)
    if os.path.realpath(folder) in map(os.path.realpath, meaningless):
        return None
    return folder


def _needs_project(memory: Backend, tool: str, arguments: dict[str, Any]) -> bool:
    """Whether this saves something for one project, which without a project would reach all of them."""
    if tool != "remember":
        return tool == "handoff"
    if "replaces" in arguments and not arguments.get("private"):
        return False  # a correction is for the same audience as what it replaces
    options = {name: value for name, value in arguments.items() if name not in ("replaces", "dry_run")}
    return memory.needs_project(**options)


def _recall(memory: Backend, arguments: dict[str, Any], budget: int, *, knows_folder: bool) -> str:
    text = memory.recall(**arguments, budget=budget).text
    notes = []
    if not knows_folder:
        notes.append(f"For a project's memory, {_NAME_IT}.")
    ending = _warnings((*memory.warnings, *notes), budget)
    if size(text + ending) > budget:
        text = memory.recall(**arguments, budget=budget - size(ending), track=False).text
    return text + ending


def _run(memory: Backend, tool: str, arguments: dict[str, Any]) -> str:
    match tool:
        case "remember":
            return describe.remembered(memory.remember(**arguments), dry_run=arguments.get("dry_run", False))
        case "show":
            return describe.shown(memory.show(**arguments))
        case "correct" if len(arguments) == 1:
            return describe.affected(memory.refresh(arguments["id"]))
        case "correct":
            return describe.changed(memory.edit(**arguments))
        case "merge":
            return describe.changed(memory.merge(**arguments))
        case "forget":
            return describe.affected(memory.forget(arguments["id"]))
        case "restore":
            return describe.changed(memory.restore(**arguments))
    return memory.handoff(**arguments).text


def _warnings(sentences: tuple[str, ...], budget: int) -> str:
    text = "".join(f"\nWarning: {escape_invisible(sentence)}" for sentence in sentences)
    return _clipped(text, max(budget // 4, 100))


def _clipped(text: str, budget: int) -> str:
    """The text within a number of bytes. The middle goes, because a memory's id comes at its end."""
    data = text.encode(errors="replace")
    if len(data) <= budget:
        return text
    gap = f" [… cut to fit; the whole is {len(data):,} bytes …] "
    room = budget - size(gap)
    tail = room // 3
    return data[: room - tail].decode(errors="ignore") + gap + data[len(data) - tail :].decode(errors="ignore")
