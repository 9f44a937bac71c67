"""What we need to know about an agent, and how to find one. Each agent is a subclass, in a module named after it.

The hook and every `remember` load this module, so it imports almost nothing, and an agent only when asked for it.
"""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

# What users type, which also signs an agent's memories, and the agent's class.
_CLASSES = {
    "claude-code": "ClaudeCode",
    "codex": "Codex",
    "cursor": "Cursor",
    "opencode": "OpenCode",
    "gemini": "Gemini",
    "copilot": "Copilot",
    "qwen": "Qwen",
    "kimi": "Kimi",
    "hermes": "Hermes",
    "pi": "Pi",
    "codebuddy": "CodeBuddy",
    "droid": "Droid",
    "openclaw": "OpenClaw",
    "cline": "Cline",
}
# The files that `sync` writes by default: every agent's `sync_file`, with dotfiles last.
SYNC_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules")


class Agent:
    """An AI coding agent. Where most agents do as Claude Code does, that is the default."""

    title: str
    programs: tuple[str, ...]
    # The folder of its user-level settings, under the home folder.
    default_folder: str
    # Variables that move that folder, each with the path to add to its value. The first that is set wins.
    folder_variables: tuple[tuple[str, str], ...] = ()
    # The paths of its transcripts as globs under `data_folder`, if `sessions` can read them.
    transcripts: tuple[str, ...] = ()
    # Variables that it sets in the shell that it gives the model, and those that hold the running session's id.
    shell_variables: tuple[str, ...] = ()
    session_variables: tuple[str, ...] = ()
    # How its `clientInfo.name` begins when it connects to an MCP server. If that doesn't tell, `install` names it.
    client_prefix = ""
    # It may start an MCP server in the plugin's folder, which this variable then names.
    plugin_variable = ""

    # The context file in its folder that it reads in every project, if it has one.
    user_context = ""
    # Context files at a project's root. Of each group it reads only the first that exists.
    project_context: tuple[tuple[str, ...], ...] = ()
    # Those of them that only some of its versions or settings read.
    unsure_context: tuple[str, ...] = ()
    # The settings files, in its folder and in a project's copy of that, and a word whose presence in one of them
    # changes which context files it reads, or how much of them.
    context_settings: tuple[str, ...] = ()
    context_setting = ""
    # The context files in which it follows `@path` imports.
    imports_in: tuple[str, ...] = ()
    # It drops whatever a project's context files hold beyond this many bytes.
    context_limit: int | None = None
    # The project file that `sync` writes for it by default, and other files in which it may find a block.
    sync_file = ""
    rule_files: tuple[str, ...] = ()
    # Globs, in its folder, of the memory that it keeps itself.
    native_memory: tuple[str, ...] = ()

    # Its name for the event at each of our moments. A matcher may follow a colon. Where a failed command has no event
    # of its own, "failure" names the same one as "file".
    hook_events: Mapping[str, str]
    # It can't take the briefing at the start of a session, so that comes with the first prompt.
    briefs_at_prompt = False
    # A resumed session still holds the briefing that it was given.
    keeps_briefing = False
    # The text of its file hook may not reach the model, so its briefing keeps the memories for certain paths.
    unproven_file_hook = False
    # How `hook auto` recognises it. One sign is enough. A sign lists names that must be among the environment's
    # variables or the event's fields, or after "!" must not be.
    hook_signs: tuple[str, ...] = ()

    # The rest is for `install`, and its paths are relative to the agent's folder.
    # The files that may list MCP servers. "~/" is the home folder, or the agent's folder if a variable has moved it.
    server_files: tuple[str, ...] = ("mcp.json",)
    server_keys: tuple[str, ...] = ("mcpServers",)
    server_variables_key = "env"
    # The further keys that it wants in the server's entry, and at the top of a settings file.
    server_extras: Mapping[str, Any] = {}
    file_extras: Mapping[str, Mapping[str, object]] = {}
    hook_file = "settings.json"
    # The moments at which it may take the exit code of a missing or broken program for a denial.
    strict_moments: Collection[str] = ("command",)
    # On Windows it runs hooks in PowerShell.
    powershell = False
    # It takes a comma before a closing bracket, in its settings other than hooks.
    trailing_commas = False
    # How to tell that the Mematrix plugin is installed: the settings files that list it, and globs of its folder.
    plugin_lists: tuple[str, ...] = ()
    plugin_folders: tuple[str, ...] = ()
    # Other people can chat with it, so it is connected only when the user names it.
    others_chat = False
    # What to tell the user after a change to its server or hooks.
    advice = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def folder(self, environ: Mapping[str, str]) -> Path:
        """The folder of the agent's user-level settings, which may not exist."""
        return find_folder(self.default_folder, self.folder_variables, environ)

    def data_folder(self, environ: Mapping[str, str]) -> Path:
        return self.folder(environ)

    def is_present(self, environ: Mapping[str, str]) -> bool:
        """Whether the agent has settings on this machine, or is on PATH and has yet to be run."""
        if os.path.isdir(self.folder(environ)):
            return True
        import shutil

        return any(shutil.which(program, path=environ.get("PATH", "")) for program in self.programs)

    def open_folder(self, environ: Mapping[str, str]) -> str:
        """The folder that the user has open, if the agent tells its MCP servers."""
        return ""

    def user_context_file(self, environ: Mapping[str, str]) -> Path | None:
        """The context file that it reads in every project, which may not exist."""
        return self.folder(environ) / self.user_context if self.user_context else None

    def reads(self, existing: Collection[str]) -> tuple[str, ...]:
        """Which of the files that exist at a project's root, such as `AGENTS.md`, the agent really reads."""
        firsts = (next((name for name in group if name in existing), None) for group in self.project_context)
        return tuple(name for name in firsts if name)

    def may_skip_context(self, root: str | None, environ: Mapping[str, str]) -> bool:
        """Whether something keeps it from reading its context files, or may do so."""
        return False

    def user_context_read(self, environ: Mapping[str, str]) -> str:
        """The name of the file in its folder that it reads in every project, as things stand."""
        return self.user_context

    def runs_hook(self, moment: str, environ: Mapping[str, str]) -> bool:
        return moment in self.hook_events

    def has_forgotten(self, start_cause: str) -> bool:
        """Whether a session that starts for this reason has lost what our hooks gave it."""
        return start_cause in ("compact", "clear")

    def keeps_text_of(self, moment: str) -> bool:
        """Whether what our hook gives at this moment stays in the conversation, so that it need not come again."""
        return True

    def hook_path(self, folder: Path) -> Path:
        return folder / self.hook_file

    def hook_keys(self, path: Path, event: str) -> tuple[str, ...]:
        """The keys that lead to the list of an event's hooks in that file."""
        return "hooks", event

    def hook_entry(self, event: str, matcher: str, line: str) -> dict[str, Any]:
        """What to list under an event. It has no timeout, which each agent reads in its own unit."""
        return with_matcher(matcher, hooks=[{"type": "command", "command": line}])

    def server_entry(self, words: list[str], present: Mapping[str, Any]) -> dict[str, Any]:
        """What the MCP server's entry must hold to start it with these words. `present` is what it holds now."""
        return {"command": words[0], "args": words[1:]}

    def skips_hook(self, event: str, place: str, environ: Mapping[str, str]) -> bool:
        """Whether a hook waits for the user's approval. `place` is its group and handler, or empty in the plugin."""
        return False

    def shape(self, event_name: str, text: str) -> str:
        """The hook's output that gives the model this text. Codex fails an output with a key that it doesn't know."""
        return as_json(hookSpecificOutput={"hookEventName": event_name, "additionalContext": text})

    def denial(self, event_name: str, reason: str) -> str:
        """The hook's output that stops a command, and tells the model why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return as_json(hookSpecificOutput={"hookEventName": event_name, **decision})


class PluginAgent(Agent):
    """An agent whose hooks are code. A plugin of ours sends Claude Code's events, and takes plain text back."""

    # The files of the repository that, joined, make the plugin. `install` writes it to `hook_file`.
    sources: tuple[str, ...]
    # The files that must lie beside it.
    manifests: Mapping[str, str] = {}
    # The keys in its settings under which the plugin is switched on, and its entry there, or None in a list of names.
    switch: tuple[tuple[str, ...], Mapping[str, object] | None] = (), None
    hook_events: Mapping[str, str] = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "file": "PostToolUse",
        "command": "PreToolUse",
        "failure": "PostToolUseFailure",
    }

    def shape(self, event_name: str, text: str) -> str:
        return text


