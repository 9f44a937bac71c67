from pathlib import Path

from mematrix.agents.registry import Agent


class Droid(Agent):
    title = "Droid"
    programs = ("droid",)
    default_folder = ".factory"
    folder_variables = (("FACTORY_HOME_OVERRIDE", ".factory"),)
    # It runs no hook after a tool that failed.
    hook_events = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "file": "PostToolUse",
        "command": "PreToolUse:Execute",
    }
    server_extras = {"type": "stdio"}

    def hook_path(self, folder: Path) -> Path:
        """It reads hooks from the first of these files that exists, so a new one would hide the user's own."""
        paths = (folder / "hooks.json", folder / "hooks/hooks.json")
        return next((path for path in paths if path.exists()), folder / self.hook_file)

    def hook_keys(self, path: Path, event: str) -> tuple[str, ...]:
        return (event,) if path.name == "hooks.json" else ("hooks", event)
