from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mematrix.agents.registry import AGENTS, PluginAgent, find_folder


class OpenCode(PluginAgent):
    title = "OpenCode"
    programs = ("opencode",)
    default_folder = ".config/opencode"
    folder_variables = (("OPENCODE_CONFIG_DIR", ""), ("XDG_CONFIG_HOME", "opencode"))
    transcripts = ("opencode*.db",)
    shell_variables = ("OPENCODE",)
    session_variables = ("OPENCODE_SESSION_ID",)
    client_prefix = "opencode"
    user_context = sync_file = "AGENTS.md"
    project_context = (("AGENTS.md", "CLAUDE.md"),)
    unsure_context = ("CLAUDE.md",)
    server_files = ("opencode.json", "opencode.jsonc")
    server_keys = ("mcp",)
    server_variables_key = "environment"
    server_extras = {"type": "local"}
    # It adds this key to any config that lacks it.
    file_extras = {name: {"$schema": "https://opencode.ai/config.json"} for name in server_files}
    hook_file = "plugins/mematrix.js"
    sources = (".opencode/plugins/mematrix.js",)
    trailing_commas = True

    def data_folder(self, environ: Mapping[str, str]) -> Path:
        return find_folder(".local/share/opencode", (("XDG_DATA_HOME", "opencode"),), environ)

    def server_entry(self, words: list[str], present: Mapping[str, Any]) -> dict[str, Any]:
        return {"command": words}


def fallback_of(path: str, environ: Mapping[str, str], *, in_project: bool) -> tuple[str, str] | None:
    """Claude Code's file that OpenCode reads only while this one does not exist, and how to name it."""
    if in_project and Path(path).name == "AGENTS.md":
        return str(Path(path).with_name("CLAUDE.md")), "CLAUDE.md"
    if not in_project and Path(path) == AGENTS["opencode"].user_context_file(environ):
        return (file := str(AGENTS["claude-code"].user_context_file(environ))), file
    return None
