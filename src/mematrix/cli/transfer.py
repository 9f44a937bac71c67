"""`import` and `export`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import fail, is_terminal, opened, report, say, short
from mematrix.errors import MematrixError, UsageError
from mematrix.language.text import count, escape_invisible
from mematrix.render.lines import JOINT, statement

if TYPE_CHECKING:
    from mematrix.features.importing.run import Found, Imported, ImportedFile
    from mematrix.model.memory import Memory

_MOST_FILES = 30
_MOST_PLACES = 3
_MOST_OUTDATED = 50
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
        report(result, _listed(result.found, can_ask=can_ask), as_json)
        if can_ask and result.found and (chosen := _ask(result.found)):
            import_(chosen, to, dry_run, allow_secret)
        return
    report(result, _described(result, dry_run=dry_run), as_json)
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
        raise UsageError("A SQLite file can't be shown on a terminal.", remedy="Add -o FILE.", code="bad-output")
    with opened() as memory:
        result = memory.export(format=format, output=output, all_projects=all_projects)
    if result.path:
        report(result, escape_invisible(f"Exported {_memories(result.count)} to {short(result.path)}\n"), as_json)
    else:
        sys.stdout.buffer.write(result.data)
        sys.stdout.buffer.flush()


def _memories(number: int) -> str:
    return count(number, "memory", "memories")


def _listed(found: Sequence[Found], *, can_ask: bool) -> str:
    if not found:
        return "Found no other memory on this machine. Name a file or folder: mematrix import PATH\n"
    lines = ["Found on this machine:"]
    for number, one in enumerate(found, 1):
        size = f"{ceil(one.size / 1024):,} KiB"
        if one.files > 1:
            size = f"{count(one.files, 'file')}, {size}"
        goal = "the workspace" if one.scope == "project" else "global memory"
        goal = f"your memory of {one.project}" if one.project else goal
        lines.append(f"{number:>3}. {short(one.path)} ({size}) → {goal}")
    if not can_ask:
        lines.append("Nothing was imported. Name the ones that you want: mematrix import PATH...")
    return escape_invisible("".join(f"{line}\n" for line in lines))


def _ask(found: Sequence[Found]) -> list[str]:
    numbered = {str(number): one.path for number, one in enumerate(found, 1)}
    while True:
        try:
            answer = input("Import which? Numbers, `all`, or Enter for none: ").strip().lower()
        except EOFError:
            answer = ""
        if answer in ("a", "all", "y", "yes"):
            return list(numbered.values())
        if answer in ("", "n", "no", "none", "q"):
            say("Nothing was imported.\n")
            return []
        if all(word in numbered for word in re.findall(r"[^\s,，、]+", answer) or [""]):
            return [numbered[word] for word in re.findall(r"\d+", answer)]
        say(f"Give numbers from 1 to {len(found)}.\n")


def _file_line(file: ImportedFile) -> str:
    parts = (
        (file.added, "new"),
        (file.merged, "merged"),
        (file.duplicates, "already known"),
        (file.forgotten, "forgotten earlier and left out"),
    )
    tally = ", ".join(f"{number:,} {word}" for number, word in parts if number) or "nothing to import"
    places = ", ".join(file.places[:_MOST_PLACES])
    if len(file.places) > _MOST_PLACES:
        places += f" and {len(file.places) - _MOST_PLACES:,} more"
    return f"  {short(file.path)}: {tally}{places and f' → {places}'}"


def _described(result: Imported, *, dry_run: bool) -> str:
    if not (files := [file for file in result.files if not file.error]):
        return ""
    title = f"{'Would add' if dry_run else 'Added'} {_memories(result.added)}" if result.added else "Nothing new"
    # In a large folder, the files that brought something come first.
    shown = files if len(files) <= _MOST_FILES else sorted(files, key=lambda file: not (file.places or file.forgotten))
    lines = [f"{title} from {count(len(files), 'file')}:", *map(_file_line, shown[:_MOST_FILES])]
    if len(files) > _MOST_FILES:
        lines.append(f"  … and {len(files) - _MOST_FILES:,} more. --json lists them all.")
    lines += (*_preview(result), *_outdated(result.outdated))
    return escape_invisible("".join(f"{line}\n" for line in lines))


def _item(memory: Memory, *labels: str | None) -> str:
    words = statement(memory)
    gap = "\n" if "\n" in words else " "
    return f"- {words}{gap}[{JOINT.join(filter(None, labels))}]".replace("\n", "\n  ")


def _preview(result: Imported) -> Iterator[str]:
    """The memories that a dry run would add, under their topics and headings."""
    for (place, section), memories in groupby(result.memories, lambda one: (f"{one.scope}/{one.topic}", one.section)):
        yield f"\n{place}{f' › {section}' if section else ''}"
        for one in memories:
            yield _item(one, one.kind, one.project and f"in {one.project}", ", ".join(one.paths))
    if result.memories and result.added > len(result.memories):
        yield f"\n… and {result.added - len(result.memories):,} more."


def _outdated(memories: Sequence[Memory]) -> Iterator[str]:
    if not memories:
        return
    yield f"\nThe source has changed or no longer has the line for {_memories(len(memories))} imported earlier:"
    yield from (_item(one, one.id, f"{one.scope}/{one.topic}") for one in memories[:_MOST_OUTDATED])
    if len(memories) > _MOST_OUTDATED:
        yield f"… and {len(memories) - _MOST_OUTDATED:,} more. --json lists them all."
    ids = " ".join(one.id for one in memories[:_MOST_OUTDATED])
    yield f"Agents are no longer told these. `mematrix refresh ID` keeps one. To drop them: mematrix forget {ids}"
