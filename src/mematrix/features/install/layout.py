"""Turns an agent's entry in the registry into the parts to install, and tells whether it has the plugin instead."""

import os
from typing import Any

from mematrix.agents.registry import Agent, PluginAgent, user_home
from mematrix.features.install.launch import Launch
from mematrix.features.install.parts import Part, Plugin, Skills
from mematrix.features.install.pending import PendingFiles
from mematrix.features.install.settings_parts import Hooks, Server, hook_entries


class Layout:
    """One agent's wiring on this machine."""

    def __init__(self, agent: Agent, launch: Launch) -> None:
        folder, home = agent.folder(os.environ), user_home(os.environ)
        self.pending = PendingFiles(folder, home)
        if any(os.environ.get(variable) for variable, _ in agent.folder_variables):
            home = folder
        paths = (home / name[2:] if name.startswith("~/") else folder / name for name in agent.server_files)
        servers = [Server(path, agent, launch, self.pending) for path in paths]
        # Where the agent reads several files, take the one that already has the server, else one that exists.
        servers.sort(key=lambda server: (server.find() is None, not server.path.exists()))
        hook_class = Plugin if isinstance(agent, PluginAgent) else Hooks
        hook = hook_class(agent.hook_path(folder), agent, launch, self.pending)
        self.parts: list[Part] = [Skills(folder / "skills", agent, launch, self.pending), *servers[:1], hook]

        lists = (folder / name for name in agent.plugin_lists)
        signs = [path for path in lists if _lists_plugin(hook.settings(path).table(()))]
        signs += (path for pattern in agent.plugin_folders for path in folder.glob(pattern))
        # The file or folder which shows that the Mematrix plugin is installed and on.
        self.plugin = next(iter(signs), None)

        places = dict.fromkeys(hook_entries(agent, launch), "" if self.plugin else "none")
        if isinstance(hook, Hooks) and not self.plugin:
            places |= hook.places()
        # The events whose hooks the agent skips until the user approves them.
        self.unapproved = [event for event, place in places.items() if agent.skips_hook(event, place, os.environ)]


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
