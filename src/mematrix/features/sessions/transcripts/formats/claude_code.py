"""Claude Code: a file for each session, in which every message row names its folder and branch."""

import os
import re
from collections.abc import Iterator

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines, dated, rows_in, text_of
from mematrix.features.sessions.transcripts.formats.tools import answer, tool_uses
from mematrix.features.sessions.transcripts.model import Row, SessionEvent, Transcript
from mematrix.language.prompts import persons_words

_NOT_SAID = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
# How the result of a tool call opens if the person turned it down, and what comes before any words of theirs.
_REFUSED = ("The user doesn't want to", "Permission for this tool use was denied")
_FEEDBACK = r"(?s)the user said:\s(.*?)(?:\n\nNote: The user's next message|\Z)"
_IDS = re.compile(rb'"uuid": ?"([\w-]+)"')
_PARENT = re.compile(rb'"(?:parentUuid|logicalParentUuid)": ?"([\w-]+)"')
_LAST_ROW_BYTES = 1 << 16


class ClaudeCode(JsonLines):
    # A tool's result is passed over only if enough of it is in sight to tell that it is no refusal or answer.
    noise = (
        rb'"type": ?"(?:tool_result"(?=.{110})(?!.{0,96}"(?:The user |User has|Your question|Permission for))'
        rb'|progress"|api-request|file-history|call-started"|hook_)'
    )

    def knows(self, row: Row) -> bool:
        is_bookkeeping = row["type"] in ("summary", "file-history-snapshot")
        return is_bookkeeping or ("sessionId" in row and row["type"] not in ("user", "assistant"))

    def describe(self, row: Row, transcript: Transcript) -> bool:
        if not isinstance(row["cwd"], str) or not row.keys() & {"message", "attachment", "subtype"}:
            return False
        transcript.folder = row["cwd"]
        if not row.get("isSidechain"):
            transcript.id = os.path.basename(transcript.path).removesuffix(".jsonl")
            transcript.branch = str(row.get("gitBranch") or "")
        return True

    def describe_end(self, row: Row, transcript: Transcript) -> None:
        transcript.branch = str(row.get("gitBranch") or transcript.branch)

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        talk = _Conversation()
        if transcript.position:
            # Rows that follow on from the last one read undo nothing. Any other prompt has the whole file read again.
            with open(transcript.path, "rb") as file:
                start = file.seek(max(transcript.position - _LAST_ROW_BYTES, 0))
                talk.prompts = dict.fromkeys(_IDS.findall(file.read(transcript.position - start))[-1:], "last")
        return dated(rows_in(map(talk.trace, self.lines(transcript)), self.noise), talk.events_in)


class _Conversation:
    """Rows form a tree, and a rewind starts a new branch. A turn is named by the prompt before it on its branch.

    So a second turn of the same name has taken the place of the first.
    """

    def __init__(self) -> None:
        self.prompts: dict[bytes | None, str] = {None: "start"}  # for a row's id, the latest prompt on its branch
        self._before = ""  # that prompt for the current row, or nothing if its parent is unknown
        self._latest = "last"
        self._turns: set[str] = set()
        self._queue: list[str] = []
        self._heard: set[str] = set()  # typed during this turn

    def trace(self, line: bytes) -> bytes:
        """Note a row's branch without parsing it."""
        if found := _IDS.search(line):
            parent = _PARENT.search(line)
            self._before = self.prompts[found[1]] = self.prompts.get(parent and parent[1], "")
        return line

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        if any(map(row.get, _NOT_SAID)):
            return
        match row:
            case {"type": "assistant", "message": message}:
                if message.get("model") != "<synthetic>":  # the client's own notices
                    yield SessionEvent("agent", text_of(message["content"]))
                yield from tool_uses(message["content"])
            case {"type": "user", "toolUseResult": {"answers": answers}}:
                yield from (answer(*pair) for pair in answers.items())
            case {"type": "user", "message": {"content": content}}:
                if isinstance(content, str) or all(part["type"] != "tool_result" for part in content):
                    yield from self._prompt(row, _without_notices(content))
                else:
                    yield from (event for part in content if part.get("is_error") for event in _refusal(part))
            # What the person types while the agent is at work may be in an attachment, in the queue's rows, or both.
            case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:
                if not queued.get("isMeta"):
                    yield from self._interjection(text_of(queued["prompt"]))
            case {"operation": "enqueue"}:
                self._queue.append(text_of(row.get("content", "")))
            case {"operation": "popAll"}:  # taken back, to be edited
                self._queue.clear()
            case {"operation": "dequeue" | "remove" as operation}:  # one that is dequeued gets a row of its own
                text = text_of(row.get("content") or self._queue[0])
                self._queue = [one for one in self._queue if one != text]
                is_typed = not text.startswith(("<", "{", "/"))
                if operation == "remove" and is_typed and row.get("reason") != "pulled_back":
                    yield from self._interjection(text)

    def _prompt(self, row: Row, text: str) -> Iterator[SessionEvent]:
        if row.keys() >= {"uuid", "parentUuid"}:
            # A notice may hang from an old row, so only what the person sent can be a rewind.
            if persons_words(text):
                if not self._before or self._before in self._turns:
                    yield SessionEvent("undo", self._before)
                if self._before:
                    self._turns.add(self._before)
                    yield SessionEvent("turn", self._before)
                self._latest = row["uuid"]
                self._heard.clear()
            self.prompts[row["uuid"].encode()] = self._latest
        yield from _typed(text)

    def _interjection(self, text: str) -> Iterator[SessionEvent]:
        if (text := text.strip()) not in self._heard:
            self._heard.add(text)
            yield from _typed(text)


def _without_notices(content: str | list[Row]) -> str:
    """One message may have a notice in one part, and the person's words in the next."""
    if not isinstance(content, str):
        content = [part for part in content if persons_words(text_of([part]))]
    return text_of(content).strip()


def _refusal(result: Row) -> Iterator[SessionEvent]:
    if (text := text_of(result["content"])).startswith(_REFUSED):
        yield SessionEvent("refusal", result["tool_use_id"])
        yield SessionEvent("person", "".join(re.findall(_FEEDBACK, text)[:1]))


def _typed(text: str) -> Iterator[SessionEvent]:
    if text.startswith("<command-"):
        yield SessionEvent("person", "".join(re.findall(r"(?s)<command-args>(.*)</command-args>", text)))
    elif text.startswith("<bash-input>"):
        yield SessionEvent("command", text.removeprefix("<bash-input>").partition("</bash-input>")[0])
    else:
        yield SessionEvent("person", text)
