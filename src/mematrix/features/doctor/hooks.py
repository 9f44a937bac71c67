"""When each agent's hooks last ran, and whether it has had sessions without them since."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from mematrix.agents.registry import AGENTS, Agent
from mematrix.errors import Problem
from mematrix.features.caller import Caller
from mematrix.features.sessions.transcripts.sources import Sources
from mematrix.i18n import plural, tr

_MARGIN = 60  # seconds. A transcript may begin a little after its session's first hook.


def last_runs(caller: Caller, wiring: dict[Agent, Problem | None]) -> dict[str, str | None]:
    """For each agent that is connected, or whose hooks have ever run."""
    connected = (agent.name for agent, problem in wiring.items() if not problem or problem.code != "not-wired")
    runs: dict[str, str | None] = dict.fromkeys(connected)
    for name in AGENTS:
        if ran := caller.journal.last_run(name):
            runs[name] = datetime.fromtimestamp(ran, caller.now().tzinfo).isoformat(timespec="seconds")
    return runs


def silence(caller: Caller, agent: Agent) -> Problem | None:
    """Of an agent whose wiring looks fine. If its hooks never ran, sessions count from when they were set."""
    path = str(agent.folder(os.environ))
    since = caller.journal.last_run(agent.name) or _written(agent.hook_path(Path(path))) or _written(path)
    if not (since and agent.transcripts):
        return None
    sources = Sources(os.environ)
    own = [one for one in sources.transcripts if one.agent == agent.name and _written(one.path) > since]
    missed = sum(sources.describe(one, lambda read: bool(read.id) and read.started > since + _MARGIN) for one in own)
    if not missed:
        return None
    day = datetime.fromtimestamp(since, caller.now().tzinfo).date()
    cause = plural(
        missed,
        "{agent} has had {n} session since {day} in which Mematrix's hooks did not run.",
        "{agent} has had {n} sessions since {day} in which Mematrix's hooks did not run.",
        agent=agent.title,
        day=day,
    )
    remedy = tr("Check that its hooks are on, run `mematrix install {name}`, and start it again.", name=agent.name)
    return Problem("hooks-silent", cause, remedy, path)


def _written(path: str | Path) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0
