"""Turning an agent's event into a question for the briefing feature, and its answer into that agent's own shape."""

import os
import sys
from functools import partial

from mematrix.agents.registry import AGENTS, Agent, agent_of_hook
from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.features.briefing.moments import Occasion, tell
from mematrix.features.briefing.watch import Watch
from mematrix.hook.event import Event
from mematrix.language.text import escape_invisible


def knows(name: str) -> bool:
    return name in AGENTS or name == "auto"


def warn_of_usage(name: str, unknown: list[str]) -> None:
    problem = "error: The hook needs the name of an agent."
    if knows(name):
        problem = f"mematrix: The hook ignores {' '.join(unknown)}."
    usage = f"Run `mematrix hook AGENT [--event NAME] [--home DIR]`, where AGENT is one of: {', '.join(AGENTS)}, auto."
    print(f"{escape_invisible(problem)}\n{usage}", file=sys.stderr)


def answer(name: str, event: Event, home: str | None, log: DeliveredLog, watches: list[Watch] | None = None) -> bytes:
    agent = AGENTS.get(name) or agent_of_hook({*event.fields, *os.environ})
    shaped = partial(_shaped, agent, event)
    if (parent := event.forked_from()) and (inherited := DeliveredLog(name, parent).briefing) is not None:
        log.note("briefing", *inherited)
    occasion = Occasion(
        moment=event.moment,
        agent=agent,
        session=event.context.partition(" ")[0],
        home=home,
        log=log,
        watches=watches or [Watch(home, event.folder or ".", [])],
        size_as_sent=lambda text: len(shaped(text)),
        is_event_named=bool(event.name),
        start_cause=event.text("source"),
        prompt=event.prompt(),
        prompt_id=event.text("prompt_id", "turn_id", "generation_id") or str(event.fields.get("timestamp", "")),
        command=event.command(),
        failure=event.failure(),
        lacks_briefing=event.fields.get("has_briefing") is False,
        subagent_type=event.text("agent_type", "agentType"),
        is_subagent_named=bool(event.text("agent_id", "agentId")),
    )
    text = tell(occasion, warn=lambda sentence: print(f"mematrix: {escape_invisible(sentence)}", file=sys.stderr))
    return shaped(text) if text else b""


def _shaped(agent: Agent, event: Event, text: str) -> bytes:
    name = event.name or agent.hook_events.get(event.moment, "").partition(":")[0]
    shape = agent.denial if event.moment == "command" else agent.shape
    return f"{shape(name, text)}\n".encode(errors="replace")
