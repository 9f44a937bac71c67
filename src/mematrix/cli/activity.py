"""`activity`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from mematrix.cli import options
from mematrix.cli.output import opened, say, say_json
from mematrix.features.activity.wording import Step, gist, sections
from mematrix.i18n import tr
from mematrix.language.text import one_line

_MOST_SECTIONS = 20
_MOST_MEMORIES = 5
_MOST_CHARACTERS = 100


def activity(
    session: Annotated[str | None, Option("--session", metavar="ID", help="Only this session, in full.")] = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help="Only this agent's sessions.")] = None,
    since: options.Since = None,
    all_projects: options.AllProjects = False,
    as_json: options.Json = False,
) -> None:
    """Show what your agents were given or stopped from doing, and what changed in memory, in the last 30 days.

    Example: `mematrix activity --since yesterday`
    """
    with opened() as memory:
        result = memory.activity(session=session, agent=agent, since=since, all_projects=all_projects)
    if as_json:
        say_json(result)
        return
    found = sections(result)
    shown = found if since else found[:_MOST_SECTIONS]
    parts = ["\n".join([f"## {one_line(title)}", *_lines(steps, in_full=bool(session))]) for title, steps in shown]
    if not found:
        parts.append(tr("No activity is on record for this. `mematrix doctor` says when each agent's hooks last ran."))
    if len(shown) < len(found):
        parts.append(tr("There is earlier activity. `--since 30d` shows all of it."))
    if result.elsewhere:
        parts.append(tr("Other projects have activity too. `--all-projects` shows it."))
    say("\n\n".join(parts) + "\n")


def _lines(steps: list[Step], *, in_full: bool) -> Iterator[str]:
    for step in steps:
        yield f"{step.first.at[11:16]}  {one_line(step.summary)}"
        # A briefing is much the same each time, and a checkout changes nothing for good.
        if not in_full and (step.first.moment in ("start", "subagent") or step.first.event == "switched"):
            continue
        listed = step.memories if in_full or step.first.via == "git" else step.memories[:_MOST_MEMORIES]
        for memory in listed:
            words = gist(memory)
            if len(words) > _MOST_CHARACTERS and not in_full:
                words = f"{words[:_MOST_CHARACTERS]}…"
            if memory.id in step.edited_since:
                words += " " + tr("(edited since)")
            yield f"       - {words} [{one_line(memory.id)}]"
        if rest := len(step.memories) - len(listed):
            yield "       " + tr("and {n} more", n=rest)
