"""`remote`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.features.remote.run import Remote
from mematrix.language.text import escape_invisible

_MOST_NAMED = 10
_JOINED = (
    "All your personal memory, for every project, goes to this repository, so keep it private.\n"
    "From now on each change is sent by itself, and each session starts with what is new.\n"
)


def remote(
    url: Annotated[str | None, typer.Argument(help="A private git repository of your own, empty or not.")] = None,
    now: Annotated[bool, typer.Option("--now", help="Exchange at once.")] = False,
    off: Annotated[bool, typer.Option("--off", help="Stop. This machine and the remote keep what they have.")] = False,
    as_json: options.Json = False,
) -> None:
    """Keep your personal memory the same on all your machines. All of it goes to the remote, which should be private.

    Example: `mematrix remote git@example.com:me/memory.git`
    """
    with opened() as memory:
        result = memory.remote(url, now=now, off=off)
    text = _described(result)
    if url:
        text += _JOINED
    report(result, escape_invisible(text), as_json)


def _described(result: Remote) -> str:
    if not result.url:
        return "There is no remote, so your memory stays on this machine. `mematrix remote URL` joins one.\n"
    lines = [f"Remote: {result.url}", f"This machine: {result.machine}", f"Last worked: {result.worked or 'never'}"]
    if result.trouble:
        lines.append(f"The last exchange failed. {result.trouble}")
    names = list(result.unsent[:_MOST_NAMED])
    if len(result.unsent) > _MOST_NAMED:
        names.append("…")
    lines.append(f"Unsent: {', '.join(names) or 'nothing'}")
    return "".join(f"{line}\n" for line in lines)
