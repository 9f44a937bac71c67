"""Gemini CLI: a file for each session, in a folder whose `.project_root` names the project.

Rows that edit the log (`$set`, `$patch`) are passed over: they can remove a prompt that the person did give.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from mematrix.agents.registry import Agent
from mematrix.features.sessions.transcripts.formats.jsonlines import UNKNOWN_FORMAT, JsonLines, dated, seconds, text_of
from mematrix.features.sessions.transcripts.formats.tools import answer, tool_events
from mematrix.features.sessions.transcripts.model import ODD_ROW, Reader, Row, SessionEvent, Transcript, UnreadableError
from mematrix.i18n import tr
from mematrix.model.limits import FILE_BYTES


class Gemini(JsonLines):
    noise = rb'"(?:\$set"|\$patch"|content": ?\[\{"functionResponse")'

    def paths(self, agent: Agent, environ: Mapping[str, str]) -> list[str]:
        sandboxed = {"GEMINI_CLI_HOME": os.path.expanduser("~/.cache")}  # where it writes from macOS's sandbox
        return list({*super().paths(agent, environ), *super().paths(agent, {**environ, **sandboxed})})

    def find(self, agent: str, path: str) -> list[Transcript]:
        found = super().find(agent, path)
        if found and path.endswith(".json"):
            found[0].reader = _Document()
        return found

    def describe(self, row: Row, transcript: Transcript) -> bool:
        if "sessionId" not in row:
            return False
        transcript.id = "" if row.get("kind") == "subagent" else str(row["sessionId"])
        marker = os.path.join(os.path.dirname(os.path.dirname(transcript.path)), ".project_root")
        with suppress(FileNotFoundError), open(marker, encoding="utf-8", errors="replace") as file:
            transcript.folder = file.readline(4096).strip()
        return True

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        if "$rewindTo" in row:
            yield SessionEvent("undo", row["$rewindTo"])
            return
        yield SessionEvent("turn", key := str(row.get("id", "")))
        if row["type"] == "user":
            # Where the two differ, `content` is an expanded command, or has the text of @files added.
            text = text_of(row.get("displayContent") or row["content"])
            yield SessionEvent("person", text.partition("--- Content from referenced files ---")[0], key)
        elif row["type"] == "gemini":
            yield SessionEvent("agent", text_of(row.get("content") or ""), key)
            for call in row.get("toolCalls") or ():
                yield from tool_events(call["name"], call["args"])
                if call["name"] == "ask_user":
                    with suppress(*ODD_ROW):  # it has no answer yet
                        replies = json.loads(call["result"][0]["functionResponse"]["response"]["output"])["answers"]
                        for number, reply in replies.items():
                            event = answer(call["args"]["questions"][int(number)]["question"], reply)
                            event.key = f"{call['id']} {number}"
                            yield event


class _Document(Reader):
    """Older versions wrote one JSON document, with the same rows under "messages"."""

    def read_start(self, transcript: Transcript) -> None:
        Gemini().describe(document := _document(transcript), transcript)
        transcript.started = seconds(document.get("startTime"))
        transcript.ended = seconds(document.get("lastUpdated")) or os.path.getmtime(transcript.path)

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        return dated(_document(transcript)["messages"], Gemini().events_in)


def _document(transcript: Transcript) -> Row:
    if transcript.size > FILE_BYTES:
        raise UnreadableError(tr("it is one JSON document, and too large to read."))
    with open(transcript.path, "rb") as file, suppress(*ODD_ROW):
        document: Row = json.load(file)
        if document["sessionId"] and isinstance(document["messages"], list):
            return document
    raise UnreadableError(tr(UNKNOWN_FORMAT))
