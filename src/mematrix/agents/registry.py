"""One entry for each agent: where it keeps its files, what it reads, how to recognise it and how to connect it.

The hook and every `remember` load this module, so it holds data and imports almost nothing.
"""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path


class ServerStyle(Enum):
    """How an agent's settings describe an MCP server."""

    COMMAND_AND_ARGS = auto()  # an object with "command", "args" and "env", in JSON or YAML
    COMMAND_LIST = auto()  # an object with the whole command line in "command", and "environment"
    TOML_TABLE = auto()


class HookStyle(Enum):
    """How an agent is told to run a hook."""

    GROUPED_JSON = auto()  # each handler stands in a group, which may have a matcher
    FLAT_JSON = auto()  # the handlers stand directly under their event
    JSON_BY_SHELL = auto()  # the same, with the command line under the name of the shell
    TOML_TABLES = auto()
    OPENCODE_PLUGIN = auto()
    HERMES_PLUGIN = auto()


@dataclass(eq=False, repr=False, kw_only=True)
class Setup:
    """What `install` writes for an agent. Paths are relative to the agent's folder."""

    # The files that may list MCP servers. "~/" is the home folder, or the agent's folder if a variable has moved it.
    server_files: tuple[str, ...]
    # What a new one of those files holds besides the server.
    server_file_start: tuple[tuple[str, object], ...] = ()
    server_style: ServerStyle = ServerStyle.COMMAND_AND_ARGS
    server_key: str = "mcpServers"
    server_extras: tuple[tuple[str, object], ...] = ()
    hook_file: str
    hook_style: HookStyle = HookStyle.GROUPED_JSON
    # The settings file that records which hooks the user has approved, if it skips the others.
    approvals_file: str = ""
    # On Windows it runs hooks in PowerShell.
    powershell: bool = False
    trailing_commas: bool = False
    # How to tell that the Mematrix plugin is installed: the settings files that list it, and globs of its folder.
    plugin_lists: tuple[str, ...] = ()
    plugin_folders: tuple[str, ...] = ()
    # What to tell the user after a change.
    advice: tuple[str, ...] = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Agent:
    """An AI coding agent. Its `name` is what users type and what signs its memories."""

    name: str
    title: str
    programs: tuple[str, ...]
    # The folder of its user-level settings, under the home folder.
    default_folder: str
    # Variables that move that folder, each with the path to add to its value. The first that is set wins.
    folder_variables: tuple[tuple[str, str], ...] = ()
    # The same two for the folder of its data, if that is another one.
    default_data_folder: str | None = None
    data_variables: tuple[tuple[str, str], ...] = ()
    # The format of its transcripts, if `sessions` can read them, and their paths as globs under `data_folder`.
    transcript_format: str | None = None
    transcripts: tuple[str, ...] = ()
    # Variables that it sets in the shell that it gives the model, and those that hold the running session's id.
    shell_variables: tuple[str, ...]
    session_variables: tuple[str, ...] = ()
    # How its `clientInfo.name` begins when it connects to an MCP server.
    client_prefix: str
    # It may start an MCP server in the home folder or the plugin's folder. These variables then name the folder
    # that the user has open, and the plugin's.
    workspace_variable: str = ""
    plugin_variable: str = ""
    # The context file in its folder that it reads in every project, if it has one.
    user_context: str | None
    # Context files at a project's root. Of each group it reads only the first that exists.
    project_context: tuple[tuple[str, ...], ...]
    # Files that keep it from reading the last file of each group, if one is in the working folder or any above it.
    hiding_files: tuple[str, ...] = ()
    # A file in its folder that it reads in place of `user_context`.
    user_override: str = ""
    # Context files that only some of its versions read.
    unsure_context: tuple[str, ...] = ()
    # The settings files, in its folder and in a project's copy of that, and a word whose presence in one of them
    # changes which context files it reads, or how much of them.
    context_settings: tuple[str, ...] = ()
    context_setting: str = ""
    # The project file that `sync` writes for it by default, and other files in which it may find a block.
    sync_file: str = ""
    rule_files: tuple[str, ...] = ()
    # The agent whose context files it reads when its own are missing.
    falls_back_on: str = ""
    # Globs, in its folder, of the memory that it keeps itself.
    native_memory: tuple[str, ...] = ()
    # The key in its settings.json that moves that memory to another folder.
    memory_setting: str = ""
    # A JSON file in its folder whose "projects" maps each project's path to the name of its memory's folder.
    project_list: str = ""
    # The context files in which it follows `@path` imports.
    imports_in: tuple[str, ...] = ()
    # It drops whatever a project's context files hold beyond this many bytes.
    context_limit: int | None = None
    # Where a hook's JSON must put its text: "nested", or a top-level key. None is plain text.
    hook_key: str | None
    # Its name for each event that we hook, by ours. A matcher may follow a colon.
    hook_events: Mapping[str, str]
    # It can't take the briefing at the start of a session, so that comes with the first prompt.
    briefs_at_prompt: bool = False
    # A resumed session still holds the briefing that it was given.
    keeps_briefing: bool = False
    # We have not seen the text of its file hook reach a model, so its briefing keeps the memories for certain paths.
    unproven_file_hook: bool = False
    # How `hook auto` recognises it. One sign is enough. A sign lists names that must be among the environment's
    # variables or the event's fields, or after "!" must not be.
    hook_signs: tuple[str, ...] = ()
    setup: Setup

    def folder(self, environ: Mapping[str, str]) -> Path:
        """The folder of the agent's user-level settings, which may not exist."""
        return _folder(self.default_folder, self.folder_variables, environ)

    def data_folder(self, environ: Mapping[str, str]) -> Path:
        if self.default_data_folder is None:
            return self.folder(environ)
        return _folder(self.default_data_folder, self.data_variables, environ)

    def is_present(self, environ: Mapping[str, str]) -> bool:
        """Whether the agent has settings on this machine, or is on PATH and has yet to be run."""
        if os.path.isdir(self.folder(environ)):
            return True
        import shutil

        return any(shutil.which(program, path=environ.get("PATH", "")) for program in self.programs)

    def user_context_file(self, environ: Mapping[str, str]) -> Path | None:
        """The context file that it reads in every project, which may not exist. Cursor has none."""
        return self.folder(environ) / self.user_context if self.user_context else None

    def reads(self, existing: Collection[str]) -> tuple[str, ...]:
        """Which of the files that exist at a project's root, such as `AGENTS.md`, the agent really reads."""
        firsts = (next((name for name in group if name in existing), None) for group in self.project_context)
        return tuple(name for name in firsts if name)


