"""Copilot CLI: a log of events for each session, in a folder that is named by its id."""

import os
from collections.abc import Iterator

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines
from mematrix.features.sessions.transcripts.formats.tools import tool_events
from mematrix.features.sessions.transcripts.model import Row, SessionEvent, Transcript


class Copilot(JsonLines):
    noise = rb'\A\{"type": ?"(?!user\.message"|assistant\.message"|tool\.execution_start")'

    def describe(self, row: Row, transcript: Transcript) -> bool:
        if row["type"] != "session.start":
            return False
        context = row["data"].get("context") or {}
        transcript.folder, transcript.branch = str(context.get("cwd") or ""), str(context.get("branch") or "")
        transcript.id = str(row["data"].get("sessionId") or os.path.basename(os.path.dirname(transcript.path)))
        return True

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        data = row["data"]
        is_subagent = row.get("agentId") or data.get("parentToolCallId")
        if row["type"] == "tool.execution_start":
            yield from tool_events(data["toolName"], data["arguments"])
        elif row["type"] == "assistant.message" and not is_subagent:
            yield SessionEvent("agent", data["content"])
        elif row["type"] == "user.message" and not is_subagent and not data.get("source"):
            yield SessionEvent("person", data["content"])
