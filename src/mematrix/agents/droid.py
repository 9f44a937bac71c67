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

    def hook_place(self, folder: Path) -> tuple[Path, tuple[str, ...]]:
        """It reads hooks from the first of these files that exists, so a new one would hide the user's own."""
        for path in (folder / "hooks.json", folder / "hooks/hooks.json"):
            if path.exists():
                return path, ()
        return super().hook_place(folder)
