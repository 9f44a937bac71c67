"""`sync`."""

from typing import Annotated

import typer
from rich.cells import cell_len, set_cell_size

from mematrix.cli import options
from mematrix.cli.output import opened, report, short
from mematrix.features.sync.run import Synced
from mematrix.i18n import marked, plural, sentences, tr
from mematrix.language.text import escape_invisible

# For the catalogue, as a file's status is translated where it is shown.
_CHANGED = marked("created"), marked("updated"), marked("removed")
_LEFT = marked("unchanged"), marked("covered"), marked("skipped")
_ON_TRIAL = marked("would be created"), marked("would be updated"), marked("would be removed")


def sync(
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and exit 1 if a file is out of date.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing, and show the changes as a diff.")] = False,
    adopt: Annotated[bool, typer.Option("--adopt", help="Make memories of lines typed inside a block.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Discard lines typed inside a block.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the blocks out, and the files made for them.")] = False,
    global_: Annotated[
        bool, typer.Option("--global", help="Write your global memory to your agents' user-level files instead.")
    ] = False,
    targets: Annotated[
        list[str] | None, typer.Option("--target", metavar="FILE", help="Only this file of the project. Repeatable.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Copy the project's memory into CLAUDE.md, AGENTS.md and their like.

    It goes in a marked block, and the rest of each file stays as it is. From then on, each change refreshes the blocks.

    Example: `mematrix sync --dry-run`
    """
    with opened() as memory:
        result = memory.sync(
            check=check, dry_run=dry_run, adopt=adopt, force=force, remove=remove, global_=global_, targets=targets
        )
        command = "mematrix sync --global" if global_ else "mematrix sync"
        ending = _ending(result, command, check=check, dry_run=dry_run, remove=remove)
        report(result, escape_invisible(_table(result, is_trial=check or dry_run) + ending), as_json)
    if not result.ok:
        raise typer.Exit(1)


def _table(result: Synced, *, is_trial: bool) -> str:
    rows = []
    for file in result.files:
        status, name = file.status, short(file.path)
        if is_trial and status in _CHANGED:
            status = _ON_TRIAL[_CHANGED.index(status)]
        if file.covered_by:
            name = tr("{name} (by {other})", name=name, other=short(file.covered_by))
        rows.append((tr(status), name))
    width = max((cell_len(status) for status, _ in rows), default=0)
    diffs = "".join(f"{file.diff}\n" for file in result.files if file.diff)
    return diffs + "".join(f"{set_cell_size(status, width)}  {name}\n" for status, name in rows)


def _ending(result: Synced, command: str, *, check: bool, dry_run: bool, remove: bool) -> str:
    adopted = marked("Would adopt: {text}") if dry_run else marked("Adopted: {text}")
    lines = [tr(adopted, text=" ".join(text.split())) for text in result.adopted]
    if remove and not result.files:
        lines.append(tr("No file has a memory block."))
    elif not result.files:
        lines.append(tr("No agent with a user-level context file was found."))
    elif check and any(file.status in ("created", "updated") for file in result.files):
        lines.append(tr("Out of date. Run `{command}`.", command=command))
    elif not remove and any(file.status != "skipped" for file in result.files):
        lines.append(plural(result.memories, "The block holds {n} memory.", "The block holds {n} memories."))
        if result.omitted:
            lines[-1] = sentences(lines[-1], tr("{n} more left out; `sync.budget` sets the room.", n=result.omitted))
    return "".join(f"{line}\n" for line in lines)
