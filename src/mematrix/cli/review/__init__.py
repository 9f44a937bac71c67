"""The `review` command: a report, or at a terminal a walk through the findings."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import is_terminal, opened, report
from mematrix.errors import UsageError
from mematrix.features.review.titles import CHECKS, memories_of, nothing_found
from mematrix.language.text import count, escape_invisible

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
        remedy = "Try: mematrix review --dismiss ID [ID]"
        raise UsageError("--dismiss and ids go together.", remedy=remedy, code="conflicting-options")
    if not (dismiss or as_json) and is_terminal():
        from mematrix.cli.review.walk import walk

        walk()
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
        parts.append(f"## {CHECKS[check]} ({len(found)})\n")
        parts += (
            memories_of(one.memories) + escape_invisible(f"  {one.problem}\n  {one.remedy}\n")
            for one in found[:_LISTED]
        )
        if len(found) > _LISTED:
            parts.append(f"… and {len(found) - _LISTED} more, which --json lists.\n")
    parts.append(f"{count(len(result.findings), 'finding')}. At a terminal, `mematrix review` walks through them.\n")
    return "\n".join(parts)


def _dismissed(result: "Review") -> str:
    parts = (
        f"Dismissed, until it changes:\n{memories_of(one.memories)}  {escape_invisible(one.remedy)}\n"
        for one in result.dismissed
    )
    return f"{''.join(parts)}{count(len(result.findings), 'finding')} left.\n"
