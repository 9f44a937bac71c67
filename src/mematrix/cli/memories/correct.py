"""`edit`, `merge`, `refresh`, `forget` and `restore`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.inputs import text_of
from mematrix.cli.output import opened, report
from mematrix.features.memories import describe
from mematrix.model.filters import arguments


def edit(
    memory_id: options.Id,
    text: Annotated[str | None, typer.Option("--text", metavar="TEXT", help="The new wording, or - for stdin.")] = None,
    kind: options.Kind = None,
    to: options.To = None,
    key: options.Key = None,
    reason: options.Reason = None,
    tags: options.Tags = None,
    expires: options.Expires = None,
    files: options.Files = None,
    paths: options.Paths = None,
    needed_for: options.NeededFor = None,
    before: options.Before = None,
    block: options.Block = None,
    private: options.Private = False,
    everywhere: options.Everywhere = False,
    pin: Annotated[bool | None, typer.Option("--pin/--unpin", help="Always put it in the briefing, or stop.")] = None,
    allow_secret: options.AllowSecret = False,
    as_json: options.Json = False,
) -> None:
    """Change or move a memory. With no option, open its text in $EDITOR.

    What you give replaces what it had, and "" clears it.

    Example: `mematrix edit k3x9 --kind rule --to conventions`
    """
    given = arguments(locals(), "memory_id", "allow_secret", "as_json")
    # `--unpin` gives False, which for any other switch means that it was left out.
    names_a_change = pin is not None or any(value not in (None, False) for value in given.values())
    with opened() as memory:
        if names_a_change:
            given["text"] = text_of(text)
            if files:
                given["files"] = [name for name in files if name]
            result = memory.edit(memory_id, **given, allow_secret=allow_secret)
        else:
            from mematrix.cli.memories.editor import edit_in_editor

            result = edit_in_editor(memory, memory_id, allow_secret=allow_secret)
    report(result, describe.changed(result), as_json)


def merge(
    keep: Annotated[str, typer.Argument(metavar="KEEP", help="The memory that stays.")],
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The memory to fold into it.")],
    text: Annotated[str | None, typer.Option("--text", metavar="TEXT", help="One wording instead of both.")] = None,
    allow_secret: options.AllowSecret = False,
    as_json: options.Json = False,
) -> None:
    """Make two memories one. The archive keeps the originals.

    Example: `mematrix merge k3x9 7hq2 --text "I use VS Code with a dark theme"`
    """
    with opened() as memory:
        result = memory.merge(keep, other, text=text_of(text), allow_secret=allow_secret)
    report(result, describe.changed(result), as_json)


def refresh(ids: options.Ids, as_json: options.Json = False) -> None:
    """Say that a memory is still true: it stops fading, and is no longer stale.

    Example: `mematrix refresh k3x9`
    """
    with opened() as memory:
        result = memory.refresh(*ids)
    report(result, describe.affected(result), as_json)


def forget(
    ids: options.Ids,
    purge: Annotated[bool, typer.Option("--purge", help="Erase it and its history now, with no undo.")] = False,
    as_json: options.Json = False,
) -> None:
    """Take a memory out of its file. You can restore it for 30 days.

    Example: `mematrix forget k3x9`
    """
    with opened() as memory:
        result = memory.forget(*ids, purge=purge)
    report(result, describe.affected(result), as_json)


def restore(memory_id: options.Id, as_json: options.Json = False) -> None:
    """Bring back a forgotten memory, or undo its replacement, merge or move.

    Example: `mematrix restore k3x9`
    """
    with opened() as memory:
        result = memory.restore(memory_id)
    report(result, describe.changed(result), as_json)
