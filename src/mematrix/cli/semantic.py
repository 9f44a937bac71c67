"""`semantic`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.errors import MematrixError
from mematrix.features.semantic import DOWNLOAD_MB, Semantic
from mematrix.language.text import count, escape_invisible


def semantic(
    action: Annotated[str, typer.Argument(metavar="[status|on|off|embed]", help="What to do.")] = "status",
    model: Annotated[
        str | None,
        typer.Option(
            "--model", metavar="FOLDER", help="With `on`: copy the model from here instead of downloading it."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Search by meaning as well as by keywords. `on` downloads a model of 223 MB, which then runs on this machine.

    Example: `mematrix semantic on`
    """
    try:
        with opened() as memory:
            result = memory.semantic(action, model=model)
    except KeyboardInterrupt:
        remedy = f"Run `mematrix semantic {action}` again to go on."
        raise MematrixError("Interrupted.", remedy=remedy, code="interrupted") from None
    report(result, escape_invisible(described(result)), as_json)


def described(result: Semantic) -> str:
    if not result.on:
        if result.folder:
            rest = f"The model is kept for the next `mematrix semantic on`. To free its space, delete {result.folder}"
        else:
            rest = f"`mematrix semantic on` downloads a model of {DOWNLOAD_MB} MB, which then runs on this machine."
        return f"Search by meaning is off, so search goes by keywords alone.\n{rest}\n"
    if result.problem:
        return f"Search by meaning is on, but is not working.\n{result.problem}\n"
    lines = [f"Search by meaning is on, with {count(result.embedded, 'memory', 'memories')} embedded."]
    if result.waiting:
        lines.append(
            f"Still to embed: {result.waiting:,}. Searches work them off, or `mematrix semantic on` does all now."
        )
    return "\n".join((*lines, f"Model: {result.model}, in {result.folder}\n"))
