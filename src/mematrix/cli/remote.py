"""`remote`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.features.remote.run import Remote
from mematrix.i18n import listed, marked, sentences, tr
from mematrix.language.text import escape_invisible, to_minute

_MOST_NAMED = 10
_JOINED = marked(
    "All your personal memory, for every project, goes to this repository, so keep it private.\n"
    "From now on each change is sent by itself, and each session starts with what is new."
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
    lines = _described(result)
    if url:
        lines.append(tr(_JOINED))
    report(result, escape_invisible("\n".join(lines) + "\n"), as_json)


def _described(result: Remote) -> list[str]:
    if not result.url:
        return [tr("There is no remote, so your memory stays on this machine. `mematrix remote URL` joins one.")]
    lines = [tr("Remote: {url}", url=result.url), tr("This machine: {name}", name=result.machine)]
    if result.worked:
        lines.append(tr("Last worked: {time}", time=to_minute(result.worked)))
    else:
        lines.append(tr("Last worked: never"))
    if result.trouble:
        lines.append(sentences(tr("The last exchange failed."), result.trouble))
    if not result.unsent:
        return [*lines, tr("Unsent: nothing")]
    names = list(result.unsent[:_MOST_NAMED])
    if len(result.unsent) > _MOST_NAMED:
        names.append("…")
    return [*lines, tr("Unsent: {files}", files=listed(names))]
