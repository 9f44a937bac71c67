"""Turns an agent's entry in the registry into the parts to install, and tells whether it has the plugin instead."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mematrix.agents.codex import approval_name
from mematrix.agents.registry import Agent, user_home
from mematrix.features.install.launch import Launch
from mematrix.features.install.parts import Part, Script, Skills
from mematrix.features.install.pending import PendingFiles
from mematrix.features.install.settings_parts import HermesPlugin, JsonHook, Server, SettingsFile
from mematrix.features.install.toml_parts import TomlHook, TomlServer, read_toml


@dataclass(frozen=True, slots=True)
class Layout:
    """One agent's wiring on this machine."""

    parts: tuple[Part, ...]
    # The file or folder which shows that the Mematrix plugin is installed and on.
    plugin: Path | None = None
    # The events whose hooks the agent skips until the user approves them.
    unapproved: tuple[str, ...] = ()


def layout(agent: Agent, launch: Launch, environ: Mapping[str, str], pending: PendingFiles) -> Layout:
    folder = agent.folder(environ)
    skills = Skills(folder / "skills", launch)
    if not agent.shell_variables:
        skills = replace(skills, source=agent.name)
    servers = [_server(agent, name, launch, environ) for name in agent.server_files]
    # Where the agent reads several files, take the one that already has the server, else one that exists.
    server = max(servers, key=lambda server: (server.find(pending) is not None, server.path.exists()))
    hook = _hook(agent, folder, launch)
    plugins = [folder / name for name in agent.plugin_lists if _lists_plugin(_settings(agent, folder / name, pending))]
    plugins += (path for pattern in agent.plugin_folders for path in folder.glob(pattern))
    unapproved: tuple[str, ...] = ()
    if agent.name == "codex" and isinstance(hook, JsonHook):
        unapproved = _unapproved(hook, _settings(agent, server.path, pending), bool(plugins), pending)
    return Layout((skills, server, hook), next(iter(plugins), None), unapproved)


def _server(agent: Agent, name: str, launch: Launch, environ: Mapping[str, str]) -> Part:
    is_moved = any(environ.get(variable) for variable, _ in agent.folder_variables)
    path = agent.folder(environ) / name.removeprefix("~/")
    if name.startswith("~/") and not is_moved:
        path = user_home(environ) / name.removeprefix("~/")
    if path.suffix == ".toml":
        return TomlServer(path, launch)
    file = SettingsFile(path, {}, agent.trailing_commas)
    server = Server(file, launch, agent.server_key, dict(agent.server_extras))
    if agent.name == "opencode":
        file = replace(file, blank={"$schema": "https://opencode.ai/config.json"})
        return replace(server, file=file, variables_key="environment", has_one_list=True)
    return server


def _hook(agent: Agent, folder: Path, launch: Launch) -> Part:
    events = tuple(event for moment, event in agent.hook_events.items() if moment not in ("command", "failure"))
    path = folder / agent.hook_file
    file = SettingsFile(path, trailing_commas=agent.trailing_commas)
    grouped = JsonHook(file, launch, agent.name, events, powershell=agent.powershell)
    flat = replace(grouped, file=replace(file, blank={"version": 1}), grouped=False)
    match agent.name:
        case "cursor":
            return replace(flat, extras={})
        case "copilot":
            return replace(flat, command_key="powershell" if os.name == "nt" else "bash")
        case "kimi":
            return TomlHook(path, launch, agent.name, events)
        case "opencode":
            return Script(path, launch, agent.name, "opencode/mematrix.js", ".opencode/plugins/mematrix.js", "// {}")
        case "hermes":
            script = Script(path, launch, agent.name, "hermes/plugin.txt", "hooks/hermes.py", "# {}")
            return HermesPlugin(script, SettingsFile(folder / agent.server_files[0]))
    return grouped


def _settings(agent: Agent, path: Path, pending: PendingFiles) -> dict[str, Any]:
    if path.suffix == ".toml":
        return _table(read_toml(pending, path).unwrap())
    return _table(SettingsFile(path, trailing_commas=agent.trailing_commas).read(pending).value)


def _unapproved(hook: JsonHook, settings: dict[str, Any], has_plugin: bool, pending: PendingFiles) -> tuple[str, ...]:
    """Approving a hook is the user's decision, so we only look at whether they have made it."""
    approvals = _table(_table(settings.get("hooks")).get("state"))

    def is_approved(event: str) -> bool:
        name = approval_name(event)
        if has_plugin:
            return any(key.startswith("mematrix@") and f":{name}:" in key for key in approvals)
        places = [at for at in hook.places(pending) if at[1] == event]
        paths = (hook.path, hook.path.resolve())
        return any(f"{path}:{name}:{at[2]}:{at[4]}" in approvals for at in places for path in paths)

    return tuple(event for event in hook.events if not is_approved(event))


def _lists_plugin(settings: dict[str, Any]) -> bool:
    """Whether an agent's settings say that the plugin is on, in any of the three ways that agents say it."""
    switches = {name: _table(entry).get("enabled", True) for name, entry in _table(settings.get("plugins")).items()}
    switches |= _table(settings.get("enabledPlugins"))
    # A plugin that came from no marketplace is listed only here.
    if isinstance(listed := settings.get("installedPlugins"), list):
        for entry in map(_table, listed):
            switches[f"{entry.get('name')}@"] = entry.get("enabled", True)
    return any(on and name.startswith("mematrix@") for name, on in switches.items())


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
