"""When each agent's hooks last ran, and whether it has had sessions without them since."""

import os
from contextlib import suppress
from datetime import datetime

from mematrix.agents.registry import AGENTS, Agent
from mematrix.errors import Problem
from mematrix.features.caller import Caller
from mematrix.features.install.run import wiring
from mematrix.features.sessions.transcripts.sources import Sources
from mematrix.language.text import count

_MARGIN = 60  # seconds. A transcript may begin a little after its session's first hook.


def last_runs(caller: Caller) -> dict[str, str | None]:
    """For each agent that is connected, or whose hooks have ever run."""
    runs: dict[str, str | None] = {one.agent: None for one in wiring(caller) if one.state != "not wired"}
    for name in AGENTS:
        if ran := caller.journal.last_run(name):
            runs[name] = datetime.fromtimestamp(ran, caller.now().tzinfo).isoformat(timespec="seconds")
    return runs


def silence(caller: Caller, agent: Agent, path: str) -> Problem | None:
    """Of an agent whose wiring at `path` looks fine. If its hooks never ran, sessions count from when they were set."""
    since = caller.journal.last_run(agent.name)
    for place in (agent.hook_place(agent.folder(os.environ))[0], path):
        with suppress(OSError):
            since = since or os.path.getmtime(place)
    if not (since and agent.transcript_format):
        return None
    sources = Sources(os.environ)
    own = [one for one in sources.transcripts if one.agent == agent.name and _written(one.path) > since]
    missed = sum(sources.describe(one, lambda read: bool(read.id) and read.started > since + _MARGIN) for one in own)
    if not missed:
        return None
    day = datetime.fromtimestamp(since, caller.now().tzinfo).date()
    cause = f"{agent.title} has had {count(missed, 'session')} since {day} in which Mematrix's hooks did not run."
    remedy = f"Check that hooks are on in its settings, run `mematrix install {agent.name}`, and start it again."
    return Problem("hooks-silent", cause, remedy, path)


def _written(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0
