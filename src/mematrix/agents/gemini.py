from mematrix.agents.registry import Agent, as_json
from mematrix.i18n import marked

# The file in its folder whose "projects" maps each project's path to the name of its memory's folder.
PROJECT_LIST = "projects.json"


class Gemini(Agent):
    title = "Gemini CLI"
    programs = ("gemini",)
    default_folder = ".gemini"
    folder_variables = (("GEMINI_CLI_HOME", ".gemini"),)
    transcripts = ("tmp/*/chats/session-*.json*",)
    shell_variables = ("GEMINI_CLI",)
    session_variables = ("GEMINI_SESSION_ID",)
    client_prefix = "gemini-cli"
    user_context = sync_file = "GEMINI.md"
    project_context = (("GEMINI.md",),)
    context_settings = server_files = ("settings.json",)
    context_setting = "fileName"
    imports_in = ("GEMINI.md",)
    native_memory = ("tmp/*/memory",)
    hook_events = {
        "start": "SessionStart",
        "prompt": "BeforeAgent",
        "file": "AfterTool",
        "compact": "PreCompress:manual",  # It also calls PreCompress before every request, to see whether it is time.
        "command": "BeforeTool:run_shell_command",
        "failure": "AfterTool",
    }
    # `gemini -p` puts SessionStart's text before the prompt, which breaks commands and resuming.
    briefs_at_prompt = True
    hook_signs = ("GEMINI_SESSION_ID !CLAUDE_PLUGIN_ROOT",)
    strict_moments = ("prompt", "file", "command", "failure")
    powershell = True
    plugin_folders = ("extensions/mematrix",)
    advice = marked("Gemini CLI starts MCP servers only in folders that you have told it to trust.")

    def denial(self, event_name: str, reason: str) -> str:
        return as_json(decision="deny", reason=reason)
