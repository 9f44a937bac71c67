"""What a tool call did, as far as the next agent cares. The agents name their tools alike, so one table serves all."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from mematrix.features.sessions.transcripts.model import SessionEvent
from mematrix.features.sessions.transcripts.speech import masked

_READS = frozenset(("read", "read_file", "view"))
_EDITS = frozenset(
    ("edit", "multiedit", "notebookedit", "write", "write_file", "replace", "strreplace", "create", "delete")
)
_PATCHES = frozenset(("apply_patch", "patch"))
_SHELLS = frozenset(("bash", "powershell", "shell", "shell_command", "exec_command", "run_shell_command"))
_PLANS = frozenset(("exitplanmode", "exit_plan_mode"))
_STEPS = frozenset(("todowrite", "write_todos", "update_todo", "update_plan"))


def _first(arguments: Any, *names: str) -> Any:
    return next((arguments[name] for name in names if arguments.get(name)), "")


def tool_events(name: str, arguments: Any) -> Iterator[SessionEvent]:
    name = name.lower()
    if name in _PATCHES:
        yield from _patched(arguments if isinstance(arguments, str) else _first(arguments, "input", "patchText"))
    elif name in _READS or name in _EDITS:
        path = _first(arguments, "file_path", "filePath", "path", "absolute_path", "notebook_path")
        yield SessionEvent("read" if name in _READS else "edit", path)
        # In plan mode, agents write the plan to a file.
        if name in _EDITS and re.search(r"[\\/](?:plans[\\/][^\\/]+|plan)\.md$", path):
            yield SessionEvent("plan", _first(arguments, "content", "file_text"))
    elif name in _SHELLS:
        command = _first(arguments, "command", "cmd")
        if isinstance(command, list):
            command = command[2] if command[1:2] in (["-c"], ["-lc"]) else shlex.join(command)
        if command.startswith("apply_patch"):
            yield from _patched(command)
        else:
            yield SessionEvent("command", command)
    elif name in _PLANS:
        yield SessionEvent("plan", _first(arguments, "plan", "summary"))
    elif name in _STEPS:
        steps = _first(arguments, "todos", "plan")
        yield SessionEvent("steps", steps if isinstance(steps, str) else "\n".join(map(_step, steps)))
    elif name == "taskcreate":
        yield SessionEvent("task", arguments["subject"])
    elif name == "taskupdate" and "status" in arguments:
        yield SessionEvent("task-status", f"{arguments['taskId']} {arguments['status']}")


def tool_uses(content: Any) -> Iterator[SessionEvent]:
    """Of a message's `tool_use` parts."""
    for part in content:
        if isinstance(part, dict) and part["type"] == "tool_use":
            for event in tool_events(part["name"], part["input"]):
                event.call = part.get("id", "")
                yield event


def answer(question: str, reply: str | list[str]) -> SessionEvent:
    """What the person chose or typed when a tool asked them. It means little without the question."""
    if isinstance(reply, list):
        reply = ", ".join(reply)
    if not reply:
        return SessionEvent("person", "")
    return SessionEvent("person", f"[asked] {' '.join(question.split())}\n{masked(reply, question)}")


def task_list(events: list[SessionEvent]) -> list[SessionEvent]:
    """The list of steps, if the agent built it one task at a time. Tasks are numbered from 1 as they are made."""
    tasks = [event for event in events if event.role == "task"]
    statuses = dict(event.text.rpartition(" ")[::2] for event in events if event.role == "task-status")
    steps = [
        {"step": task.text, "status": statuses.get(str(number), "pending")} for number, task in enumerate(tasks, 1)
    ]
    text = "\n".join(_step(step) for step in steps if step["status"] != "deleted")
    if not text:
        return []
    return [SessionEvent("steps", text, at=tasks[-1].at)]


def _step(step: Any) -> str:
    return f"[{step.get('status', 'pending')}] {_first(step, 'content', 'step', 'description')}"


def _patched(patch: str) -> list[SessionEvent]:
    paths = re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)
    return [SessionEvent("edit", path.strip()) for path in paths]
