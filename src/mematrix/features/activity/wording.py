"""Activity in sections and sentences, for the command and for the dashboard."""

from dataclasses import dataclass, replace

from mematrix.agents.registry import AGENTS
from mematrix.features.activity.run import Activity, Happening
from mematrix.language.text import count
from mematrix.model.memory import Memory

MOMENTS = {
    "start": "at the start",
    "subagent": "for a subagent",
    "prompt": "with a prompt",
    "file": "for a file",
    "failure": "after a failed command",
    "command": "before a command",
}
_SENTENCES = {
    "given": "Given {memories} {moment} ({size})",
    "held": "Held a command once, for {memories}",
    "blocked": "Blocked a command, for {memories}",
    "switched": "{memories} came or went with a git checkout, such as a switch of branch",
}
_WAYS = {None: "", "git": ", through git", "file": ", found in the files"}


@dataclass(frozen=True, slots=True)
class Step:
    first: Happening
    sentence: str
    memories: list[Memory]


def agent_title(name: str) -> str:
    return AGENTS[name].title if name in AGENTS else name


def sections(activity: Activity) -> list[tuple[str, list[Step]]]:
    """Each session, and each day's changes, under its title. The latest comes first, and reads from its beginning."""
    grouped: dict[tuple[str | None, str], dict[Happening, list[Happening]]] = {}
    for one in activity.events:
        steps = grouped.setdefault((one.agent, one.session or one.at[:10]), {})
        # What one person changed within a minute is one step.
        step = replace(one, memory=None, more=None, at=one.at if one.agent else one.at[:16])
        steps.setdefault(step, []).append(one)
    found = [[_step(events[::-1]) for events in reversed(steps.values())] for steps in grouped.values()]
    return [(_title(steps[0].first), steps) for steps in found]


def _title(first: Happening) -> str:
    parts = [first.at[:10], "Changes to memory"]
    if first.agent:
        session = first.session and f"session {first.session}"
        parts = [first.at[:10], *filter(None, (agent_title(first.agent), first.project, session))]
    return " · ".join(parts)


def _step(events: list[Happening]) -> Step:
    first, memories = events[0], [one.memory for one in events if one.memory]
    unlisted = sum({one.at: one.more or 0 for one in events}.values())
    number = count(len(memories) + unlisted, "memory", "memories")
    if first.event in _SENTENCES:
        moment, size = MOMENTS.get(first.moment or ""), count(first.bytes or 0, "byte")
        return Step(first, _SENTENCES[first.event].format(memories=number, moment=moment, size=size), memories)
    where = f" in {first.project}" if first.project else ""
    who = f" by {first.by}" if first.by else ""
    return Step(first, f"{number} {first.event}{where}{who}{_WAYS[first.via]}", memories)
