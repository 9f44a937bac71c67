"""Wires Mematrix into one agent, takes it out again, and checks what is there."""

import os
import shutil
from dataclasses import dataclass, replace

from mematrix.agents.registry import Agent
from mematrix.errors import MematrixError, Problem
from mematrix.features.install.launch import Launch
from mematrix.features.install.layout import Layout
from mematrix.features.install.parts import Found, Part
from mematrix.i18n import marked, sentences, tr

PART_NAMES = {"skills": marked("skills"), "server": marked("MCP server"), "hook": marked("hooks")}
_NOT_ON_PATH = marked("The Mematrix plugin runs `mematrix`, which is not on PATH.")
_APPROVE = marked("Open {agent} and approve the Mematrix hooks under /hooks. Until then, {agent} skips them.")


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


def apply(agent: Agent, launch: Launch, *, wanted: bool = True, dry_run: bool = False) -> AgentReport:
    """Connect the agent, or if that is not `wanted`, disconnect it."""
    changes, notes, todo = [], [], []
    try:
        layout = Layout(agent, launch)
        # An agent runs the plugin's hook as well as ours, so only one of them may stay.
        wired = wanted and not layout.plugin
        for part in layout.parts:
            before, edits = part.find(), layout.pending.edits
            if wired:
                part.add()
                action = "updated" if before else "added"
            else:
                part.remove()
                action = "removed"
            if layout.pending.edits > edits:
                changes.append(Change(action, part.what, str(part.path)))
            if before and not before.ours:
                notes.append(tr("{part}: kept your own version in {path}.", part=_name(part), path=part.path))
        layout.pending.check_writable()
        if not dry_run:
            layout.pending.save(wired=wired)
    except MematrixError as error:
        return AgentReport(agent.name, error=str(error))
    if wanted and layout.unapproved:
        todo.append(tr(_APPROVE, agent=agent.title))
    elif wired and agent.advice and any(change.part != "skills" for change in changes):
        todo.append(tr(agent.advice))
    if layout.plugin and wanted:
        notes.append(tr("The Mematrix plugin already brings the skills, server and hook ({path}).", path=layout.plugin))
        if not shutil.which("mematrix"):
            todo.append(sentences(tr(_NOT_ON_PATH), tr("Add it to PATH.")))
    elif layout.plugin:
        still_there = tr("The Mematrix plugin is still installed ({path}).", path=layout.plugin)
        todo.append(sentences(still_there, tr("Remove it with {agent} itself.", agent=agent.title)))
    return AgentReport(agent.name, tuple(changes), tuple(notes), tuple(todo))


def check(agent: Agent, launch: Launch) -> Problem | None:
    """The first thing that is wrong with an agent's wiring: it is not-wired, broken or behind. Changes nothing."""
    try:
        return _check(agent, Layout(agent, launch))
    except MematrixError as error:
        known = error.problem
        return Problem("broken", known.cause, known.remedy, known.path or str(agent.folder(os.environ)), known.line)


def _check(agent: Agent, layout: Layout) -> Problem | None:
    again = tr("Run `mematrix install {name}`.", name=agent.name)
    approve, hook_file = tr(_APPROVE, agent=agent.title), str(layout.plugin or layout.parts[-1].path)
    states = [(part, part.find()) for part in layout.parts]
    if not layout.plugin and not any(found for _, found in states):
        cause = tr("{agent} doesn't use Mematrix yet.", agent=agent.title)
        return Problem("not-wired", cause, again, str(layout.pending.folder))
    for part, found in states:
        if cause := _fault(layout, part, found):
            if found and not found.ours:
                again = sentences(tr("Mend or delete your own version of it."), again)
            return Problem("broken", cause, again, str(part.path))
    if layout.plugin and not shutil.which("mematrix"):
        return Problem("broken", tr(_NOT_ON_PATH), tr("Add it to PATH."), hook_file)
    if agent.hook_events.get("start") in layout.unapproved:
        return Problem("broken", tr("The hook has not been approved."), approve, hook_file)
    if not layout.plugin and (part_behind := _behind(layout, states)):
        cause = tr("{agent} has the skills or hooks of another version of Mematrix, or lacks some.", agent=agent.title)
        remedy = tr("Run `mematrix install {name}`, which adds the new hooks and updates the rest.", name=agent.name)
        return Problem("behind", cause, remedy, str(part_behind.path))
    if layout.unapproved:
        return Problem("behind", tr("Some hooks have not been approved."), approve, hook_file)
    return None


def _fault(layout: Layout, part: Part, found: Found | None) -> str:
    if layout.plugin and found:
        return tr("{part}: the plugin doubles what is installed here.", part=_name(part))
    if not (layout.plugin or found):
        return tr("{part}: missing.", part=_name(part))
    if not (found and found.ours and found.launch):
        return ""
    if not shutil.which(program := found.launch.command[0]):
        return tr("{part}: the program {program} no longer exists.", part=_name(part), program=program)
    if found.launch.home != part.launch.home:
        theirs, ours = (home or os.path.join("~", ".mematrix") for home in (found.launch.home, part.launch.home))
        return tr("The agent uses the store {theirs}, and this command uses {ours}.", theirs=theirs, ours=ours)
    return ""


def _behind(layout: Layout, states: list[tuple[Part, Found | None]]) -> Part | None:
    """The last part that `install` would change, other than for the path by which it starts Mematrix."""
    written = next((found.launch for _, found in states if found and found.ours and found.launch), None)
    for part in reversed(layout.parts):
        replace(part, launch=written or part.launch).add()
        if layout.pending.edits:
            return part
    return None


def _name(part: Part) -> str:
    return tr(PART_NAMES[part.what])
