"""The shell commands that were run in this project's past sessions."""

import os
import time
from collections.abc import Iterator

from mematrix.features.caller import Caller
from mematrix.features.sessions.scope import Scope
from mematrix.features.sessions.transcripts.sources import Sources
from mematrix.features.sessions.transcripts.speech import masked

_SECONDS = 1.0


def past_commands(caller: Caller) -> Iterator[str]:
    """Newest first, with secrets masked. Once the time is up, no older session is opened."""
    sources = Sources(os.environ)
    transcripts = sources.described(Scope(caller, all_projects=False).admits)
    deadline = time.monotonic() + _SECONDS
    for transcript in sorted(transcripts, key=lambda one: -one.ended):
        commands = [event.text for event in sources.events(transcript, with_tools=True) if event.role == "command"]
        yield from map(masked, reversed(commands))
        if time.monotonic() > deadline:
            return
