"""The event on standard input, in any agent's spelling."""

import json
import os

_INPUT_BYTES = 64 * 1024 * 1024
_INPUT_SECONDS = 1.0

# Agents' names for events, in lower case, and ours. A test checks that the registry's are among them.
MOMENTS = {
    "sessionstart": "start",
    "userpromptsubmit": "prompt",
    "userpromptsubmitted": "prompt",
    "beforeagent": "prompt",
    "beforesubmitprompt": "prompt",
    "posttooluse": "file",
    "aftertool": "file",
    "subagentstart": "subagent",
    "precompact": "compact",
    "precompress": "compact",
    "postcompact": "compact",
}
# Copilot doesn't name its events. The first of these fields that one has tells which it is.
_MOMENTS_BY_FIELD = {"toolName": "file", "prompt": "prompt", "trigger": "compact", "agentId": "subagent"}


class Event:
    """`moment` is start, prompt, file, subagent or compact, or empty for an event that is none of our business."""

    def __init__(self, fields: dict[str, object], *, has_input: bool = True) -> None:
        self.fields, self.has_input = fields, has_input
        self.name = self.text("hook_event_name", "hookEventName")
        self.moment = MOMENTS.get(self.name.lower(), "")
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
        if self.moment != "file":
            return []
        from mematrix.hook.tools import files_of

        arguments = self.fields.get("tool_input", self.fields.get("toolArgs"))
        return files_of(arguments, self.folder or os.getcwd())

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


def read_event() -> Event:
    """With no JSON object on standard input, it is a session's start. An input that stays open is not waited for."""
    data = bytearray()
    try:
        while not os.isatty(0) and len(data) < _INPUT_BYTES and _is_ready() and (more := os.read(0, 1 << 20)):
            data += more
            if more.rstrip().endswith(b"}"):
                try:
                    fields = json.loads(data.decode(errors="replace").lstrip("\ufeff"), strict=False)
                except (ValueError, RecursionError):
                    continue
                return Event(fields)
    except OSError:
        pass
    # An event that was cut short may have been any, and a briefing would be the wrong answer to most.
    if b'"hook_event_name"' in data or b'"sessionId"' in data:
        return Event({"hook_event_name": "unreadable"})
    return Event({}, has_input=bool(data))


def _is_ready() -> bool:
    if os.name == "nt":
        return True  # There, `select` takes only sockets.
    import select

    return bool(select.select([0], [], [], _INPUT_SECONDS)[0])
