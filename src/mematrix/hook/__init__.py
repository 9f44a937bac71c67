"""`mematrix hook AGENT`: answers an agent's events with memories. It changes no memory, and always exits 0 for them.

It runs before every command and after every tool call, and then usually has nothing to say. So everything but
`answer` imports almost nothing.
"""

import os
import sys

from mematrix.features.briefing import places
from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.features.briefing.watch import Watch
from mematrix.hook.event import Event, read_event


def run(args: list[str]) -> int:
    words = list(args)
    home, event_name = _take_option(words, "--home"), _take_option(words, "--event")
    name = next((word for word in words if not word.startswith("-")), "")
    unknown = [word for word in words if word != name]  # as a newer plugin may pass
    try:
        event = read_event(event_name or "")
        if name == "claude-code" and "cursor_version" in event.fields:
            return 0  # Cursor runs Claude Code's hooks besides its own.
        log = DeliveredLog(name, event.context)
        watches = _watches(name, event, home, log)
        if _needs_no_answer(event, log, watches):
            return 0
        from mematrix.hook import answer

        if unknown or not answer.knows(name):
            answer.warn_of_usage(name, unknown)
            # Exit code 2 would make the agent drop the user's prompt, so only a person who types it gets that.
            if not answer.knows(name):
                return 0 if event.has_input else 2
        sys.stdout.buffer.write(answer.answer(name, event, home, log, watches))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
    except Exception as error:
        from mematrix.language.text import escape_invisible

        print(f"mematrix: The agent goes on without its memory. {escape_invisible(str(error))}", file=sys.stderr)
    return 0


def _take_option(words: list[str], option: str) -> str | None:
    for at, word in enumerate(words):
        if word.startswith(f"{option}="):
            return words.pop(at).partition("=")[2]
        if word == option and words[at + 1 :]:
            del words[at]
            return words.pop(at)
    return None


def _watches(name: str, event: Event, home: str | None, log: DeliveredLog) -> list[Watch]:
    """One for each project that the event concerns, the session's own first."""
    own = cwd = os.path.realpath(event.folder or ".")
    cause = event.text("source")
    if log.folders and (event.moment != "start" or cause in ("compact", "resume")):
        own = log.folders[-1]
    elif name in ("claude-code", "auto") and (started_in := os.environ.get("CLAUDE_PROJECT_DIR")):
        own = next((place for place in places.upward(cwd) if place == os.path.realpath(started_in)), cwd)
    # A compaction may come while the shell is in another project for a moment.
    folders = places.session_folders(own, cwd, may_leave=cause != "compact")
    entered = event.lines_elsewhere(folders)
    if event.moment == "command":
        lines = dict.fromkeys(folders, event.command()) | entered
        return [Watch(home, folder, [], line) for folder, line in lines.items()]
    files = event.files()
    folders += entered
    return [Watch(home, folder, files) for folder in (*folders, *places.other_holders(folders, files))]


def _needs_no_answer(event: Event, log: DeliveredLog, watches: list[Watch]) -> bool:
    if any(watch.is_stale for watch in watches):
        return False
    if event.moment == "command":
        return not any(watch.stopping(log.stopped) for watch in watches)
    if event.moment == "prompt":
        # Qwen Code sends an empty prompt after every tool call.
        return log.briefing is not None and not event.prompt()
    if event.moment in ("file", "failure"):
        is_all_given = all(log.keys.issuperset(watch.candidates) for watch in watches)
        return is_all_given and not log.lost_briefing and not event.failure()
    return not event.moment
