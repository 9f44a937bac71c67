"""Wires Mematrix into one agent, takes it out again, and checks what is there."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mematrix.agents.registry import Agent, user_home
from mematrix.errors import MematrixError
from mematrix.features.install.launch import Launch
from mematrix.features.install.parts import Part, PartState
from mematrix.features.install.pending import PendingFiles
from mematrix.features.install.wiring import Layout, layout

_NOT_ON_PATH = "The Mematrix plugin runs `mematrix`, which is not on PATH."
_MISSING = {"skills": "The skills are missing.", "server": "The server is missing.", "hook": "The hook is missing."}


@dataclass(frozen=True, slots=True)
class Change:
    """`action` is added, updated or removed; `part` is skills, server or hook."""

    action: str
    part: str
    path: str


@dataclass(frozen=True, slots=True)
class AgentReport:
    """What happened to one agent. `notes` say what was left alone and why, and `todo` what only the user can do."""

    agent: str
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    todo: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Wiring:
    """How an agent stands. `state` is fine, or with a problem and a remedy, not wired, behind or broken."""

    agent: str
    state: str
    path: str
    problem: str = ""
    remedy: str = ""


def install(agent: Agent, launch: Launch, environ: Mapping[str, str], *, dry_run: bool) -> AgentReport:
    return _apply(agent, launch, environ, wanted=True, dry_run=dry_run)


def uninstall(agent: Agent, launch: Launch, environ: Mapping[str, str]) -> AgentReport:
    return _apply(agent, launch, environ, wanted=False, dry_run=False)


def _apply(agent: Agent, launch: Launch, environ: Mapping[str, str], *, wanted: bool, dry_run: bool) -> AgentReport:
    changes, notes = [], []
    try:
        pending = PendingFiles(agent.folder(environ), user_home(environ))
        plan = layout(agent, launch, environ, pending)
        # An agent runs the plugin's hook as well as ours, so only one of them may stay.
        wired = wanted and not plan.plugin
        for part in plan.parts:
            before, edits = part.find(pending), pending.edits
            if wired:
                part.add(pending)
                action = "updated" if before else "added"
            else:
                part.remove(pending)
                action = "removed"
            if pending.edits > edits:
                changes.append(Change(action, part.what, str(part.path)))
            if before and not before.ours:
                notes.append(f"Kept your own version of the {part.what} in {part.path}.")
        if not dry_run:
            pending.save(wired=wired)
    except MematrixError as error:
        return AgentReport(agent.name, error=str(error))
    todo = []
    if wanted and plan.unapproved:
        todo.append(_approval(agent))
    if plan.plugin and wanted:
        notes.append(f"The Mematrix plugin already brings the skills, server and hook ({plan.plugin}).")
        if not _exists("mematrix", environ):
            todo.append(f"{_NOT_ON_PATH} Add it.")
    elif plan.plugin:
        todo.append(f"The Mematrix plugin is still installed ({plan.plugin}). Remove it with {agent.title} itself.")
    elif wanted and agent.advice and not plan.unapproved and any(change.part != "skills" for change in changes):
        todo.append(agent.advice)
    return AgentReport(agent.name, tuple(changes), tuple(notes), tuple(todo))


def _approval(agent: Agent) -> str:
    return f"Open {agent.title} and approve the Mematrix hooks under /hooks. Until then, {agent.title} skips them."


def check(agent: Agent, launch: Launch, environ: Mapping[str, str]) -> Wiring:
    """The first thing that is wrong with an agent's wiring, if any. Changes nothing."""
    folder, again = agent.folder(environ), f"Run `mematrix install {agent.name}`."
    try:
        pending = PendingFiles(folder, user_home(environ))
        plan = layout(agent, launch, environ, pending)
        found = [(part, part.find(pending)) for part in plan.parts]
    except MematrixError as error:
        return Wiring(agent.name, "broken", error.problem.path or str(folder), error.message, error.remedy)
    if not plan.plugin and not any(state for _, state in found):
        return Wiring(agent.name, "not wired", str(folder), f"{agent.title} doesn't use Mematrix yet.", again)
    for part, state in found:
        if problem := _problem(plan, part, state, launch, environ):
            remedy = again
            if state and not state.ours:
                remedy = f"Mend or delete your own version of it. {again}"
            return Wiring(agent.name, "broken", str(part.path), problem, remedy)
    path = str(plan.plugin or folder)
    if plan.plugin and not _exists("mematrix", environ):
        return Wiring(agent.name, "broken", path, _NOT_ON_PATH, "Add it to PATH.")
    if agent.hook_events.get("start") in plan.unapproved:
        hook_file = str(plan.plugin or plan.parts[-1].path)
        return Wiring(agent.name, "broken", hook_file, "The hook has not been approved.", _approval(agent))
    if behind := next((part for part, state in reversed(found) if state and state.outdated), None):
        problem = f"{agent.title} has the skills or hooks of another version of Mematrix, or lacks some."
        remedy = f"Run `mematrix install {agent.name}`, which adds the new hooks and updates the rest."
        return Wiring(agent.name, "behind", str(behind.path), problem, remedy)
    if plan.unapproved:
        return Wiring(agent.name, "behind", path, "Some hooks have not been approved.", _approval(agent))
    return Wiring(agent.name, "fine", path)


def _problem(
    plan: Layout, part: Part, found: PartState | None, launch: Launch, environ: Mapping[str, str]
) -> str | None:
    if plan.plugin and found:
        return f"The plugin doubles the {part.what} installed here."
    if plan.plugin:
        return None
    if found is None:
        return _MISSING[part.what]
    if found.launch and not _exists(found.launch.command[0], environ) and found.ours:
        return f"The {part.what} runs {found.launch.command[0]}, which no longer exists."
    if found.launch and found.ours and found.launch.home != launch.home:
        theirs, ours = (home or str(Path("~", ".mematrix")) for home in (found.launch.home, launch.home))
        return f"The {part.what} uses the store {theirs}, and this command uses {ours}."
    return None


def _exists(program: str, environ: Mapping[str, str]) -> bool:
    return shutil.which(program, path=environ.get("PATH", os.defpath)) is not None
