"""The event on standard input, in any agent's spelling."""

import os
import re

from mematrix.features.briefing import places
from mematrix.hook import tools

_INPUT_BYTES = 64 * 1024 * 1024
_INPUT_SECONDS = 1.0

# Agents' names for events, in lower case, and ours. A test checks that the registry's are among them.
MOMENTS = {
    "sessionstart": "start",
    "userpromptsubmit": "prompt",
    "userpromptsubmitted": "prompt",
    "beforeagent": "prompt",
    "beforesubmitprompt": "prompt",
    "pretooluse": "command",
    "beforetool": "command",
    "beforeshellexecution": "command",
    "posttoolusefailure": "failure",
    "posttooluse": "file",
    "aftertool": "file",
    "subagentstart": "subagent",
    "precompact": "compact",
    "precompress": "compact",
    "postcompact": "compact",
}
# Copilot doesn't name its events. With no `--event`, the first of these fields that one has tells which it is.
_MOMENTS_BY_FIELD = {
    "stopReason": "",
    "reason": "",
    "toolName": "file",
    "prompt": "prompt",
    "trigger": "compact",
    "agentId": "subagent",
}
_RESULT_FIELDS = ("error", "error_message", "tool_response", "tool_output", "toolResult", "tool_result")
_FORKED_FROM = rb'"(?:forked_from_id|forkedFrom": ?\{"sessionId)": ?"([\w-]+)"'


class Event:
    """`moment` is one of those in MOMENTS, or empty for an event that is none of our business."""

    def __init__(self, fields: dict[str, object], named: str = "", *, has_input: bool = True) -> None:
        """`named` is the event's name on the command line. It decides the moment, and the event's own is echoed."""
        self.fields, self.has_input = fields, has_input
        self.name = self.text("hook_event_name", "hookEventName") or named
        self.moment = MOMENTS.get((named or self.name).lower(), "")
        self._arguments = tools.decoded(fields.get("tool_input", fields.get("toolArgs", fields)))
        if not self.name:
            self.moment = next((moment for field, moment in _MOMENTS_BY_FIELD.items() if field in fields), "start")
        if self.name == "PreCompress" and self.text("trigger") != "manual":
            self.moment = ""  # Gemini sends it before every request.
        session = self.text("session_id", "sessionId", "conversation_id")
        # A subagent has a context of its own, and has seen nothing that its parent was given.
        # Copilot gives the subagent's id as the session's in its later events.
        self.context = self.text("agentId") or (session and f"{session} {self.text('agent_id')}".rstrip())
        self.folder = self._folder()

    def text(self, *names: str) -> str:
        """The first of these fields that holds text."""
        return next((value for name in names if isinstance(value := self.fields.get(name), str) and value), "")

    def prompt(self) -> str:
        prompt = self.fields.get("prompt")
        if isinstance(prompt, list):  # Kimi Code's parts
            return "\n".join(str(part.get("text", "")) for part in prompt if isinstance(part, dict))
        return self.text("prompt")

    def files(self) -> list[str]:
        """The files that a tool has read or edited, as absolute paths."""
        if self.moment != "file" and not self.failure():
            return []
        return tools.files_of(self._arguments, self.folder or os.getcwd())

    def lines_elsewhere(self, folders: list[str]) -> dict[str, str]:
        """For each project besides those of `folders`, what runs in it of a line that is about to run or has failed."""
        if self.moment != "command" and not self.failure():
            return {}
        call = self.command(), self._arguments, self.folder or os.getcwd()
        if not places.other_tops(folders, tools.possible_folders(*call)):
            return {}
        return places.lines_elsewhere(folders, list(tools.commands_by_folder(*call)))

    def command(self) -> str:
        """The line that a shell tool is given. Cursor's event for a command has it at the top, and names no tool."""
        return tools.command_of(self.text("tool_name", "toolName"), self._arguments)

    def failure(self) -> str:
        """What a shell command printed, if it failed or may have. One that was stopped has not failed."""
        was_stopped = self.fields.get("is_interrupt") is True or self.text("failure_type") == "permission_denied"
        if self.moment not in ("file", "failure") or was_stopped or not (command := self.command()):
            return ""
        result = next((self.fields[name] for name in _RESULT_FIELDS if self.fields.get(name)), "")
        return tools.failure_in(result, command, has_failed=self.moment == "failure")

    def forked_from(self) -> str:
        """The session that this one starts as a copy of, if the beginning of its transcript says."""
        if self.text("source") != "fork" or not os.path.isfile(path := self.text("transcript_path")):
            return ""
        try:
            with open(path, "rb") as file:
                found = re.search(_FORKED_FROM, file.read(1 << 16))
        except OSError:
            return ""
        return found[1].decode() if found else ""

    def _folder(self) -> str | None:
        """The folder that the event names. Ours may be the plugin's, so it serves only when the event names none."""
        roots = self.fields.get("workspace_roots")
        folder = self.fields.get("cwd") or None
        if not folder and isinstance(roots, list) and roots:
            folder = roots[0]
        if folder is None and roots is None:
            return None
        if isinstance(folder, str) and os.name == "nt" and folder[:1] + folder[2:3] == "/:":
            folder = folder[1:]  # Cursor spells C:\work as /c:/work.
        if isinstance(folder, str) and os.path.isdir(folder):
            return folder
        return os.path.abspath(os.sep)  # This is in no project, so the agent gets only the user's own memory.


def read_event(named: str = "") -> Event:
    """With no JSON object on standard input, it is a session's start. An input that stays open is not waited for."""
    data, tried = bytearray(), 0
    try:
        while not os.isatty(0) and len(data) < _INPUT_BYTES and _is_ready() and (more := os.read(0, 1 << 20)):
            data += more
            # Trying again only when the input has doubled keeps the time linear.
            if more.rstrip().endswith(b"}") and len(data) >= 2 * tried:
                tried = len(data)
                if (fields := _parsed(data)) is not None:
                    return Event(fields, named)
    except OSError:
        pass
    if (fields := _parsed(data)) is not None:
        return Event(fields, named)
    # An event that was cut short may have been any, and a briefing would be the wrong answer to most.
    if b'"hook_event_name"' in data or b'"sessionId"' in data:
        return Event({}, "unreadable")
    return Event({}, named, has_input=bool(data))


def _parsed(data: bytearray) -> dict[str, object] | None:
    fields = tools.decoded(data.decode(errors="replace").lstrip("\ufeff"))
    return fields if isinstance(fields, dict) else None


def _is_ready() -> bool:
    if os.name == "nt":
        return True  # There, `select` takes only sockets.
    import select

    return bool(select.select([0], [], [], _INPUT_SECONDS)[0])
