"""`handoff`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.inputs import text_of
from mematrix.cli.output import opened, report


def handoff(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GOAL]", help="The goal, or - for stdin. Without it, print the open one."),
    ] = None,
    done: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What is finished. Repeatable.")] = None,
    tried: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What did not work. Repeatable.")] = None,
    next: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What to do next. Repeatable.")] = None,
    close: Annotated[bool, typer.Option("--close", help="Retire this branch's handoff.")] = False,
    source: options.Source = None,
    allow_secret: options.AllowSecret = False,
    as_json: options.Json = False,
) -> None:
    """Leave unfinished work for the next agent, whose briefing opens with it.

    Example: `mematrix handoff "Fix the login test" --tried "a longer timeout" --next "mock the clock"`
    """
    with opened() as memory:
        result = memory.handoff(
            text_of(words), done=done, tried=tried, next=next, close=close, source=source, allow_secret=allow_secret
        )
    report(result, result.text, as_json)