class _Agents(Mapping[str, Agent]):
    def __getitem__(self, name: str) -> Agent:
        return _load(name, _CLASSES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


AGENTS = _Agents()


@cache
def _load(name: str, class_name: str) -> Agent:
    kind: type[Agent] = getattr(import_module(f"mematrix.agents.{name.replace('-', '_')}"), class_name)
    return kind(name)


def as_json(**fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False)


def with_matcher(matcher: str, **entry: object) -> dict[str, Any]:
    return {"matcher": matcher, **entry} if matcher else entry


def find_folder(default: str, variables: tuple[tuple[str, str], ...], environ: Mapping[str, str]) -> Path:
    for variable, below in variables:
        if value := environ.get(variable):
            return Path(os.path.abspath(os.path.expanduser(value)), below)
    return user_home(environ) / default


def user_home(environ: Mapping[str, str]) -> Path:
    """The home folder, as the agents find it."""
    value = environ.get("USERPROFILE" if os.name == "nt" else "HOME")
    return Path(value) if value else Path.home()


def detect_source(environ: Mapping[str, str]) -> str | None:
    """The name of the agent whose shell we are in, if any."""
    found = [agent.name for agent in AGENTS.values() if any(map(environ.get, agent.shell_variables))]
    # An agent that another one started inherits its variables. Cursor and Claude Code are the usual outer ones.
    return min(found, key=lambda name: (name == "cursor", name == "claude-code"), default=None)


def agent_of_hook(names: Collection[str]) -> Agent:
    """The agent that runs the plugin's hook, given the names of the environment's variables and the event's fields."""
    for agent in (AGENTS[name] for name in ("codex", "cursor", "gemini", "copilot", "qwen")):
        for sign in agent.hook_signs:
            if all((name.lstrip("!") in names) != name.startswith("!") for name in sign.split()):
                return agent
    return AGENTS["claude-code"]  # It has no sign of its own, because the others set its variables too.


def agent_of_client(client: str) -> str | None:
    """The name of the agent that gives this name to MCP servers, if we know it."""
    named = (agent for agent in AGENTS.values() if agent.client_prefix)
    return next((agent.name for agent in named if client.lower().startswith(agent.client_prefix)), None)