_USUAL_EVENTS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "file": "PostToolUse",
    "subagent": "SubagentStart",
}

AGENTS: dict[str, Agent] = {
    agent.name: agent
    for agent in (
        Agent(
            name="claude-code",
            title="Claude Code",
            programs=("claude",),
            default_folder=".claude",
            folder_variables=(("CLAUDE_CONFIG_DIR", ""),),
            transcript_format="claude-code",
            transcripts=("projects/*/*.jsonl",),
            shell_variables=("CLAUDECODE",),
            session_variables=("CLAUDE_CODE_SESSION_ID",),
            client_prefix="claude-code",
            user_context="CLAUDE.md",
            project_context=(("CLAUDE.md", "AGENTS.md"),),
            hiding_files=("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
            context_settings=("settings.json", "settings.local.json"),
            context_setting="claudeMdExcludes",
            sync_file="CLAUDE.md",
            native_memory=("rules", "projects/*/memory"),
            memory_setting="autoMemoryDirectory",
            imports_in=("CLAUDE.md", "AGENTS.md"),
            hook_key="nested",
            hook_events=_USUAL_EVENTS,
            keeps_briefing=True,
            setup=Setup(
                server_files=("~/.claude.json",),
                server_extras=(("type", "stdio"),),
                hook_file="settings.json",
                plugin_lists=("settings.json",),
                plugin_folders=("skills/mematrix/.claude-plugin",),
            ),
        ),
        Agent(
            name="codex",
            title="Codex",
            programs=("codex",),
            default_folder=".codex",
            folder_variables=(("CODEX_HOME", ""),),
            transcript_format="codex",
            transcripts=("sessions/*/*/*/rollout-*", "archived_sessions/rollout-*"),
            shell_variables=("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
            session_variables=("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
            client_prefix="codex",
            user_context="AGENTS.md",
            project_context=(("AGENTS.override.md", "AGENTS.md"),),
            user_override="AGENTS.override.md",
            context_settings=("config.toml",),
            context_setting="project_doc_max_bytes",
            sync_file="AGENTS.md",
            # Its raw notes and summaries only repeat these.
            native_memory=("memories*/memory_summary.md", "memories*/MEMORY.md", "memories*/extensions/ad_hoc/notes"),
            context_limit=32 * 1024,
            hook_key="nested",
            hook_events=_USUAL_EVENTS,
            keeps_briefing=True,
            hook_signs=("PLUGIN_ROOT !COPILOT_PLUGIN_ROOT !workspace_roots",),
            setup=Setup(
                server_files=("config.toml",),
                server_style=ServerStyle.TOML_TABLE,
                hook_file="hooks.json",
                approvals_file="config.toml",
                powershell=True,
                plugin_lists=("config.toml",),
            ),
        ),
        Agent(
            name="cursor",
            title="Cursor",
            programs=("cursor", "cursor-agent"),
            default_folder=".cursor",
            shell_variables=("CURSOR_AGENT",),
            client_prefix="cursor",
            workspace_variable="WORKSPACE_FOLDER_PATHS",
            plugin_variable="CURSOR_PLUGIN_ROOT",
            user_context=None,
            project_context=(("AGENTS.md",), ("CLAUDE.md",), (".cursorrules",)),
            sync_file=".cursorrules",
            rule_files=(".cursor/rules/*.mdc",),
            hook_key="additional_context",
            hook_events={"start": "sessionStart", "file": "postToolUse", "compact": "preCompact"},
            unproven_file_hook=True,
            hook_signs=("workspace_roots",),
            setup=Setup(
                server_files=("mcp.json",),
                hook_file="hooks.json",
                hook_style=HookStyle.FLAT_JSON,
                powershell=True,
                trailing_commas=True,
                plugin_folders=("plugins/local/mematrix", "plugins/cache/*/mematrix"),
            ),
        ),
        Agent(
            name="opencode",
            title="OpenCode",
            programs=("opencode",),
            default_folder=".config/opencode",
            folder_variables=(("OPENCODE_CONFIG_DIR", ""), ("XDG_CONFIG_HOME", "opencode")),
            default_data_folder=".local/share/opencode",
            data_variables=(("XDG_DATA_HOME", "opencode"),),
            transcript_format="opencode",
            transcripts=("opencode*.db",),
            shell_variables=("OPENCODE",),
            session_variables=("OPENCODE_SESSION_ID",),
            client_prefix="opencode",
            user_context="AGENTS.md",
            project_context=(("AGENTS.md", "CLAUDE.md"),),
            unsure_context=("CLAUDE.md",),
            sync_file="AGENTS.md",
            falls_back_on="claude-code",
            hook_key=None,
            hook_events={"start": "SessionStart", "prompt": "UserPromptSubmit", "file": "PostToolUse"},
            setup=Setup(
                server_files=("opencode.json", "opencode.jsonc"),
                # OpenCode adds this key to any config that lacks it.
                server_file_start=(("$schema", "https://opencode.ai/config.json"),),
                server_style=ServerStyle.COMMAND_LIST,
                server_key="mcp",
                server_extras=(("type", "local"),),
                hook_file="plugins/mematrix.js",
                hook_style=HookStyle.OPENCODE_PLUGIN,
                trailing_commas=True,
            ),
        ),
        Agent(
            name="gemini",
            title="Gemini CLI",
            programs=("gemini",),
            default_folder=".gemini",
            folder_variables=(("GEMINI_CLI_HOME", ".gemini"),),
            transcript_format="gemini",
            transcripts=("tmp/*/chats/session-*.json*",),
            shell_variables=("GEMINI_CLI",),
            session_variables=("GEMINI_SESSION_ID",),
            client_prefix="gemini-cli",
            user_context="GEMINI.md",
            project_context=(("GEMINI.md",),),
            context_settings=("settings.json",),
            context_setting="fileName",
            sync_file="GEMINI.md",
            native_memory=("tmp/*/memory",),
            project_list="projects.json",
            imports_in=("GEMINI.md",),
            hook_key="nested",
            # It also calls PreCompress before every request, to see whether it is time.
            hook_events={
                "start": "SessionStart",
                "prompt": "BeforeAgent",
                "file": "AfterTool",
                "compact": "PreCompress:manual",
            },
            # `gemini -p` puts SessionStart's text before the prompt, which breaks commands and resuming.
            briefs_at_prompt=True,
            hook_signs=("GEMINI_SESSION_ID !CLAUDE_PLUGIN_ROOT",),
            setup=Setup(
                server_files=("settings.json",),
                hook_file="settings.json",
                powershell=True,
                plugin_folders=("extensions/mematrix",),
                advice=("Gemini CLI starts MCP servers only in folders that you have told it to trust.",),
            ),
        ),
        Agent(
            name="copilot",
            title="Copilot CLI",
            programs=("copilot",),
            default_folder=".copilot",
            folder_variables=(("COPILOT_HOME", ""),),
            transcript_format="copilot",
            transcripts=("session-state/*/events.jsonl",),
            shell_variables=("COPILOT_CLI",),
            session_variables=("COPILOT_AGENT_SESSION_ID",),
            client_prefix="copilot",
            plugin_variable="COPILOT_PLUGIN_ROOT",
            user_context="copilot-instructions.md",
            project_context=(("AGENTS.md",), ("CLAUDE.md",), ("GEMINI.md",)),
            rule_files=(".github/copilot-instructions.md",),
            imports_in=("AGENTS.md", "CLAUDE.md"),
            hook_key="additionalContext",
            hook_events={
                "start": "sessionStart",
                "prompt": "userPromptSubmitted",
                "file": "postToolUse",
                "subagent": "subagentStart",
                "compact": "preCompact",
            },
            hook_signs=("COPILOT_PLUGIN_ROOT", "COPILOT_CLI !transcript_path"),
            setup=Setup(
                server_files=("mcp-config.json",),
                server_extras=(("type", "local"), ("tools", ["*"])),
                hook_file="hooks/mematrix.json",
                hook_style=HookStyle.JSON_BY_SHELL,
                powershell=True,
                trailing_commas=True,
                plugin_lists=("settings.json", "config.json"),
            ),
        ),
        Agent(
            name="qwen",
            title="Qwen Code",
            programs=("qwen",),
            default_folder=".qwen",
            folder_variables=(("QWEN_HOME", ""),),
            shell_variables=("QWEN_CODE",),
            client_prefix="qwen",
            user_context="QWEN.md",
            project_context=(("QWEN.md",), ("AGENTS.md",)),
            context_settings=("settings.json",),
            context_setting="fileName",
            native_memory=("projects/*/memory",),
            hook_key="nested",
            # SubagentStart's text reaches only a subagent whose own prompt has a place for it.
            hook_events={"start": "SessionStart", "prompt": "UserPromptSubmit", "file": "PostToolUse"},
            hook_signs=("QWEN_PROJECT_DIR",),
            setup=Setup(
                server_files=("settings.json",), hook_file="settings.json", plugin_folders=("extensions/mematrix",)
            ),
        ),
        Agent(
            name="kimi",
            title="Kimi Code",
            programs=("kimi",),
            default_folder=".kimi-code",
            folder_variables=(("KIMI_CODE_HOME", ""),),
            shell_variables=(),
            client_prefix="kimi",
            user_context="AGENTS.md",
            project_context=(("AGENTS.md",),),
            hook_key=None,
            # It drops the text of every hook but the prompt's.
            hook_events={"prompt": "UserPromptSubmit", "compact": "PostCompact"},
            briefs_at_prompt=True,
            setup=Setup(server_files=("mcp.json",), hook_file="config.toml", hook_style=HookStyle.TOML_TABLES),
        ),
        Agent(
            name="hermes",
            title="Hermes Agent",
            programs=("hermes",),
            default_folder="AppData/Local/hermes" if os.name == "nt" else ".hermes",
            folder_variables=(("HERMES_HOME", ""),),
            shell_variables=("HERMES_SESSION_ID",),
            client_prefix="hermes",
            user_context=None,
            # It reads AGENTS.md, but cuts a long one and drops one that its filter mistrusts. So we count on none.
            project_context=(),
            hook_key=None,
            hook_events={"prompt": "UserPromptSubmit", "file": "PostToolUse"},
            briefs_at_prompt=True,
            setup=Setup(
                server_files=("config.yaml",),
                server_key="mcp_servers",
                # It doesn't tell a server its name.
                server_extras=(("env", {"MEMATRIX_SOURCE": "hermes"}),),
                hook_file="plugins/mematrix/__init__.py",
                hook_style=HookStyle.HERMES_PLUGIN,
            ),
        ),
    )
}

# The files that `sync` writes by default, with dotfiles last.
SYNC_FILES = tuple(sorted({one.sync_file: 0 for one in AGENTS.values() if one.sync_file}, key=lambda n: n[0] == "."))


def _folder(default: str, variables: tuple[tuple[str, str], ...], environ: Mapping[str, str]) -> Path:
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
    for agent in AGENTS.values():
        for sign in agent.hook_signs:
            if all((name.lstrip("!") in names) != name.startswith("!") for name in sign.split()):
                return agent
    return AGENTS["claude-code"]  # It has no sign of its own, because the others set its variables too.


def approval_name(event: str) -> str:
    """How Codex spells an event in its list of approved hooks: PostToolUse is post_tool_use."""
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in event).lstrip("_")


def agent_of_client(client: str) -> str | None:
    """The name of the agent that gives this name to MCP servers, if we know it."""
    return next((agent.name for agent in AGENTS.values() if client.lower().startswith(agent.client_prefix)), None)
