"""`workspace` and its subcommands."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.inputs import agrees
from mematrix.cli.memories.remember import remember
from mematrix.cli.output import is_terminal, opened, report, say
from mematrix.features.memories import describe
from mematrix.i18n import tr

group = typer.Typer()


@group.callback(invoke_without_command=True)
def workspace(context: typer.Context, as_json: options.Json = False) -> None:
    """A project's own memory, in a .mematrix folder that you commit.

    Example: `mematrix workspace init`
    """
    if not context.invoked_subcommand:
        status(as_json)


@group.command()
def init(
    move_in: Annotated[
        bool, typer.Option("--move-in", help="Move in your own memories about this project, but not private ones.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Make the workspace at the repository's root. Safe to repeat.

    Example: `mematrix workspace init`
    """
    with opened() as memory:
        result = memory.workspace_init(move_in=move_in)
        can_ask = bool(result.movable) and is_terminal() and not as_json
        report(result, describe.workspace(result) + describe.movable(result, can_ask=can_ask), as_json)
        if can_ask and agrees(tr("Move them in, for everyone who has the repository?") + " [y/N]"):
            say(describe.movable(memory.workspace_init(move_in=True), can_ask=True))


@group.command()
def status(as_json: options.Json = False) -> None:
    """Say which project this is, and what its workspace holds.

    Example: `mematrix workspace status`
    """
    with opened() as memory:
        result = memory.workspace()
        report(result, describe.workspace(result), as_json)


group.command(
    "add",
    help="Save something to the project, for everyone who works on it.\n\n"
    'Example: `mematrix workspace add "Never deploy on Fridays" --kind rule`',
)(remember)
