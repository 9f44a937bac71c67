"""The tools. Each is one call to the library, worded as the command line words it."""

import os
from typing import Any

from mematrix.agents.registry import AGENTS, agent_of_client
from mematrix.api import Mematrix
from mematrix.errors import MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories import describe
from mematrix.features.memories.routing import by_kind
from mematrix.language.text import escape_invisible, size
from mematrix.mcp.arguments import checked
from mematrix.mcp.catalog import REPLY_BYTES
from mematrix.model.place import Audience

_OPEN_PROJECTS = 8
_PROJECT_KINDS = ("rule", "convention", "decision", "rejected", "bug")
_NAME_IT = "pass the project's absolute path as `project`"


class Tools:
    """Serves one client, and keeps the index of each project that it names open between calls."""

    def __init__(self, client: str) -> None:
        self._source = agent_of_client(client) or "".join(filter(str.isprintable, client[:40])).strip() or "mcp"
        self._launched_in = _launch_folder(self._source)
        self._open: dict[str, Mematrix] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def call(self, tool: str, given: dict[str, Any]) -> tuple[str, bool]:
        """The reply, and whether it tells of a failure."""
        budget, named = REPLY_BYTES, bool(given.get("project"))
        try:
            arguments = checked(tool, given)
            folder = self._folder(arguments.pop("project", None))
            budget = arguments.pop("budget", budget)
            if folder is None and _needs_project(tool, arguments):
                raise UsageError(
                    "The server can't tell which project you are in, so nothing was done.",
                    remedy=f"Call it again and {_NAME_IT}. For a personal memory, pass `to` or `everywhere` instead.",
                )
            memory = self._memory(folder or os.path.abspath(os.sep))
            if tool == "recall":
                advice = () if folder else (f"For a project's memory, {_NAME_IT}.",)
                return _recall(memory, arguments, budget, advice), False
            text = _run(memory, tool, arguments)
            notes = memory.warnings
            if tool == "remember" and folder and not named and _missed_project(folder, arguments):
                notes += (f"{folder} is in no project. If this is about one, forget it and {_NAME_IT}.",)
            ending = _warnings(notes, budget)
            return _clipped(text, budget - size(ending)) + ending, False
        except MematrixError as error:
            is_misplaced = error.problem.code == "no-workspace" and not named
            elsewhere = f" If the project is elsewhere, {_NAME_IT}." if is_misplaced else ""
            return _clipped(escape_invisible(f"{error}{elsewhere}"), budget), True
        except OSError as error:
            return _clipped(escape_invisible(f"{error}. Check the path and the disk."), budget), True

    def _folder(self, project: str | None) -> str | None:
        if project is None:
            return self._launched_in
        folder = os.path.join(self._launched_in or "", project if "\0" in project else os.path.expanduser(project))
        if not (os.path.isabs(folder) and os.path.isdir(folder)):
            raise UsageError(f"{project:.300} is not a folder.", remedy=f"Call it again and {_NAME_IT}.")
        return os.path.realpath(folder)

    def _memory(self, folder: str) -> Mematrix:
        memory = self._open.pop(folder, None) or Mematrix(cwd=folder, source=self._source)
        self._open[folder] = memory
        if len(self._open) > _OPEN_PROJECTS:
            self._open.pop(next(iter(self._open))).close()
        return memory


def _launch_folder(agent: str) -> str | None:
    """The folder that the user is working in, or None if the server's own says nothing about that."""
    try:
        folder = os.getcwd()
    except OSError:
        return None
    known = AGENTS.get(agent)
    if known and known.workspace_variable:
        opened = os.environ.get(known.workspace_variable, "")
        if os.path.isdir(opened):
            return os.path.realpath(opened)
        if opened or folder == os.path.realpath(os.path.expanduser("~")):
            return None
    # A plugin's server may start in the plugin's folder, which can be a repository with a workspace of its own.
    plugin = known and os.environ.get(known.plugin_variable)
    return None if plugin and os.path.realpath(plugin) == os.path.realpath(folder) else folder


def _needs_project(tool: str, arguments: dict[str, Any]) -> bool:
    """Whether the project decides where this goes, so that without one it would reach every project."""
    if tool != "remember":
        return tool == "handoff"
    if arguments.get("private") or arguments.get("everywhere"):
        return bool(arguments.get("private"))
    if "to" in arguments or "replaces" in arguments:
        return False
    kind = arguments.get("kind", "state" if "key" in arguments else None)
    return by_kind(arguments["text"], kind, project_name="", may_share=False).audience is not Audience.EVERYWHERE


def _missed_project(folder: str, arguments: dict[str, Any]) -> bool:
    return arguments.get("kind") in _PROJECT_KINDS and "to" not in arguments and not Caller(cwd=folder).project


def _recall(memory: Mematrix, arguments: dict[str, Any], budget: int, notes: tuple[str, ...]) -> str:
    text = memory.recall(**arguments, budget=budget).text
    ending = _warnings((*memory.warnings, *notes), budget)
    if size(text + ending) > budget:
        text = memory.recall(**arguments, budget=budget - size(ending), track=False).text
    return text + ending


def _run(memory: Mematrix, tool: str, arguments: dict[str, Any]) -> str:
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
