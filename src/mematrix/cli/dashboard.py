"""`dashboard`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from mematrix.backend import user_language
from mematrix.cli import options
from mematrix.cli.output import report, say
from mematrix.i18n import speak, tr


def dashboard(
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Listen on this port. By default 7463, or any free one."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and start no browser.")] = False,
    as_json: options.Json = False,
) -> None:
    """See what your agents know, and who taught them, in a local web page.

    Example: `mematrix dashboard --no-open`
    """
    from mematrix.dashboard.server import listening, open_browser

    speak(user_language())  # The pages are for a person, even if a program reads the address from --json.
    with listening(port) as (server, address), suppress(KeyboardInterrupt):
        report({"url": address}, tr("Dashboard: {address}", address=address) + "\n", as_json)
        say(tr("Only this address opens it, and only on this machine. Ctrl+C stops it.") + "\n", sys.stderr)
        if not no_open:
            open_browser(address)
        server.serve_forever()
