"""Codex: a "rollout" file for each session, which begins with a row that describes it."""

import json
import os
import re
from collections.abc import Iterator

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines, text_of
from mematrix.features.sessions.transcripts.formats.tools import tool_events
from mematrix.features.sessions.transcripts.model import Row, SessionEvent, Transcript


class Codex(JsonLines):
    noise = (
        rb'"type": ?"(?:\w+_call_output"|reasoning"|token_|turn_context"|compacted"|session_meta"|world_state"|task_'
        rb'|CommandExecution"|FileChange"|AgentMessage"|Reasoning"|exec_command_)|"role": ?"(?:user|developer)"'
    )

    def describe(self, row: Row, transcript: Transcript) -> bool:
        meta = row["payload"]
        if row["type"] != "session_meta" or not isinstance(meta["cwd"], str):
            return False
        transcript.folder = meta["cwd"]
        source = meta.get("source")
        if meta.get("thread_source") != "subagent" and not (isinstance(source, dict) and "subagent" in source):
            transcript.id = str(meta.get("id") or os.path.basename(transcript.path).removesuffix(".jsonl")[-36:])
            transcript.branch = str((meta.get("git") or {}).get("branch") or "")
        return True

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        payload = row["payload"]
        # Rows with the role "user" also carry context files and skills, so the person's words come from events.
        match row["type"], payload["type"]:
            case "event_msg", "item_completed" if payload["item"]["type"] == "UserMessage":
                yield _typed(text_of(payload["item"]["content"]))
            case "event_msg", "item_completed" if payload["item"]["type"] == "Plan":
                yield SessionEvent("plan", payload["item"]["text"])
            case "event_msg", "user_message":
                yield _typed(payload["message"])
            case "response_item", "message" if payload["role"] == "assistant":
                if not (row.get("metadata") or {}).get("compaction_output"):
                    yield SessionEvent("agent", text_of(payload["content"]))
            case "response_item", "function_call":
                yield from tool_events(payload["name"], json.loads(payload["arguments"]))
            case "response_item", "custom_tool_call":
                yield from tool_events(payload["name"], payload["input"])


def _typed(text: str) -> SessionEvent:
    """Its editor extension puts the open files in front of the prompt."""
    return SessionEvent("person", re.split(r"(?m)^## My request for Codex:$", text)[-1])
