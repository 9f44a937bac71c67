"""The `doctor` command."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.features.review.titles import CHECKS
from mematrix.language.text import count, escape_invisible

_MOST_OF_REVIEW = 10  # more would bury the rest


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without losing text.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check both stores, the index, the synced blocks and your agents. Exits 1 on a fault.

    Example: `mematrix doctor --fix`
    """
    with opened() as memory:
        result = memory.doctor(fix=fix)
    stores = [
        f"Checked the {store.scope} store, {store.path}: "
        f"{count(store.memories, 'memory', 'memories')} in {count(store.files, 'file')}"
        for store in result.stores
    ]
    faults = sum(finding.level == "fault" for finding in result.findings)
    notices, fixable = len(result.findings) - faults, sum(finding.fixable for finding in result.findings)
    summary = count(faults, "fault") if faults else "No faults"
    summary += f", {count(notices, 'notice')}." if notices else "."
    of_review = sorted(
        (one for one in result.findings if one.check in CHECKS), key=lambda one: [*CHECKS].index(one.check)
    )
    unlisted = set(of_review[_MOST_OF_REVIEW:])
    parts = [
        "\n".join(stores) or "There is no store yet. `mematrix setup` makes one.",
        "\n".join(f"fixed: {finding}" for finding in result.fixed),
        *(
            f"{finding.level}: {finding}\n  {finding.remedy}".rstrip()
            for finding in result.findings
            if finding not in unlisted
        ),
        f"notice: `mematrix review` has {count(len(unlisted), 'more finding')}." if unlisted else "",
        summary + (f" `mematrix doctor --fix` mends {fixable}." if fixable else ""),
    ]
    report(result, escape_invisible("\n\n".join(filter(None, parts)) + "\n"), as_json)
    raise typer.Exit(0 if result.ok else 1)
