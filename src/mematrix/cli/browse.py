"""`list`, `show` and `stats`."""

import sys
from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import console, opened, report, say, say_json
from mematrix.features.memories import describe
from mematrix.features.overview.stats import Stats
from mematrix.language.text import count, escape_invisible
from mematrix.model.filters import arguments
from mematrix.model.memory import Memory
from mematrix.render.lines import in_full, teacher, teammate

_BAR_WIDTH = 30
# rich takes about a millisecond a row.
_MOST_STYLED_ROWS = 2000


def list_(
    archived: Annotated[
        bool, typer.Option("--archived", help="List what was forgotten, replaced or has expired.")
    ] = False,
    since: options.Since = None,
    until: options.Until = None,
    scope: options.Scope = None,
    kind: options.OfKinds = None,
    tags: options.WithTags = None,
    source: options.FromSource = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="At most this many.")] = None,
    _every_day: Annotated[bool, typer.Option("--all", hidden=True)] = False,
    all_projects: options.AllProjects = False,
    as_json: options.Json = False,
) -> None:
    """List memories in a table, from every date.

    Example: `mematrix list --kind rule --scope project`
    """
    given = arguments(locals(), "_every_day", "as_json")
    with opened() as memory:
        result = memory.list(**given)
    if as_json:
        say_json(result)
    elif not result.memories:
        first = 'No memories to list. Add one with: mematrix remember "…"\n'
        say("Nothing in the archive matches.\n" if archived else first)
    else:
        titles = ["id", "kind", "where", "by", "archived" if archived else "date", "text"]
        print_table(titles, list(map(_row, result.memories)))
        if result.omitted:
            say(f"… and {result.omitted:,} more. Raise --limit to see them.\n")


def _row(memory: Memory) -> list[str]:
    when = (memory.created or "")[:10]
    if event := memory.archived:
        when = f"{event.event} {(event.on or '')[:10]}" + (f" ({event.days_left}d left)" if event.days_left else "")
    text = in_full(memory).replace("\n", " ↵ ") + (f" [stale: {memory.stale}]" if memory.stale else "")
    where = "timeline" if memory.is_timeline else describe.place(memory)
    where += f" in {memory.project}" if memory.project else ""
    by = teammate(memory)[3:] or teacher(memory) or "repository"
    return [escape_invisible(cell.replace("\n", " ")) for cell in (memory.id, memory.kind, where, by, when, text)]


def print_table(titles: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(row[column]) for row in (titles, *rows)) for column in range(len(titles) - 1)]
    if not sys.stdout.isatty() or len(rows) > _MOST_STYLED_ROWS:
        say("".join("  ".join((*map(str.ljust, row, widths), row[-1])) + "\n" for row in (titles, *rows)))
        return
    from rich.table import Table

    terminal = console()
    shown = list(range(len(titles)))
    # On a narrow screen the text matters more than where it is and who taught it.
    for column in (2, 3) if len(titles) > 4 else ():
        if terminal.width - sum(widths[one] + 2 for one in shown[:-1]) < 40:
            shown.remove(column)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in shown[:-1]:
        table.add_column(titles[column], no_wrap=True, style=("cyan", "magenta", "dim", "dim", "dim")[column])
    table.add_column(titles[-1], overflow="fold")
    for row in rows:
        table.add_row(*(row[column] for column in shown))
    terminal.print(table)


def show(memory_id: options.Id, no_track: options.NoTrack = False, as_json: options.Json = False) -> None:
    """Show one memory: its file and line, its signature and its history.

    Example: `mematrix show k3x9`
    """
    with opened() as memory:
        result = memory.show(memory_id, track=not no_track)
    report(result, describe.shown(result), as_json)


def stats(as_json: options.Json = False) -> None:
    """Count memories by source, kind and scope.

    Example: `mematrix stats`
    """
    with opened() as memory:
        result = memory.stats()
    report(result, _charts(result), as_json)


def _charts(result: Stats) -> str:
    from rich.cells import cell_len, set_cell_size

    charts = {"By source": result.sources, "By kind": result.kinds, "By scope": result.scopes} if result.total else {}
    width = max((cell_len(escape_invisible(name)) for counts in charts.values() for name in counts), default=0)
    lines = [count(result.total, "memory", "memories")]
    for title, counts in charts.items():
        lines += ["", f"## {title}"]
        for name, number in counts.items():
            bar = "█" * max(1, round(_BAR_WIDTH * number / result.total))
            lines.append(
                f"{set_cell_size(escape_invisible(name), width)}  {number:>{len(f'{result.total:,}')},}  {bar}"
            )
    lines += ["", f"{result.fading:,} fading · {result.stale:,} stale · {result.archived:,} in the archive"]
    return "\n".join(lines) + "\n"
