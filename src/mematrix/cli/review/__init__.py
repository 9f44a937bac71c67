"""The `review` command: a report, or at a terminal a walk through the findings."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.backend import Backend
from mematrix.cli import options
from mematrix.cli.output import is_terminal, opened, report
from mematrix.errors import UsageError
from mematrix.features.review.titles import CHECKS, memories_of, nothing_found
from mematrix.i18n import plural, sentences, tr
from mematrix.language.text import escape_invisible

if TYPE_CHECKING:
    from mematrix.features.review.report import Review

_LISTED = 20  # findings of one check


def review(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The memories to --dismiss.")] = None,
    dismiss: Annotated[
        bool, typer.Option("--dismiss", help="Leave these memories as they are, and don't ask again until one changes.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find the memories that need a decision. At a terminal, settle each with one key.

    Example: `mematrix review`, or `mematrix review --dismiss k3x9 7hq2` if both are true
    """
    if dismiss != bool(ids):
        remedy = tr("Try: mematrix review --dismiss ID [ID]")
        raise UsageError(tr("--dismiss and ids go together."), remedy=remedy, code="conflicting-options")
    if not (dismiss or as_json) and is_terminal():
        from mematrix.cli.review.walk import Walk

        with Backend() as backend:
            Walk(backend).run()
        return
    with opened() as memory:
        result = memory.review(dismiss=ids or ())
    report(result, _dismissed(result) if dismiss else _listed(result), as_json)


def _listed(result: "Review") -> str:
    if not result.findings:
        return nothing_found(by_meaning=result.by_meaning)
    parts = []
    for check, group in groupby(result.findings, key=lambda finding: finding.check):
        found = list(group)
        parts.append(f"## {tr(CHECKS[check])} ({len(found)})\n")
        parts += (
            memories_of(one.memories) + escape_invisible(f"  {one.problem}\n  {one.remedy}\n")
            for one in found[:_LISTED]
        )
        if len(found) > _LISTED:
            parts.append(tr("… and {n} more, which --json lists.", n=len(found) - _LISTED) + "\n")
    total = plural(len(result.findings), "{n} finding.", "{n} findings.")
    parts.append(sentences(total, tr("At a terminal, `mematrix review` walks through them.")) + "\n")
    return "\n".join(parts)


def _dismissed(result: "Review") -> str:
    title = tr("Dismissed, until it changes:")
    parts = [f"{title}\n{memories_of(one.memories)}  {escape_invisible(one.remedy)}" for one in result.dismissed]
    parts.append(plural(len(result.findings), "{n} finding left.", "{n} findings left."))
    return "\n".join(parts) + "\n"
