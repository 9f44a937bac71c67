"""`import` and `export`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import fail, is_terminal, opened, report, say, short
from mematrix.errors import MematrixError, UsageError
from mematrix.features.setup.table import plain, sort_of_reply
from mematrix.i18n import listed, marked, plural, tr
from mematrix.language.text import escape_invisible
from mematrix.render.lines import JOINT, item, statement

if TYPE_CHECKING:
    from mematrix.features.importing.run import Found, Imported, ImportedFile
    from mematrix.model.memory import Memory

_MOST_FILES = 30
_MOST_PLACES = 3
_MOST_OUTDATED = 50
_MORE = marked("… and {n} more. --json lists them all.")
_FORMAT_HELP = "jsonl, or sqlite (the default for .db, .sqlite)."
_OUTPUT_HELP = "Write here, and not to stdout."
_PATHS_HELP = "Files or folders. With none, it looks around and asks."


def import_(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help=_PATHS_HELP)] = None,
    to: options.To = None,
    dry_run: options.DryRun = False,
    allow_secret: options.AllowSecret = False,
    as_json: options.Json = False,
) -> None:
    """Bring in memory from CLAUDE.md, rule files, notes, other memory tools or an export.

    Example: `mematrix import CLAUDE.md ~/.claude/CLAUDE.md`
    """
    with opened() as memory:
        result = memory.import_(paths, to=to, dry_run=dry_run, allow_secret=allow_secret)
    if not paths:
        can_ask = is_terminal() and not as_json
        report(result, _text(_listed(result.found, can_ask=can_ask)), as_json)
        if can_ask and result.found and (chosen := _ask(result.found)):
            import_(chosen, to, dry_run, allow_secret)
        return
    report(result, _text(_described(result, dry_run=dry_run)), as_json)
    raise typer.Exit(
        max((fail(MematrixError(file.error, code="unimportable")) for file in result.files if file.error), default=0)
    )


def export(
    format: Annotated[str | None, typer.Option("--format", metavar="FORMAT", help=_FORMAT_HELP)] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)] = None,
    all_projects: options.AllProjects = False,
    as_json: options.Json = False,
) -> None:
    """Write your memory and this project's as JSON Lines, or as one SQLite file.

    Example: `mematrix export -o ~/memory.jsonl`
    """
    output = None if output == "-" else output
    if not output and (format or "").lower() == "sqlite" and sys.stdout.isatty():
        cause = tr("A SQLite file can't be shown on a terminal.")
        raise UsageError(cause, remedy=tr("Add -o FILE."), code="bad-output")
    with opened() as memory:
        result = memory.export(format=format, output=output, all_projects=all_projects)
    if result.path:
        path = short(result.path)
        said = plural(result.count, "Exported {n} memory to {path}", "Exported {n} memories to {path}", path=path)
        report(result, _text([said]), as_json)
    else:
        sys.stdout.buffer.write(result.data)
        sys.stdout.buffer.flush()


def _text(lines: Iterable[str]) -> str:
    return escape_invisible("".join(f"{line}\n" for line in lines))


def _listed(found: Sequence[Found], *, can_ask: bool) -> Iterator[str]:
    if not found:
        yield tr("Found no other memory on this machine. Name a file or folder: mematrix import PATH")
        return
    yield tr("Found on this machine:")
    for number, one in enumerate(found, 1):
        size = f"{ceil(one.size / 1024):,} KiB"
        if one.files > 1:
            size = tr("{n} files, {size}", n=one.files, size=size)
        goal = tr("the workspace") if one.scope == "project" else tr("global memory")
        if one.project:
            goal = tr("your memory of {project}", project=one.project)
        yield f"{number:>3}. {short(one.path)} ({size}) → {goal}"
    if not can_ask:
        yield tr("Nothing was imported. Name the ones that you want: mematrix import PATH...")


def _ask(found: Sequence[Found]) -> list[str]:
    numbered = {str(number): one.path for number, one in enumerate(found, 1)}
    while True:
        try:
            answer = plain(input(tr("Import which? Numbers, `all`, or Enter for none: ")))
        except EOFError:
            answer = ""
        if answer in ("a", "all", "全部") or sort_of_reply(answer) == "yes":
            return list(numbered.values())
        if answer in ("", "n", "q") or sort_of_reply(answer) in ("none", "stop"):
            say(tr("Nothing was imported.") + "\n")
            return []
        if all(word in numbered for word in re.findall(r"[^\s,，、]+", answer) or [""]):
            return [numbered[word] for word in re.findall(r"\d+", answer)]
        say(tr("Give numbers from 1 to {n}.", n=len(found)) + "\n")


def _file_line(file: ImportedFile) -> str:
    parts = (
        (file.added, marked("{n} new")),
        (file.merged, marked("{n} merged")),
        (file.duplicates, marked("{n} already known")),
        (file.forgotten, marked("{n} forgotten earlier and left out")),
    )
    tally = listed(tr(words, n=number) for number, words in parts if number) or tr("nothing to import")
    places = listed(file.places[:_MOST_PLACES])
    if len(file.places) > _MOST_PLACES:
        places = tr("{places} and {n} more", places=places, n=len(file.places) - _MOST_PLACES)
    return f"  {short(file.path)}: {tally}{places and f' → {places}'}"


def _described(result: Imported, *, dry_run: bool) -> Iterator[str]:
    if not (files := [file for file in result.files if not file.error]):
        return
    if not result.added:
        yield tr("No new memory, but some were brought up to date:") if result.merged else tr("Nothing new:")
    elif dry_run:
        yield plural(result.added, "Would add {n} memory:", "Would add {n} memories:")
    else:
        yield plural(result.added, "Added {n} memory:", "Added {n} memories:")
    if len(files) > _MOST_FILES:  # In a large folder, the files that brought something come first.
        files.sort(key=lambda file: not (file.places or file.forgotten))
    yield from map(_file_line, files[:_MOST_FILES])
    if len(files) > _MOST_FILES:
        yield "  " + tr(_MORE, n=len(files) - _MOST_FILES)
    yield from _preview(result)
    yield from _outdated(result.outdated)


def _preview(result: Imported) -> Iterator[str]:
    """The memories that a dry run would add, under their topics and headings."""
    for (place, section), memories in groupby(result.memories, lambda one: (f"{one.scope}/{one.topic}", one.section)):
        yield f"\n{place}{f' › {section}' if section else ''}"
        for one in memories:
            words = statement(one, tr)
            gap = "\n" if "\n" in words else " "
            labels = tr(one.kind), one.project and tr("in {project}", project=one.project), ", ".join(one.paths)
            yield f"- {words}{gap}[{JOINT.join(filter(None, labels))}]".replace("\n", "\n  ")
    if result.memories and result.added > len(result.memories):
        yield "\n" + tr("… and {n} more.", n=result.added - len(result.memories))


def _outdated(memories: Sequence[Memory]) -> Iterator[str]:
    if not memories:
        return
    yield "\n" + plural(
        len(memories),
        "The source has changed or no longer has the line for {n} memory imported earlier:",
        "The source has changed or no longer has the line for {n} memories imported earlier:",
    )
    yield from (item(one, f"{one.scope}/{one.topic}", say=tr) for one in memories[:_MOST_OUTDATED])
    if len(memories) > _MOST_OUTDATED:
        yield tr(_MORE, n=len(memories) - _MOST_OUTDATED)
    ids = " ".join(one.id for one in memories[:_MOST_OUTDATED])
    yield tr("Agents are no longer told these. `mematrix refresh ID` keeps one.")
    yield tr("To drop them: mematrix forget {ids}", ids=ids)
