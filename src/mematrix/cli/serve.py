"""`mcp` and `hook`, for the help and for unusual spellings. `__main__` normally starts them without Typer."""

from typing import Annotated

import typer


def mcp() -> None:
    """Serve memory to an agent over MCP on stdin and stdout.

    Example: `claude mcp add -s user mematrix -- mematrix mcp`
    """
    from mematrix.mcp import serve

    raise typer.Exit(serve())


def hook(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Whose output shape to print, or auto to detect it.")],
    home: Annotated[str | None, typer.Option(metavar="DIR", help="The store, if not the usual one.")] = None,
    event: Annotated[str, typer.Option(metavar="NAME", help="The agent's name for the event.")] = "",
) -> None:
    """Answer an agent's event on stdin with memories. With no event, print the briefing.

    Example: `mematrix hook codex < /dev/null`
    """
    from mematrix.hook import run

    raise typer.Exit(run([agent, f"--home={home or ''}", f"--event={event}"]))
