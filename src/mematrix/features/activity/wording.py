"""Activity in sections and steps, for the command and for the dashboard."""

from dataclasses import dataclass, replace

from mematrix.agents.registry import AGENTS
from mematrix.features.activity.run import Activity, Happening
from mematrix.i18n import marked, plural, tr
from mematrix.language.text import one_line
from mematrix.model.kinds import HANDOFF
from mematrix.model.memory import Memory
from mematrix.render.lines import JOINT, in_full

_MOMENTS = {
    "start": marked("Given at the start"),
    "subagent": marked("Given to a subagent"),
    "prompt": marked("Given with a prompt"),
    "file": marked("Given for a file"),
    "failure": marked("Given after a failed command"),
    "command": marked("Given before a command"),
}
_EVENTS = {
    "held": marked("Held a command once"),
    "blocked": marked("Blocked a command"),
    "switched": marked("Came or went with a git checkout, such as a switch of branch"),
}
# Any other event is called by its own name.
_NAMES = (
    *(marked("Added"), marked("Edited"), marked("Removed"), marked("Restored"), marked("Forgotten"), marked("Purged")),
    *(marked("Replaced"), marked("Merged"), marked("Moved"), marked("Closed"), marked("Expired"), marked("Outranked")),
)
_WAYS = {"git": marked("through git"), "file": marked("found in the files")}


@dataclass(frozen=True, slots=True)
class Step:
    first: Happening
    summary: str
    memories: list[Memory]
    edited_since: set[str]  # the ids of those that may not have read the same then


def agent_title(name: str) -> str:
    return AGENTS[name].title if name in AGENTS else name


def event_title(name: str) -> str:
    return tr(_EVENTS.get(name, name.capitalize()))


def gist(memory: Memory) -> str:
    """A memory on one line, with the heading or verdict that could reverse it. Of a handoff, only its goal."""
    if memory.kind == HANDOFF:
        return one_line(memory.text.partition("\n")[0])
    return one_line(in_full(memory, tr)).replace("```", "`") or tr("(its words are gone)")


def sections(activity: Activity) -> list[tuple[str, list[Step]]]:
    """Each session, and each day's changes, under its title. The latest comes first, and reads from its beginning."""
    grouped: dict[tuple[str | None, str], dict[Happening, list[Happening]]] = {}
    for one in activity.events:
        steps = grouped.setdefault((one.agent, one.session or one.at[:10]), {})
        # What one person changed within a minute is one step.
        step = replace(one, memory=None, more=None, edited_since=False, at=one.at if one.agent else one.at[:16])
        steps.setdefault(step, []).append(one)
    found = [[_step(events[::-1]) for events in reversed(steps.values())] for steps in grouped.values()]
    return [(_title(steps[0].first), steps) for steps in found]


def _title(first: Happening) -> str:
    if not first.agent:
        return first.at[:10] + JOINT + tr("Changes to memory")
    session = first.session and tr("session {id}", id=first.session)
    return JOINT.join(filter(None, (first.at[:10], agent_title(first.agent), first.project, session)))


def _step(events: list[Happening]) -> Step:
    first, memories = events[0], [one.memory for one in events if one.memory]
    total = len(memories) + sum({one.at: one.more or 0 for one in events}.values())
    labels: list[str | None] = [event_title(first.event)]
    if total:  # A purge takes its memory out of every step.
        labels.append(plural(total, "{n} memory", "{n} memories"))
    if first.event == "given":
        labels[0] = tr(_MOMENTS.get(first.moment or "", ""))
        labels.append(plural(first.bytes or 0, "{n} byte", "{n} bytes"))
    elif not first.agent:
        labels.append(first.project and tr("in {project}", project=first.project))
        who = tr("user") if first.by == "user" else first.by
        labels += who and tr("by {who}", who=who), tr(_WAYS.get(first.via or "", ""))
    edited = {one.memory.id for one in events if one.memory and one.edited_since}
    return Step(first, JOINT.join(filter(None, labels)), memories, edited)
