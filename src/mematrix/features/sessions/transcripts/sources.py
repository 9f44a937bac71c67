"""Every agent's transcripts on this machine. One that can't be read is noted and passed over."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from mematrix.agents.registry import AGENTS, Agent
from mematrix.features.sessions.transcripts.formats.claude_code import ClaudeCode
from mematrix.features.sessions.transcripts.formats.codex import Codex
from mematrix.features.sessions.transcripts.formats.copilot import Copilot
from mematrix.features.sessions.transcripts.formats.cursor import Cursor
from mematrix.features.sessions.transcripts.formats.gemini import Gemini
from mematrix.features.sessions.transcripts.formats.opencode import OpenCode
from mematrix.features.sessions.transcripts.model import SPEECH, Reader, SessionEvent, Transcript, UnreadableError
from mematrix.features.sessions.transcripts.speech import without_template
from mematrix.i18n import os_reason, tr
from mematrix.language.prompts import persons_words

# By the agent's name.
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
        self._templates: dict[str, list[str]] = {}
        for agent in AGENTS.values():
            if agent.transcripts:
                self._find(agent, _READERS[agent.name](), environ)

    def _find(self, agent: Agent, reader: Reader, environ: Mapping[str, str]) -> None:
        for path in reader.paths(agent, environ):
            with self._noting(path):
                self.transcripts += reader.find(agent.name, path)
        templates = self._templates[agent.name] = []
        if reader.templates:
            with suppress(OSError):
                for file in agent.folder(environ).glob(reader.templates):
                    templates.append(file.read_text("utf-8-sig", "replace"))

    @contextmanager
    def _noting(self, path: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            pass  # the agent has just deleted it
        except OSError as error:
            self.unreadable[path] = tr("it could not be read ({reason}).", reason=os_reason(error))
        except UnreadableError as error:
            self.unreadable[path] = str(error)

    def described(self, admits: Callable[[Transcript], bool]) -> list[Transcript]:
        """The sessions that are admitted, from the two ends of their files alone."""
        return [one for one in self.transcripts if self.describe(one, admits) and one.id]

    def describe(self, transcript: Transcript, admits: Callable[[Transcript], bool]) -> bool:
        """Fill in its id, folder and times. False if it can't be read, or is not admitted."""
        with self._noting(transcript.path):
            transcript.reader.read_start(transcript)
            if admits(transcript):
                transcript.reader.read_end(transcript)
                transcript.started = transcript.started or transcript.ended
                return True
        return False

    def events(
        self, transcript: Transcript, *, start: int = 0, said: str = "", with_tools: bool = False
    ) -> Iterator[SessionEvent]:
        """Its events, dated and without injected text. They may still hold secrets. `said` precedes `start`."""
        transcript.position = start
        at, last = transcript.started, ("", "")
        with self._noting(transcript.path):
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
                    # A custom command is recognised only while its file is unchanged, and in the agent's own folder.
                    event.text = without_template(persons_words(event.text), self._templates[transcript.agent])
                at = event.at = event.at or at
                # Some formats write the same turn in two sorts of row.
                if event.text and (event.role, event.text) != last:
                    last = (event.role, event.text)
                    if event.role in SPEECH:
                        event.follows, said = said, event.text
                    yield event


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
