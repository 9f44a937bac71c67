"""`remember`, which `workspace add` shares."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from mematrix.cli import options
from mematrix.cli.inputs import read_input, text_of
from mematrix.cli.output import opened, report
from mematrix.errors import UsageError
from mematrix.features.memories import describe
from mematrix.i18n import tr
from mematrix.model.filters import arguments
from mematrix.model.limits import IMPORT_BYTES


def remember(
    context: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="One statement that makes sense alone, or - for stdin.")
    ] = None,
    kind: options.Kind = None,
    to: options.To = None,
    key: options.Key = None,
    reason: options.Reason = None,
    tags: options.Tags = None,
    source: options.Source = None,
    date: Annotated[str | None, typer.Option("--date", metavar="DATE", help="When it was learned, if not now.")] = None,
    expires: options.Expires = None,
    replaces: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Archive this memory in its favour. Repeatable.")
    ] = None,
    files: options.Files = None,
    paths: options.Paths = None,
    needed_for: options.NeededFor = None,
    before: options.Before = None,
    block: options.Block = None,
    private: options.Private = False,
    everywhere: options.Everywhere = False,
    pin: options.Pin = False,
    force: Annotated[bool, typer.Option("--force", help="Save it even if it is already known.")] = False,
    batch: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save JSON Lines from a file, or - for stdin. Prints a line for each."),
    ] = None,
    dry_run: options.DryRun = False,
    allow_secret: options.AllowSecret = False,
    as_json: options.Json = False,
) -> None:
    """Save something for every agent to recall.

    Example: `mematrix remember "Chose Postgres over SQLite" --kind decision --reason "several writers"`
    """
    given = arguments(locals(), "context", "words", "replaces", "batch", "as_json")
    is_shared = context.info_name == "add"
    if batch is not None:
        if words or replaces:
            remedy = tr("Put each memory on a line of the file.")
            cause = tr("--batch takes neither a text nor --replaces.")
            raise UsageError(cause, remedy=remedy, code="conflicting-options")
        _save_batch(batch, given | {"shared": is_shared}, as_json)
        return
    text = text_of(words) or ""
    with opened() as memory:
        save = memory.workspace_add if is_shared else memory.remember
        result = save(text, replaces=replaces, **given)
    report(result, describe.remembered(result, dry_run=dry_run), as_json)


def _save_batch(name: str, given: dict[str, Any], as_json: bool) -> None:
    text = read_input(name, IMPORT_BYTES)
    with opened() as memory:
        for result in memory.remember_each(text, **given):
            with suppress(BrokenPipeError):  # the rest is still saved if nobody reads on, as with `| head`
                report(result, describe.batch_line(result), as_json)
