from mematrix.agents.registry import Agent


class Qwen(Agent):
    title = "Qwen Code"
    programs = ("qwen",)
    default_folder = ".qwen"
    folder_variables = (("QWEN_HOME", ""),)
    shell_variables = ("QWEN_CODE",)
    client_prefix = "qwen"
    user_context = "QWEN.md"
    project_context = (("QWEN.md",), ("AGENTS.md",))
    context_settings = server_files = ("settings.json",)
    context_setting = "fileName"
    native_memory = ("projects/*/memory",)
    # SubagentStart's text reaches only a subagent whose own prompt has a place for it.
    hook_events = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "file": "PostToolUse",
        "command": "PreToolUse:run_shell_command",
        "failure": "PostToolUseFailure",
    }
    hook_signs = ("QWEN_PROJECT_DIR",)
    plugin_folders = ("extensions/mematrix",)
