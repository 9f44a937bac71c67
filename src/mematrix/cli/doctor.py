"""The `doctor` command."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.agents.registry import AGENTS
from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.features.review.titles import CHECKS
from mematrix.i18n import marked, plural, sentences, tr
from mematrix.language.text import escape_invisible

if TYPE_CHECKING:
    from mematrix.features.doctor.diagnosis import Diagnosis

_MOST_OF_REVIEW = 10  # of the findings that `review` also has; more would bury the faults
_LEVELS = {"fault": marked("fault: {message}"), "notice": marked("notice: {message}")}
_CHECKED = {
    "personal": marked("Checked the personal store, {path}: {memories} in {files}"),
    "project": marked("Checked the project store, {path}: {memories} in {files}"),
}


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without losing text.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check both stores, the index, the synced blocks and your agents. Exits 1 on a fault.

    Example: `mematrix doctor --fix`
    """
    with opened() as memory:
        result = memory.doctor(fix=fix)
    fixed = (tr("fixed: {message}", message=finding) for finding in result.fixed)
    parts = [*map("\n".join, (_stores(result), _hooks(result), fixed)), *_findings(result), _summary(result)]
    report(result, escape_invisible("\n\n".join(filter(None, parts)) + "\n"), as_json)
    if not result.ok:
        raise typer.Exit(1)


def _stores(result: Diagnosis) -> Iterator[str]:
    if not result.stores:
        yield tr("There is no store yet. `mematrix setup` makes one.")
    for store in result.stores:
        memories = plural(store.memories, "{n} memory", "{n} memories")
        files = plural(store.files, "{n} file", "{n} files")
        yield tr(_CHECKED[store.scope], path=store.path, memories=memories, files=files)


def _hooks(result: Diagnosis) -> Iterator[str]:
    for name, ran in result.hooks.items():
        agent = AGENTS[name].title
        if ran:
            yield tr("{agent}'s hooks last ran on {day} at {time}.", agent=agent, day=ran[:10], time=ran[11:16])
        else:
            yield tr("{agent}'s hooks have not run yet.", agent=agent)


def _findings(result: Diagnosis) -> Iterator[str]:
    of_review = [finding for check in CHECKS for finding in result.findings if finding.check == check]
    unlisted = set(of_review[_MOST_OF_REVIEW:])
    for finding in result.findings:
        if finding not in unlisted:
            yield f"{tr(_LEVELS[finding.level], message=finding)}\n  {finding.remedy}".rstrip()
    if left := len(unlisted):
        more = plural(left, "`mematrix review` has {n} more finding.", "`mematrix review` has {n} more findings.")
        yield tr(_LEVELS["notice"], message=more)


def _summary(result: Diagnosis) -> str:
    faults = sum(finding.level == "fault" for finding in result.findings)
    totals = [plural(faults, "{n} fault.", "{n} faults.") if faults else tr("No faults.")]
    if notices := len(result.findings) - faults:
        totals.append(plural(notices, "{n} notice.", "{n} notices."))
    if fixable := sum(finding.fixable for finding in result.findings):
        totals.append(tr("`mematrix doctor --fix` mends {n}.", n=fixable))
    return sentences(*totals)
