import os
from collections.abc import Mapping
from typing import Any

from mematrix.agents.registry import Agent
from mematrix.i18n import marked

# It strips a server's environment down to the basics, and passes on only the variables that are named.
_SERVER_VARIABLES = ("MEMATRIX_HOME", "MEMATRIX_SOURCE", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class Codex(Agent):
    title = "Codex"
    programs = ("codex",)
    default_folder = ".codex"
    folder_variables = (("CODEX_HOME", ""),)
    transcripts = ("sessions/*/*/*/rollout-*", "archived_sessions/rollout-*")
    shell_variables = session_variables = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    client_prefix = "codex"
    user_context = sync_file = "AGENTS.md"
    project_context = (("AGENTS.override.md", "AGENTS.md"),)
    context_settings = server_files = plugin_lists = ("config.toml",)
    context_setting = "project_doc_max_bytes"
    context_limit = 32 * 1024
    # Its raw notes and summaries only repeat these.
    native_memory = ("memories*/memory_summary.md", "memories*/MEMORY.md", "memories*/extensions/ad_hoc/notes")
    hook_events = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "file": "PostToolUse",
        "subagent": "SubagentStart",
        # After a compaction it starts the main thread's session again, but not a subagent's.
        "compact": "PostCompact",
        "command": "PreToolUse:Bash",
        "failure": "PostToolUse",
    }
    keeps_briefing = True
    hook_signs = ("PLUGIN_ROOT !COPILOT_PLUGIN_ROOT !workspace_roots",)
    server_keys = ("mcp_servers",)
    hook_file = "hooks.json"
    powershell = True
    advice = marked("If Codex asks you to review the changed hooks, approve them under /hooks.")

    def server_entry(self, words: list[str], present: Mapping[str, Any]) -> dict[str, Any]:
        passed = present.get("env_vars", [])
        names = [*passed, *(name for name in _SERVER_VARIABLES if name not in passed)]
        return {**super().server_entry(words, present), "env_vars": names}

    def user_context_read(self, environ: Mapping[str, str]) -> str:
        if os.path.exists(self.folder(environ) / "AGENTS.override.md"):
            return "AGENTS.override.md"
        return self.user_context

    def runs_hook(self, moment: str, environ: Mapping[str, str]) -> bool:
        approvals = self._approvals(environ)
        return ":session_start:" not in approvals or f":{_in_approvals(self.hook_events[moment])}:" in approvals

    def skips_hook(self, event: str, place: str, environ: Mapping[str, str]) -> bool:
        """Approving a hook is the user's decision, so we only look at whether they have made it."""
        name, path = _in_approvals(event), self.folder(environ) / self.hook_file
        # Double quotes in TOML double the backslashes of a Windows path.
        approvals = self._approvals(environ).replace("\\\\", "\\")
        if not place:
            return not any("mematrix@" in line and f":{name}:" in line for line in approvals.splitlines())
        return not any(f"{file}:{name}:{place}" in approvals for file in (path, path.resolve()))

    def _approvals(self, environ: Mapping[str, str]) -> str:
        try:
            return (self.folder(environ) / "config.toml").read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""


def _in_approvals(event: str) -> str:
    """How Codex spells an event in its list of approved hooks: PostToolUse is post_tool_use."""
    name = event.partition(":")[0]
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("_")
