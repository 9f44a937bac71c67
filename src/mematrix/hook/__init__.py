"""`mematrix hook AGENT`: answers an agent's events with memories. It changes no memory, and never stops the agent.

It runs after every tool call, and then usually has nothing to say. So everything but `answer` imports almost nothing.
"""

import os
import sys

from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.features.briefing.watch import Watch
from mematrix.hook.event import Event, read_event


def run(args: list[str]) -> int:
    name, home, unknown = _arguments(args)
    try:
        event = read_event()
        log = DeliveredLog(name, event.context)
        watch = Watch(home, event.folder, event.files())
        if not log.lost_briefing and _needs_no_answer(event, log, watch):
            return 0
        from mematrix.hook import answer

        if unknown or not answer.knows(name):
            answer.warn_of_usage(name, unknown)
            # Exit code 2 would make the agent drop the user's prompt, so only a person who types it gets that.
            if not answer.knows(name):
                return 0 if event.has_input else 2
        sys.stdout.buffer.write(answer.answer(name, event, home, log, watch))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
    except Exception as error:
        from mematrix.language.text import escape_invisible

        print(f"mematrix: The agent goes on without its memory. {escape_invisible(str(error))}", file=sys.stderr)
    return 0


def _arguments(args: list[str]) -> tuple[str, str | None, list[str]]:
    """The agent's name, the store, and the words that we don't know, as a newer plugin may pass."""
    words = [word for word in args if not word.startswith("--home=")]
    home = next((word.removeprefix("--home=") for word in args if word.startswith("--home=")), None)
    if "--home" in words[:-1]:
        at = words.index("--home")
        _, home = words.pop(at), words.pop(at)
    name = next((word for word in words if not word.startswith("-")), "")
    return name, home, [word for word in words if word != name]


def _needs_no_answer(event: Event, log: DeliveredLog, watch: Watch) -> bool:
    if event.moment == "prompt":
        # Qwen Code sends an empty prompt after every tool call.
        return log.briefing is not None and not event.prompt()
    return event.moment == "file" and watch.candidates is not None and log.keys.issuperset(watch.candidates)
