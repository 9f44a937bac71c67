"""What a memory's command patterns will do, said when it is saved so that a bad one is caught then."""

from collections.abc import Sequence
from itertools import islice

from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.memories.validate import Given
from mematrix.i18n import tr
from mematrix.language import commands
from mematrix.model.memory import Memory
from mematrix.model.record import Record

_MOST_COMMANDS = 20


def would_stop(caller: Caller, memory: Memory, given: Given) -> tuple[str, ...] | None:
    """This project's newest commands that its patterns match. None if none was given, or they could not be tried."""
    parts = {pattern: commands.plain_parts(pattern) for pattern in (*memory.block, *memory.before)}
    if not (parts and (given.before or given.block)):
        return None
    from mematrix.features.sessions.commands import past_commands  # slow to import, and seldom needed

    def is_stopped(line: str) -> bool:
        skeleton = commands.skeleton(line)
        is_likely = any(all(part in skeleton for part in needed) for needed in parts.values())
        return is_likely and bool(commands.matching(parts, line))

    try:
        return tuple(islice(filter(is_stopped, dict.fromkeys(past_commands(caller))), _MOST_COMMANDS))
    except MematrixError as error:  # The memory has been saved by now, so this is only a warning.
        caller.warn(error.problem)
        return None


def warn_of_guards(caller: Caller, new: Record, olds: Sequence[Record]) -> None:
    """New words may allow the command that the old ones stopped, and only their author can tell."""
    patterns = dict.fromkeys(pattern for old in olds for pattern in (*old.before, *old.block))
    remedy = tr("To change that, run `mematrix edit {id}` with --before or --block; '' clears one.", id=new.id)
    for pattern in patterns:
        if pattern in (*new.before, *new.block):
            cause = tr("{id} stops `{pattern}`, as the earlier wording did.", id=new.id, pattern=pattern)
            caller.notice("guard-kept", cause, remedy)
        else:
            cause = tr("{id} does not stop `{pattern}`. The earlier wording did.", id=new.id, pattern=pattern)
            caller.notice("guard-dropped", cause, remedy)
