"""Turns an agent's entry in the registry into the parts to install, and tells whether it has the plugin instead."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mematrix.agents.registry import Agent, PluginAgent, user_home
from mematrix.features.install.launch import Launch
from mematrix.features.install.parts import Part, Script, Skills
from mematrix.features.install.pending import PendingFiles
from mematrix.features.install.settings_parts import JsonHook, ListedPlugin, Server, SettingsFile, hook_entries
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
    servers.sort(key=lambda server: (server.find(pending) is None, not server.path.exists()))
    hook = _hook(agent, folder, launch)
    plugins = [folder / name for name in agent.plugin_lists if _lists_plugin(_settings(agent, folder / name, pending))]
    plugins += (path for pattern in agent.plugin_folders for path in folder.glob(pattern))
    places = dict.fromkeys(hook_entries(agent, launch), "" if plugins else "none")
    if isinstance(hook, JsonHook) and not plugins:
        places |= hook.places(pending)
    unapproved = tuple(event for event, place in places.items() if agent.skips_hook(event, place, environ))
    return Layout((skills, *servers[:1], hook), next(iter(plugins), None), unapproved)


def _server(agent: Agent, name: str, launch: Launch, environ: Mapping[str, str]) -> Part:
    path = agent.folder(environ) / name.removeprefix("~/")
    if name.startswith("~/") and not any(environ.get(variable) for variable, _ in agent.folder_variables):
        path = user_home(environ) / name.removeprefix("~/")
    if path.suffix == ".toml":
        return TomlServer(path, launch, agent)
    return Server(_file(agent, path), launch, agent)


def _hook(agent: Agent, folder: Path, launch: Launch) -> Part:
    path, keys = agent.hook_place(folder)
    if isinstance(agent, PluginAgent) and agent.manifests:
        return ListedPlugin(Script(path, launch, agent), _file(agent, folder / agent.server_files[0]))
    if isinstance(agent, PluginAgent):
        return Script(path, launch, agent)
    if path.suffix == ".toml":
        return TomlHook(path, launch, agent)
    return JsonHook(replace(_file(agent, path), trailing_commas=False), launch, agent, keys)


def _file(agent: Agent, path: Path) -> SettingsFile:
    return SettingsFile(path, agent.file_extras.get(path.name, {}), agent.trailing_commas)


def _settings(agent: Agent, path: Path, pending: PendingFiles) -> dict[str, Any]:
    if path.suffix == ".toml":
        return _table(read_toml(pending, path).unwrap())
    return _table(_file(agent, path).read(pending).value)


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
