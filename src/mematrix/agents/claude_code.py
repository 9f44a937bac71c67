from collections.abc import Mapping
from typing import Any

from mematrix.agents.registry import Agent

# The key in its settings that moves the memory which it keeps itself.
MEMORY_SETTING = "autoMemoryDirectory"


class ClaudeCode(Agent):
    title = "Claude Code"
    programs = ("claude",)
    default_folder = ".claude"
    folder_variables = (("CLAUDE_CONFIG_DIR", ""),)
    transcripts = ("projects/*/*.jsonl",)
    shell_variables = ("CLAUDECODE",)
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    client_prefix = "claude-code"
    user_context = sync_file = "CLAUDE.md"
    project_context = (("CLAUDE.md", "AGENTS.md"),)
    # Older versions and some providers never read it, and the user can switch it off.
    unsure_context = ("AGENTS.md",)
    context_settings = ("settings.json", "settings.local.json")
    context_setting = "claudeMdExcludes"
    imports_in = ("CLAUDE.md", "AGENTS.md")
    native_memory = ("rules", "projects/*/memory")
    hook_events = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "file": "PostToolUse",
        "subagent": "SubagentStart",
        "command": "PreToolUse:Bash|PowerShell",
        "failure": "PostToolUseFailure",
    }
    keeps_briefing = True
    server_files = ("~/.claude.json",)
    server_extras = {"type": "stdio"}
    powershell = True
    plugin_lists = ("settings.json",)
    plugin_folders = ("skills/mematrix/.claude-plugin",)

    def may_skip_context(self, root: str | None, environ: Mapping[str, str]) -> bool:
        return bool(environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS"))

    def hook_entry(self, event: str, matcher: str, line: str) -> dict[str, Any]:
        entry = super().hook_entry(event, matcher, line)
        # On Windows it uses Git Bash if there is one and else PowerShell, and no quoted path suits both.
        if line.startswith("& "):
            entry["hooks"][0]["shell"] = "powershell"
        return entry
