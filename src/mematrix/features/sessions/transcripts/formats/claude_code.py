"""Claude Code: a file for each session, in which every message row names its folder and branch."""

import os
import re
from collections.abc import Iterator

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines, text_of
from mematrix.features.sessions.transcripts.formats.tools import tool_events
from mematrix.features.sessions.transcripts.model import Row, SessionEvent, Transcript

_NOT_SAID = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
# How the result of a tool call opens if the person turned it down, and what comes before any words of theirs.
_REFUSED = ("The user doesn't want to", "Permission for this tool use was denied")
_FEEDBACK = r"(?s)the user said:\s(.*?)(?:\n\nNote: The user's next message|\Z)"


class ClaudeCode(JsonLines):
    # A tool's result is passed over only if enough of it is in sight to tell that it is no refusal.
    noise = (
        rb'"type": ?"(?:tool_result"(?=.{110})(?!.{0,96}"(?:The user does|Permission for))|progress"|api-request'
        rb'|file-history|call-started"|hook_)'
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

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        if any(map(row.get, _NOT_SAID)):
            return
        if row["type"] == "assistant":
            content = row["message"]["content"]
            if row["message"].get("model") != "<synthetic>":  # the client's own notices
                yield SessionEvent("agent", text_of(content))
            for part in content if isinstance(content, list) else ():
                if part["type"] == "tool_use":
                    for event in tool_events(part["name"], part["input"]):
                        event.call = part.get("id", "")
                        yield event
        elif row["type"] == "user":
            content = row["message"]["content"]
            if isinstance(content, str) or all(part["type"] != "tool_result" for part in content):
                yield from _typed(text_of(content))
            else:
                yield from (event for part in content if part.get("is_error") for event in _refusal(part))
        elif row["type"] == "attachment":
            # What the person types while the agent is at work.
            queued = row["attachment"]
            if queued["type"] == "queued_command" and queued["commandMode"] == "prompt" and not queued.get("isMeta"):
                yield from _typed(text_of(queued["prompt"]))


def _refusal(result: Row) -> Iterator[SessionEvent]:
    if (text := text_of(result["content"])).startswith(_REFUSED):
        yield SessionEvent("refusal", result["tool_use_id"])
        yield SessionEvent("person", "".join(re.findall(_FEEDBACK, text)[:1]))


def _typed(text: str) -> Iterator[SessionEvent]:
    text = text.strip()
    if text.startswith("<command-"):
        yield SessionEvent("person", "".join(re.findall(r"(?s)<command-args>(.*)</command-args>", text)))
    elif text.startswith("<bash-input>"):
        yield SessionEvent("command", text.removeprefix("<bash-input>").partition("</bash-input>")[0])
    else:
        yield SessionEvent("person", text)
