import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mematrix.agents.registry import Agent, as_json, find_folder


class Cursor(Agent):
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    default_folder = ".cursor"
    transcripts = ("projects/*/agent-transcripts/*/*.jsonl",)
    session_variables = ("CURSOR_CONVERSATION_ID",)
    shell_variables = ("CURSOR_AGENT",)
    client_prefix = "cursor"
    plugin_variable = "CURSOR_PLUGIN_ROOT"
    project_context = (("AGENTS.md",), ("CLAUDE.md",), (".cursorrules",))
    unsure_context = ("CLAUDE.md",)  # It reads this only while third-party imports are on.
    context_limit = 100 * 1024
    sync_file = ".cursorrules"
    rule_files = (".cursor/rules/*.mdc",)
    hook_events = {
        "start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "file": "postToolUse",
        "compact": "preCompact",
        "command": "beforeShellExecution",
        "failure": "postToolUseFailure",
    }
    unproven_file_hook = True
    hook_signs = ("workspace_roots",)
    hook_file = "hooks.json"
    file_extras = {"hooks.json": {"version": 1}}
    # It denies only at exit code 2. It also adds the event to the line's end, where an `exit 0` would get it.
    strict_moments = ()
    powershell = trailing_commas = True
    plugin_folders = ("plugins/local/mematrix", "plugins/cache/*/mematrix")

    def data_folder(self, environ: Mapping[str, str]) -> Path:
        return find_folder(self.default_folder, (("CURSOR_DATA_DIR", ""),), environ)

    def open_folder(self, environ: Mapping[str, str]) -> str:
        return environ.get("WORKSPACE_FOLDER_PATHS", "")

    def may_skip_context(self, root: str | None, environ: Mapping[str, str]) -> bool:
        return root is not None and os.path.exists(os.path.join(root, ".cursorignore"))

    def hook_entry(self, event: str, matcher: str, line: str) -> dict[str, Any]:
        return {"command": line}

    def shape(self, event_name: str, text: str) -> str:
        return as_json(additional_context=text)

    def denial(self, event_name: str, reason: str) -> str:
        # Its engine builds what the model reads from the message for the user.
        return as_json(permission="deny", user_message=reason, agent_message=reason)
