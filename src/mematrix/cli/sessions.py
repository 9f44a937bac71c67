"""`sessions`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.model.filters import arguments


def sessions(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[QUERY]", help="Plain words. Without any, the newest sessions.")
    ] = None,
    show: Annotated[
        str | None, typer.Option(metavar="ID|last", help="Read one session back, to carry on with it.")
    ] = None,
    said: Annotated[bool, typer.Option("--said", help="Only your own words, newest first.")] = False,
    page: Annotated[int | None, typer.Option(metavar="N", help="Which page of --said.")] = None,
    agent: Annotated[str | None, typer.Option("--agent", metavar="AGENT", help="Only this agent's sessions.")] = None,
    since: options.Since = None,
    all_projects: options.AllProjects = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="At most this many sessions (20; 10 for a query), or turns a page.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="BYTES", help="Stay within this size; 9000 for --show and --said.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List, search or read back this project's past sessions with any agent. It saves nothing.

    Example: `mematrix sessions --show last`
    """
    given = arguments(locals(), "words", "as_json")
    with opened() as memory:
        result = memory.sessions(" ".join(words or ()), **given)
    report(result, result.text, as_json)
