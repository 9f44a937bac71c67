"""`recall`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.model.filters import arguments


def recall(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[QUERY|all]", help="Plain words. Without any, the briefing.")
    ] = None,
    all: Annotated[bool, typer.Option("--all", help="Brief on every day, not just the last 30.")] = False,
    since: options.Since = None,
    until: options.Until = None,
    scope: options.Scope = None,
    kind: options.OfKinds = None,
    tags: options.WithTags = None,
    source: options.FromSource = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="At most this many; 10 for a query.")] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="BYTES", help="Keep what matters most within this size.")
    ] = None,
    all_projects: options.AllProjects = False,
    no_track: options.NoTrack = False,
    as_json: options.Json = False,
) -> None:
    """Search your memory, or print the briefing: all lasting memory and the last 30 days.

    Example: `mematrix recall "which database?"`
    """
    given = arguments(locals(), "words", "no_track", "as_json")
    with opened() as memory:
        result = memory.recall(" ".join(words or ()), track=not no_track, **given)
    report(result, result.text, as_json)
