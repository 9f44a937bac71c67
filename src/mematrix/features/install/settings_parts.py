"""The server and the hooks, as entries in an agent's settings."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from mematrix.agents.registry import Agent
from mematrix.features.install.jsonc import Keys
from mematrix.features.install.launch import NEVER_FAIL, Launch, join, parse_hook, split
from mematrix.features.install.parts import Found, Part
from mematrix.features.install.settings import Settings


class Server(Part):
    """The MCP server's entry."""

    what = "server"

    def find(self) -> Found | None:
        entry = self.settings(self.path).table(self.agent.server_keys).get("mematrix")
        if entry is None:
            return None
        match entry:
            case {"command": str() as program, "args": [*args]} | {"command": [program, *args]}:
                words, variables = [program, *args], entry.get(self.agent.server_variables_key) or {}
            case _:
                return Found(ours=False)
        if not args or not all(isinstance(word, str) for word in words) or not isinstance(variables, dict):
            return Found(ours=False)
        present = Launch(tuple(words[:-1]), variables.get("MEMATRIX_HOME"))
        return Found(words[-1] == "mcp" and self.launch.could_have_written(present), present)

    def add(self) -> None:
        settings, found, env = self.settings(self.path), self.find(), self.agent.server_variables_key
        keys = (*self.agent.server_keys, "mematrix")
        if found and not found.ours:
            return
        wanted = self.agent.server_entry(self.launch.server(), settings.table(keys))
        if not found:
            entry = deepcopy({**self.agent.server_extras, **wanted})
            if not self.agent.client_prefix:
                entry[env] = {"MEMATRIX_SOURCE": self.agent.name}
            settings.put(keys, entry)
        # Key by key, so that whatever the user has added to the entry stays.
        for key, value in wanted.items():
            settings.put((*keys, key), value)
        if self.launch.home:
            settings.put((*keys, env, "MEMATRIX_HOME"), self.launch.home)
        elif "MEMATRIX_HOME" in settings.table((*keys, env)):
            settings.remove((*keys, env, "MEMATRIX_HOME"))

    def remove(self) -> None:
        if (found := self.find()) and found.ours:
            self.settings(self.path).remove((*self.agent.server_keys, "mematrix"))


def hook_entries(agent: Agent, launch: Launch) -> dict[str, dict[str, Any]]:
    """What belongs under each of the agent's events."""
    entries = {}
    for moment, wanted in agent.hook_events.items():
        event, _, matcher = wanted.partition(":")
        line = join(launch.hook(agent.name), powershell=agent.powershell)
        if moment in agent.strict_moments:
            # The event is named, since Copilot's have no name, and Cursor runs Claude Code's line with no input.
            line = join(launch.hook(agent.name, "--event", event), powershell=agent.powershell) + NEVER_FAIL
        entries[event] = agent.hook_entry(event, matcher, line)
    return entries


class Hooks(Part):
    """One entry for each event."""

    what = "hook"

    def find(self) -> Found | None:
        launches = [present for _, _, present in self._handlers(self._read())]
        if not launches:
            return None
        return Found(all(map(self.launch.could_have_written, launches)), launches[0])

    def add(self) -> None:
        settings, entries = self._read(), hook_entries(self.agent, self.launch)
        handlers = list(self._handlers(settings))
        ours = [(event, keys) for event, keys, present in handlers if self.launch.could_have_written(present)]
        for event, keys in ours:
            # Key by key, so that whatever the user has added to the handler stays.
            for key, value in entries[event].get("hooks", [entries[event]])[0].items():
                settings.put((*keys, key), value)
        if len(ours) < len(handlers):
            return  # The user has chosen how to run the hook, and so also when.
        for event, entry in entries.items():
            if event not in dict(ours):
                keys = self.agent.hook_keys(self.path, event)
                settings.put((*keys, len(settings.items(keys))), entry)
        # Cursor loads no hook from a file that lacks its "version".
        for key, value in self.agent.file_extras.get(self.path.name, {}).items():
            if key not in settings.table(()):
                settings.put((key,), value)

    def remove(self) -> None:
        settings = self._read()
        ours = [keys for _, keys, present in self._handlers(settings) if self.launch.could_have_written(present)]
        for keys in sorted(ours, reverse=True):
            is_alone_in_group = len(keys) > 3 and len(settings.get(keys[:-1])) == 1
            settings.remove(keys[:-2] if is_alone_in_group else keys)

    def places(self) -> dict[str, str]:
        """For each event, the numbers of the group and the handler that run `mematrix hook`."""
        handlers = self._handlers(self._read())
        return {event: ":".join(str(key) for key in keys if isinstance(key, int)) for event, keys, _ in handlers}

    def _read(self) -> Settings:
        return self.settings(self.path, is_strict=True)

    def _handlers(self, settings: Settings) -> Iterator[tuple[str, Keys, Launch]]:
        """The event, place and launch of each handler that runs `mematrix hook`."""
        for event in hook_entries(self.agent, self.launch):
            listed_at = self.agent.hook_keys(self.path, event)
            for keys, handler in _ungrouped(listed_at, settings.items(listed_at)):
                line = handler.get("command") or handler.get("bash") or handler.get("powershell")
                # Kimi Code has one list for all events, and each entry names its own.
                if handler.get("event", event) == event and (present := parse_hook(split(str(line)))):
                    yield event, keys, present


def _ungrouped(keys: Keys, entries: list[Any]) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """Claude Code's layout puts handlers in groups. Cursor's and Copilot's list them directly."""
    for index, entry in enumerate(entries):
        match entry:
            case {"hooks": list() as handlers}:
                yield from _ungrouped((*keys, index, "hooks"), handlers)
            case dict():
                yield (*keys, index), entry
