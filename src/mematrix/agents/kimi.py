from pathlib import Path
from typing import Any

from mematrix.agents.registry import Agent, with_matcher


class Kimi(Agent):
    title = "Kimi Code"
    programs = ("kimi",)
    default_folder = ".kimi-code"
    folder_variables = (("KIMI_CODE_HOME", ""),)
    client_prefix = "kimi"
    user_context = "AGENTS.md"
    project_context = (("AGENTS.md",),)
    # Of a hook's text, only the prompt's and the reason for a denial reach the model.
    hook_events = {"prompt": "UserPromptSubmit", "compact": "PostCompact", "command": "PreToolUse:Bash"}
    briefs_at_prompt = True
    hook_file = "config.toml"

    def hook_keys(self, path: Path, event: str) -> tuple[str, ...]:
        return ("hooks",)

    def hook_entry(self, event: str, matcher: str, line: str) -> dict[str, Any]:
        return {"event": event, **with_matcher(matcher, command=line)}

    def shape(self, event_name: str, text: str) -> str:
        return text
