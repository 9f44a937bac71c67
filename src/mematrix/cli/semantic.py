"""`semantic`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.errors import MematrixError
from mematrix.features.semantic import DOWNLOAD_MB, Semantic
from mematrix.i18n import plural, sentences, tr
from mematrix.language.text import escape_invisible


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
        remedy = tr("Run `mematrix semantic {action}` again to go on.", action=action)
        raise MematrixError(tr("Interrupted."), remedy=remedy, code="interrupted") from None
    report(result, escape_invisible(described(result)), as_json)


def described(result: Semantic) -> str:
    if not result.on:
        rest = tr("`mematrix semantic on` downloads a model of {mb} MB, which runs on this machine.", mb=DOWNLOAD_MB)
        if path := result.folder:
            rest = tr("The model is kept for `mematrix semantic on`. To free space, delete {path}", path=path)
        return tr("Search by meaning is off, so search goes by keywords alone.") + f"\n{rest}\n"
    if result.problem:
        return tr("Search by meaning is on, but is not working.") + f"\n{result.problem}\n"
    embedded = plural(result.embedded, "{n} memory embedded.", "{n} memories embedded.")
    lines = [sentences(tr("Search by meaning is on."), embedded)]
    if result.waiting:
        advice = tr("Searches work them off, or `mematrix semantic on` does all now.")
        lines.append(sentences(tr("Still to embed: {number:,}.", number=result.waiting), advice))
    lines.append(tr("Model: {model}, in {folder}", model=result.model, folder=result.folder))
    return "\n".join(lines) + "\n"
