"""Codex: a "rollout" file for each session, which begins with a row that describes it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines, dated, opened, parsed, rows_in, text_of
from mematrix.features.sessions.transcripts.formats.tools import answer, tool_events
from mematrix.features.sessions.transcripts.model import ODD_ROW, ROW_BYTES, Row, SessionEvent, Transcript


class Codex(JsonLines):
    noise = (
        rb'"type": ?"(?:\w+_call_output"(?!.{0,160}"\{\\"answers)|reasoning"|token_|turn_context"|compacted"|task_'
        rb'|session_meta"|world_state"|AgentMessage"|Reasoning"|exec_command_)|"role": ?"(?:user|developer)"'
    )
    templates = "prompts/*.md"

    def __init__(self) -> None:
        self._paths: dict[str, str] = {}  # by the id that ends a file's name

    def find(self, agent: str, path: str) -> list[Transcript]:
        if found := super().find(agent, path):
            self._paths[_file_id(path)] = path
        return found

    def describe(self, row: Row, transcript: Transcript) -> bool:
        meta = row["payload"]
        if row["type"] != "session_meta" or not isinstance(meta["cwd"], str):
            return False
        transcript.folder = meta["cwd"]
        source = meta.get("source")
        if meta.get("thread_source") != "subagent" and not (isinstance(source, dict) and "subagent" in source):
            transcript.id = str(meta.get("id") or _file_id(transcript.path))
            transcript.branch = str((meta.get("git") or {}).get("branch") or "")
        return True

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        noise, thread = self.noise, _Thread()
        if not with_tools:
            noise += rb'|"type": ?"(?:CommandExecution|FileChange)"'
        if not transcript.position:
            yield from dated(rows_in(self._inherited([transcript.path]), noise), thread.events_in)
        yield from dated(rows_in(self.lines(transcript), noise), thread.events_in)

    def _inherited(self, chain: list[str]) -> Iterator[bytes]:
        """A fork holds only its own rows, and says where in which file the earlier ones end."""
        with opened(chain[-1]) as file:
            first = parsed(file.readline(ROW_BYTES))
        with suppress(*ODD_ROW, FileNotFoundError):
            base = first["payload"]["history_base"]
            if (path := self._paths[base["thread_id"]]) in chain:
                return
            yield from self._inherited([*chain, path])
            with opened(path) as file:
                while file.tell() < base["end_byte_offset"] and (line := file.readline(ROW_BYTES)):
                    yield line


class _Thread:
    def __init__(self) -> None:
        self._turns = 0
        self._calls: set[str] = set()  # whose events were given
        self._questions: dict[str, list[Row]] = {}  # by their call

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        payload = row["payload"]
        # Rows with the role "user" also carry context files and skills, so the person's words come from events.
        match row["type"], payload["type"]:
            case "event_msg", "item_completed":
                yield from self._completed(payload["item"])
            case "event_msg", "user_message":
                yield from self._typed(payload["message"])
            case "event_msg", "thread_rolled_back":
                self._turns = max(self._turns - payload["num_turns"], 0)
                yield SessionEvent("undo", str(self._turns))
            case "response_item", "message" if payload["role"] == "assistant":
                if not (row.get("metadata") or {}).get("compaction_output"):
                    yield SessionEvent("agent", text_of(payload["content"]))
            case "response_item", "function_call" if payload["name"] == "request_user_input":
                self._questions[payload["call_id"]] = json.loads(payload["arguments"])["questions"]
            case "response_item", "function_call_output":
                for asked in self._questions[payload["call_id"]]:
                    if reply := json.loads(payload["output"])["answers"].get(asked["id"]):
                        yield answer(asked["question"], reply["answers"])
            case "response_item", "function_call" | "custom_tool_call":
                for event in tool_events(payload["name"], payload.get("input") or json.loads(payload["arguments"])):
                    self._calls.add(payload.get("call_id", ""))
                    yield event

    def _completed(self, item: Row) -> Iterator[SessionEvent]:
        # Most models run their tools from a script, so only these items say what was done. Others have a call too.
        is_new = item.get("id") not in self._calls
        match item["type"]:
            case "UserMessage":
                yield from self._typed(text_of(item["content"]))
            case "Plan":
                yield SessionEvent("plan", item["text"])
            case "CommandExecution" if is_new:
                yield from tool_events("shell", item)
            case "FileChange" if is_new:
                yield from (SessionEvent("edit", path) for path in item["changes"])

    def _typed(self, text: str) -> Iterator[SessionEvent]:
        yield SessionEvent("turn", str(self._turns))
        self._turns += 1
        # Its editor extension puts the open files in front of the prompt.
        yield SessionEvent("person", re.split(r"(?m)^## My request for Codex:$", text)[-1])


def _file_id(path: str) -> str:
    return os.path.basename(path).partition(".jsonl")[0][-36:]
