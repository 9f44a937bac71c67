"""Every agent's transcripts on this machine. One that can't be read is noted and passed over."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from mematrix.agents.registry import AGENTS, Agent
from mematrix.features.sessions.transcripts.formats.claude_code import ClaudeCode
from mematrix.features.sessions.transcripts.formats.codex import Codex
from mematrix.features.sessions.transcripts.formats.copilot import Copilot
from mematrix.features.sessions.transcripts.formats.cursor import Cursor
from mematrix.features.sessions.transcripts.formats.gemini import Gemini
from mematrix.features.sessions.transcripts.formats.opencode import OpenCode
from mematrix.features.sessions.transcripts.model import SPEECH, Reader, SessionEvent, Transcript, UnreadableError
from mematrix.features.sessions.transcripts.speech import without_template
from mematrix.language.prompts import persons_words

# By the `transcript_format` of an agent's description.
_READERS: dict[str, type[Reader]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "cursor": Cursor,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
}


class Sources:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self.unreadable: dict[str, str] = {}  # each file's cause
        self.transcripts: list[Transcript] = []
        self._readers: list[Reader] = []
        self._templates: dict[str, list[str]] = {}
        for agent in AGENTS.values():
            if agent.transcript_format:
                self._readers.append(reader := _READERS[agent.transcript_format]())
                self._find(agent, reader, environ)

    def _find(self, agent: Agent, reader: Reader, environ: Mapping[str, str]) -> None:
        for path in reader.paths(agent, environ):
            try:
                self.transcripts += reader.find(agent.name, path)
            except (OSError, UnreadableError) as error:
                self._note(path, error)
        templates = self._templates[agent.name] = []
        if reader.templates:
            with suppress(OSError):
                for file in agent.folder(environ).glob(reader.templates):
                    templates.append(file.read_text("utf-8-sig", "replace"))

    def close(self) -> None:
        for reader in self._readers:
            reader.close()

    def _note(self, path: str, error: OSError | UnreadableError) -> None:
        if not isinstance(error, FileNotFoundError):  # the agent has just deleted it
            cause = f"it could not be read ({error.strerror})" if isinstance(error, OSError) else str(error)
            self.unreadable[path] = cause

    def described(self, admits: Callable[[Transcript], bool]) -> list[Transcript]:
        """The sessions that are admitted, from the two ends of their files alone."""
        found = [one for one in self.transcripts if self.read_start(one) and one.id and admits(one)]
        for transcript in found:
            self.read_end(transcript)
        return found

    def read_start(self, transcript: Transcript) -> bool:
        """Fill in its id, folder and start. False if it can't be read."""
        try:
            transcript.reader.read_start(transcript)
        except (OSError, UnreadableError) as error:
            self._note(transcript.path, error)
            return False
        return True

    def read_end(self, transcript: Transcript) -> None:
        try:
            transcript.reader.read_end(transcript)
        except OSError as error:
            self._note(transcript.path, error)
        transcript.started = transcript.started or transcript.ended

    def checksum(self, transcript: Transcript, position: int) -> int | None:
        try:
            return transcript.reader.checksum(transcript, position)
        except OSError:
            return None

    def events(
        self, transcript: Transcript, *, start: int = 0, said: str = "", with_tools: bool = False
    ) -> Iterator[SessionEvent]:
        """Its events, dated and without injected text. They may still hold secrets. `said` precedes `start`."""
        transcript.position = start
        at, last = transcript.started, ("", "")
        try:
            for event in transcript.reader.events(transcript, with_tools=with_tools):
                if event.role in ("turn", "undo", "refusal"):
                    if event.role == "undo":
                        last = ("", "")
                    yield event
                    continue
                if not isinstance(event.text, str) or not (with_tools or event.role in (*SPEECH, "plan")):
                    continue
                event.text = event.text.strip()
                if event.role == "person":
                    event.text = without_template(persons_words(event.text), self._templates[transcript.agent])
                at = event.at = event.at or at
                # Some formats write the same turn in two sorts of row.
                if event.text and (event.role, event.text) != last:
                    last = (event.role, event.text)
                    if event.role in SPEECH:
                        event.follows, said = said, event.text
                    yield event
        except (OSError, UnreadableError) as error:
            self._note(transcript.path, error)


def settled(events: Iterable[SessionEvent]) -> list[SessionEvent]:
    """Without the events that later ones undo or replace, and with a mark on what the person turned down."""
    live: list[SessionEvent] = []
    for event in events:
        if event.role == "undo":
            places = (number for number, one in enumerate(live) if (one.role, one.text) == ("turn", event.text))
            del live[next(places, len(live)) :]
        else:
            live.append(event)
    latest = {event.key or number: event for number, event in enumerate(live) if event.role != "turn"}.values()
    refused = {event.text for event in latest if event.role == "refusal"}
    for event in latest:
        if event.call in refused:
            event.text = f"[refused by the person] {event.text}"
    return [event for event in latest if event.role != "refusal"]
