"""A past session and what happened in it, whichever agent wrote it down."""

import glob
import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from mematrix.agents.registry import Agent
from mematrix.features.sessions.transcripts.speech import masked

Row = Mapping[str, Any]
Role = Literal[
    "person", "agent", "plan", "steps", "task", "task-status", "edit", "read", "command", "refusal", "turn", "undo"
]
SPEECH = ("person", "agent")
# What reading a row of an unexpected shape raises. Such a row is passed over.
ODD_ROW = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
# A longer row is passed over too, so that no tool result can exhaust the memory.
ROW_BYTES = 16 << 20


class UnreadableError(Exception):
    """A transcript is busy, damaged or in an unknown format. The sentence says which, and follows the file's path."""


class SessionEvent:
    """Something said or done. `at` is in seconds since 1970. A later event with the same `key` replaces it.

    `call` names the tool call that it comes from. The text of a "refusal" is the call that the person turned down.
    A "turn" only names a place, and an "undo" takes back everything from the place that it names.
    """

    # Neither this nor Transcript is a dataclass, because defining one slows the start of every run.
    __slots__ = ("_masked", "at", "call", "follows", "key", "role", "text")

    def __init__(self, role: Role, text: str, key: str = "", at: float = 0) -> None:
        self.role, self.text, self.key, self.at, self.call = role, text, key, at, ""
        self.follows = self._masked = ""  # `follows` is what was said just before

    def masked(self) -> str:
        self._masked = self._masked or masked(self.text, self.follows)
        return self._masked


class Transcript:
    """One session. A reader's `find` makes it without reading much, and its other methods fill in the rest."""

    __slots__ = (
        "agent", "branch", "ended", "folder", "id", "key", "path", "position", "reader", "size", "stamp", "started",
    )  # fmt: skip

    def __init__(self, reader: "Reader", agent: str, path: str, key: str, stamp: int, size: int) -> None:
        self.reader, self.agent, self.path, self.size = reader, agent, path, size
        self.key = key  # names it on this machine
        self.stamp = stamp  # changes whenever it does
        self.id = ""  # stays empty for a subagent's session, in which no person speaks
        self.folder = self.branch = ""
        self.started = self.ended = 0.0
        self.position = 0  # where `events` starts, and afterwards where it stopped


class Reader:
    """Reads one format. Every method but `checksum` may raise OSError or UnreadableError."""

    templates = ""  # a glob, in the agent's folder, of the custom commands that it records as if they had been typed

    def paths(self, agent: Agent, environ: Mapping[str, str]) -> list[str]:
        folder = glob.escape(str(agent.data_folder(environ)))
        return [path for pattern in agent.transcripts for path in glob.glob(os.path.join(folder, *pattern.split("/")))]

    def find(self, agent: str, path: str) -> list[Transcript]:
        """The sessions in a file."""
        raise NotImplementedError

    def read_start(self, transcript: Transcript) -> None:
        """Fill in its id, folder, branch and start, unless `find` did."""

    def read_end(self, transcript: Transcript) -> None:
        """Fill in when it ended, unless `find` did."""

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        """What happened from its `position` on, in order. Without tools, what was said may be all that comes."""
        raise NotImplementedError

    def checksum(self, transcript: Transcript, position: int) -> int | None:
        """Stays the same while the transcript only grows past `position`. None if it must always be read whole."""
        return None
