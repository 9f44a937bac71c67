"""The `doctor` command."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.agents.registry import AGENTS
from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.features.review.titles import CHECKS
from mematrix.language.text import count, escape_invisible

if TYPE_CHECKING:
    from mematrix.features.doctor.diagnosis import Diagnosis

_MOST_OF_REVIEW = 10  # of the findings that `review` also has; more would bury the faults


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without losing text.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check both stores, the index, the synced blocks and your agents. Exits 1 on a fault.

    Example: `mematrix doctor --fix`
    """
    with opened() as memory:
        result = memory.doctor(fix=fix)
    parts = [_stores(result), "\n".join(_hooks(result)), _fixed(result), *_findings(result), _summary(result)]
    report(result, escape_invisible("\n\n".join(filter(None, parts)) + "\n"), as_json)
    if not result.ok:
        raise typer.Exit(1)


def _stores(result: Diagnosis) -> str:
    if not result.stores:
        return "There is no store yet. `mematrix setup` makes one."
    return "\n".join(
        f"Checked the {store.scope} store, {store.path}: "
        f"{count(store.memories, 'memory', 'memories')} in {count(store.files, 'file')}"
        for store in result.stores
    )


def _hooks(result: Diagnosis) -> Iterator[str]:
    for name, ran in result.hooks.items():
        if ran:
            yield f"{AGENTS[name].title}'s hooks last ran on {ran[:10]} at {ran[11:16]}."
        else:
            yield f"{AGENTS[name].title}'s hooks have not run yet."


def _fixed(result: Diagnosis) -> str:
    return "\n".join(f"fixed: {finding}" for finding in result.fixed)


def _findings(result: Diagnosis) -> Iterator[str]:
    of_review = [finding for check in CHECKS for finding in result.findings if finding.check == check]
    unlisted = set(of_review[_MOST_OF_REVIEW:])
    for finding in result.findings:
        if finding not in unlisted:
            yield f"{finding.level}: {finding}\n  {finding.remedy}".rstrip()
    if unlisted:
        yield f"notice: `mematrix review` has {count(len(unlisted), 'more finding')}."


def _summary(result: Diagnosis) -> str:
    faults = sum(finding.level == "fault" for finding in result.findings)
    totals = [count(faults, "fault") if faults else "No faults"]
    if notices := len(result.findings) - faults:
        totals.append(count(notices, "notice"))
    sentences = [f"{', '.join(totals)}."]
    if fixable := sum(finding.fixable for finding in result.findings):
        sentences.append(f"`mematrix doctor --fix` mends {fixable}.")
    return " ".join(sentences)
