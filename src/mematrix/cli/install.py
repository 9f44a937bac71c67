"""`install` and `uninstall`."""

from typing import Annotated

import typer
from rich.cells import cell_len, set_cell_size

from mematrix.agents.registry import AGENTS
from mematrix.cli import options
from mematrix.cli.output import fail, opened, report
from mematrix.errors import MematrixError
from mematrix.features.install.installer import PART_NAMES
from mematrix.features.install.run import Installed
from mematrix.i18n import marked, tr
from mematrix.language.text import escape_invisible, short_path

Agents = Annotated[
    list[str] | None,
    typer.Argument(metavar="[AGENT]...", help=f"Any of {', '.join(AGENTS)}. By default, all that are on this machine."),
]

_DONE = {"added": marked("added"), "updated": marked("updated"), "removed": marked("removed")}
_WOULD = {"added": marked("would add"), "updated": marked("would update"), "removed": marked("would remove")}


def install(agents: Agents = None, dry_run: options.DryRun = False, as_json: options.Json = False) -> None:
    """Give your agents the skills, the MCP server, and the hooks that bring them memories.

    Example: `mematrix install claude-code codex`
    """
    with opened() as memory:
        result = memory.install(agents or (), dry_run=dry_run)
    lines = _described(result, marked("{agent}: already connected"), _WOULD if dry_run else _DONE)
    if not dry_run and any(agent.changes for agent in result.agents):
        lines += ("", tr("Restart any agent that is open. `mematrix uninstall` undoes this."))
    _finish(result, lines, as_json)


def uninstall(agents: Agents = None, as_json: options.Json = False) -> None:
    """Take out what `install` put into your agents. Your memories stay.

    Example: `mematrix uninstall cursor`
    """
    with opened() as memory:
        result = memory.uninstall(agents or ())
    lines = _described(result, marked("{agent}: nothing to take out"), _DONE)
    if not result.agents:
        lines.append(tr("No agent was found on this machine."))
    _finish(result, lines, as_json)


def _described(result: Installed, unchanged: str, actions: dict[str, str]) -> list[str]:
    lines: list[str] = []
    for agent in (agent for agent in result.agents if not agent.error):
        heading = marked("{agent}:") if agent.changes or agent.notes else unchanged
        lines.append(tr(heading, agent=AGENTS[agent.agent].title))
        for change in agent.changes:
            action, part = _cell(actions, change.action), _cell(PART_NAMES, change.part)
            lines.append(f"  {action} {part}    {short_path(change.path, None)}")
        lines += (f"  {note}" for note in agent.notes)
    if todo := [f"  {step}" for agent in result.agents for step in agent.todo]:
        lines += ("", tr("Left for you:"), *todo)
    return lines


def _cell(labels: dict[str, str], key: str) -> str:
    """One of a column's labels, as wide as the widest."""
    return set_cell_size(tr(labels[key]), max(cell_len(tr(label)) for label in labels.values()))


def _finish(result: Installed, lines: list[str], as_json: bool) -> None:
    report(result, escape_invisible("".join(f"{line}\n" for line in lines)), as_json)
    failed = [agent for agent in result.agents if agent.error]
    for agent in failed:
        fail(MematrixError(tr("{agent}: {problem}", agent=AGENTS[agent.agent].title, problem=agent.error)))
    if failed:
        raise typer.Exit(1)
