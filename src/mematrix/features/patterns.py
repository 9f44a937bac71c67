"""Trying a memory's command patterns on past sessions, so that a bad one is caught when it is saved."""

from itertools import islice

from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.install.run import wiring
from mematrix.features.sessions.commands import past_commands
from mematrix.i18n import tr
from mematrix.language import commands
from mematrix.model.memory import Memory

_MOST_COMMANDS = 20


def would_stop(caller: Caller, memory: Memory) -> tuple[str, ...] | None:
    """This project's newest commands that its patterns match. None if it has none, or they could not be tried."""
    parts = {pattern: commands.plain_parts(pattern) for pattern in (*memory.block, *memory.before)}
    if not parts:
        return None
    _warn_if_idle(caller)

    def is_stopped(line: str) -> bool:
        skeleton = commands.skeleton(line)
        is_likely = any(all(part in skeleton for part in needed) for needed in parts.values())
        return is_likely and bool(commands.matching(parts, line))

    try:
        return tuple(islice(filter(is_stopped, dict.fromkeys(past_commands(caller))), _MOST_COMMANDS))
    except MematrixError as error:  # The memory has been saved by now, so this is only a warning.
        caller.warn(error.problem)
        return None


def _warn_if_idle(caller: Caller) -> None:
    """Whoever saves a pattern counts on it, so they are told what would keep it from stopping anything."""
    if not caller.settings.is_on("hook.commands"):
        remedy = tr("Delete `commands = false` from {path}.", path=caller.store.path("config.toml"))
        caller.notice("patterns-off", tr("No command is stopped, because that hook is switched off."), remedy)
    for problem in filter(None, wiring(caller).values()):
        if problem.code != "not-wired":
            caller.warn(problem)
