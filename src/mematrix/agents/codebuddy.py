from mematrix.agents.claude_code import ClaudeCode
from mematrix.agents.registry import Agent


class CodeBuddy(Agent):
    title = "CodeBuddy"
    programs = ("codebuddy",)
    default_folder = ".codebuddy"
    folder_variables = (("CODEBUDDY_CONFIG_DIR", ""),)
    shell_variables = ("CODEBUDDY_SESSION_ID",)
    hook_events = ClaudeCode.hook_events
    server_files = (".mcp.json", "mcp.json", "~/.codebuddy.json")
    server_extras = {"type": "stdio"}

    def has_forgotten(self, start_cause: str) -> bool:
        return True  # It doesn't store a hook's text with the session, so even a resumed one lacks it.
