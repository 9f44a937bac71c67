"""`list`, `show` and `stats`."""

from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report, say, say_json
from mematrix.cli.tables import print_table
from mematrix.features.memories import describe
from mematrix.features.overview.stats import Stats
from mematrix.i18n import plural, tr
from mematrix.language.text import escape_invisible
from mematrix.model.filters import arguments
from mematrix.model.memory import Memory
from mematrix.render.lines import in_full, teacher, teammate_name

_BAR_WIDTH = 30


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
    all_projects: options.AllProjects = False,
    as_json: options.Json = False,
) -> None:
    """List memories in a table, from every date.

    Example: `mematrix list --kind rule --scope project`
    """
    given = arguments(locals(), "as_json")
    with opened() as memory:
        result = memory.list(**given)
    if as_json:
        say_json(result)
    elif result.memories:
        titles = [tr("id"), tr("kind"), tr("where"), tr("by"), tr("archived") if archived else tr("date"), tr("text")]
        print_table(titles, list(map(_row, result.memories)), optional=(tr("where"), tr("by")))
        if result.omitted:
            say(tr("… and {number:,} more. Raise --limit to see them.\n", number=result.omitted))
    elif archived:
        say(tr("Nothing in the archive matches.\n"))
    else:
        say(tr('No memories to list. Add one with: mematrix remember "…"\n'))


def _row(memory: Memory) -> list[str]:
    when = (memory.created or "")[:10]
    if event := memory.archived:
        when = f"{tr(event.event)} {(event.on or '')[:10]}"
        if event.days_left:
            when = tr("{when} ({days}d left)", when=when, days=event.days_left)
    text = in_full(memory, tr).replace("\n", " ↵ ")
    if memory.stale:
        text += f" [{tr('stale: {why}', why=memory.stale)}]"
    where = tr("timeline") if memory.is_timeline else describe.place(memory)
    if memory.project:
        where += " " + tr("in {project}", project=memory.project)
    by = teammate_name(memory, tr) or teacher(memory) or tr("repository")
    return [escape_invisible(cell.replace("\n", " ")) for cell in (memory.id, tr(memory.kind), where, by, when, text)]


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

    kinds = {tr(kind): number for kind, number in result.kinds.items()}
    charts = {tr("By source"): result.sources, tr("By kind"): kinds, tr("By scope"): result.scopes}
    name_width = max((cell_len(escape_invisible(name)) for counts in charts.values() for name in counts), default=0)
    number_width = len(f"{result.total:,}")
    lines = [plural(result.total, "{n} memory", "{n} memories")]
    for title, counts in charts.items():
        if counts:
            lines += ["", f"## {title}"]
        for name, number in counts.items():
            bar = "█" * max(1, round(_BAR_WIDTH * number / result.total))
            lines.append(f"{set_cell_size(escape_invisible(name), name_width)}  {number:>{number_width},}  {bar}")
    totals = {"fading": result.fading, "stale": result.stale, "archived": result.archived}
    lines += ["", tr("{fading:,} fading · {stale:,} stale · {archived:,} in the archive", **totals)]
    return "\n".join(lines) + "\n"
