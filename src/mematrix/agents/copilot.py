import os
from typing import Any

from mematrix.agents.registry import Agent, as_json, with_matcher


class Copilot(Agent):
    title = "Copilot CLI"
    programs = ("copilot",)
    default_folder = ".copilot"
    folder_variables = (("COPILOT_HOME", ""),)
    transcripts = ("session-state/*/events.jsonl",)
    shell_variables = ("COPILOT_CLI",)
    session_variables = ("COPILOT_AGENT_SESSION_ID",)
    client_prefix = "copilot"
    plugin_variable = "COPILOT_PLUGIN_ROOT"
    user_context = "copilot-instructions.md"
    project_context = (("AGENTS.md",), ("CLAUDE.md",), ("GEMINI.md",))
    imports_in = ("AGENTS.md", "CLAUDE.md")
    rule_files = (".github/copilot-instructions.md",)
    hook_events = {
        "start": "sessionStart",
        "prompt": "userPromptSubmitted",
        "file": "postToolUse",
        "subagent": "subagentStart",
        "compact": "preCompact",
        "command": "preToolUse:bash|powershell",
        "failure": "postToolUse",
    }
    hook_signs = ("COPILOT_PLUGIN_ROOT", "COPILOT_CLI !transcript_path")
    server_files = ("mcp-config.json",)
    server_extras = {"type": "local", "tools": ["*"]}
    hook_file = "hooks/mematrix.json"
    file_extras = {"mematrix.json": {"version": 1}}
    strict_moments = tuple(hook_events)
    powershell = trailing_commas = True
    plugin_lists = ("settings.json", "config.json")

    def hook_entry(self, event: str, matcher: str, line: str) -> dict[str, Any]:
        shell = "powershell" if os.name == "nt" else "bash"
        return with_matcher(matcher, type="command", **{shell: line})

    def shape(self, event_name: str, text: str) -> str:
        if self._is_in_editor(event_name):
            return super().shape(event_name, text)
        return as_json(additionalContext=text)

    def denial(self, event_name: str, reason: str) -> str:
        if self._is_in_editor(event_name):
            return super().denial(event_name, reason)
        return as_json(permissionDecision="deny", permissionDecisionReason=reason)

    def _is_in_editor(self, event_name: str) -> bool:
        """VS Code runs these hooks too, with Claude Code's events and shapes. The CLI uses those events in plugins."""
        return event_name[:1].isupper() and not os.environ.get(self.plugin_variable)
