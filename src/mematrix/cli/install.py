"""`install` and `uninstall`."""

from typing import Annotated

import typer

from mematrix.agents.registry import AGENTS
from mematrix.cli import options
from mematrix.cli.output import fail, opened, report
from mematrix.errors import MematrixError
from mematrix.features.install.run import Installed
from mematrix.language.text import escape_invisible, short_path

Agents = Annotated[
    list[str] | None,
    typer.Argument(metavar="[AGENT]...", help=f"Any of {', '.join(AGENTS)}. By default, all that are on this machine."),
]

_PARTS = {"skills": "skills", "server": "MCP server", "hook": "hooks"}
_WOULD = {"added": "would add", "updated": "would update", "removed": "would remove"}


def install(agents: Agents = None, dry_run: options.DryRun = False, as_json: options.Json = False) -> None:
    """Give your agents the skills, the MCP server, and the hooks that bring them memories.

    Example: `mematrix install claude-code codex`
    """
    with opened() as memory:
        result = memory.install(agents or (), dry_run=dry_run)
    text = _described(result, "already connected", dry_run=dry_run)
    if not dry_run and any(agent.changes for agent in result.agents):
        text += "\nRestart any agent that is open. `mematrix uninstall` undoes this.\n"
    _finish(result, text, as_json)


def uninstall(agents: Agents = None, as_json: options.Json = False) -> None:
    """Take out what `install` put into your agents. Your memories stay.

    Example: `mematrix uninstall cursor`
    """
    with opened() as memory:
        result = memory.uninstall(agents or ())
    text = "No agent was found on this machine.\n"
    if result.agents:
        text = _described(result, "nothing to take out")
    _finish(result, text, as_json)


def _described(result: Installed, unchanged: str, *, dry_run: bool = False) -> str:
    lines: list[str] = []
    todo: list[str] = []
    for agent in (agent for agent in result.agents if not agent.error):
        title = AGENTS[agent.agent].title
        lines.append(f"{title}:" if agent.changes or agent.notes else f"{title}: {unchanged}")
        for change in agent.changes:
            action = f"{_WOULD[change.action]:<12}" if dry_run else f"{change.action:<7}"
            lines.append(f"  {action} {_PARTS[change.part]:<12}  {short_path(change.path, None)}")
        lines += (f"  {note}" for note in agent.notes)
        todo += (f"  {step}" for step in agent.todo)
    if todo:
        lines += ("", "Left for you:", *todo)
    return escape_invisible("".join(f"{line}\n" for line in lines))


def _finish(result: Installed, text: str, as_json: bool) -> None:
    report(result, text, as_json)
    status = 0
    for agent in result.agents:
        if agent.error:
            status = fail(MematrixError(f"{AGENTS[agent.agent].title}: {agent.error}", code="agent-not-changed"))
    raise typer.Exit(status)
