"""The server and the hooks, as entries in an agent's JSON or YAML settings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from mematrix.agents.registry import Agent
from mematrix.features.install.jsonc import JsonText, Keys
from mematrix.features.install.launch import NEVER_FAIL, Launch, join, parse_hook, split
from mematrix.features.install.parts import PartState, Script, write_own
from mematrix.features.install.pending import PendingFiles, unreadable
from mematrix.features.install.yaml_document import YamlDocument

Text = JsonText | YamlDocument


@dataclass(frozen=True, slots=True)
class SettingsFile:
    """A settings file. `blank` is what a new one holds, and so what counts as empty."""

    path: Path
    blank: Mapping[str, Any] = field(default_factory=dict)
    trailing_commas: bool = False

    def read(self, pending: PendingFiles, keys: tuple[str, ...] = (), shape: type = dict) -> Text:
        """The document, once it is known that these keys lead through objects to this shape, or to nothing."""
        text = pending.read(self.path) or ""
        document = self._parse(text)
        if not isinstance(document.value, dict):
            raise unreadable(self.path, "the top level is not an object.")
        for depth in range(1, len(keys) + 1):
            name, value = _label(keys[:depth]), document.get(keys[:depth])
            if depth == len(keys) and shape is list:
                if not isinstance(value, list | None):
                    raise unreadable(self.path, f'"{name}" is not a list.')
            elif not isinstance(value, dict | None):
                raise unreadable(self.path, f'"{name}" is not an object.')
        return document

    def _parse(self, text: str) -> Text:
        if self.path.suffix == ".yaml":
            return YamlDocument(text, self.path)
        if not text.strip("\ufeff \t\r\n"):
            text = json.dumps(self.blank, indent=2) + "\n"
        try:
            return JsonText(text, trailing_commas=self.trailing_commas)
        except json.JSONDecodeError as error:
            raise unreadable(self.path, f"not valid JSON ({error.msg}).", error.lineno) from None
        except ValueError as error:
            raise unreadable(self.path, f"not valid JSON ({error}).") from None

    def add(self, pending: PendingFiles, document: Text, keys: Keys, value: Any) -> None:
        """Add a new entry, and record which empty file or objects it went into, so that removal can restore them."""
        text = pending.read(self.path)
        if text is not None and document.value in ({}, self.blank):
            pending.note_empty(self.path, "", text)
            for key, setting in self.blank.items():
                document.put((key,), setting)
        for depth in range(1, len(keys)):
            parent = document.get(keys[: depth - 1])
            if isinstance(parent, dict) and keys[depth - 1] in parent and not document.get(keys[:depth]):
                pending.note_empty(self.path, _label(keys[:depth]), document.source(keys[:depth]))
        document.put(keys, value)
        pending.write(self.path, document.text)

    def remove(self, pending: PendingFiles, document: Text, keys: Keys) -> None:
        """Take out an entry, with the containers and the file that were made only to hold it."""
        document.remove(keys)
        while (keys := keys[:-1]) and _squeezed(document.source(keys)) in ("{}", "[]", ""):
            if (original := pending.original(self.path, _label(keys))) is not None:
                document.set_source(keys, original)
                break
            document.remove(keys)
        is_blank = _squeezed(document.text) in ("{}", "", _squeezed(json.dumps(self.blank)))
        original = pending.original(self.path, "")
        if is_blank and (original is not None or not self.path.is_symlink()):
            pending.write(self.path, original)  # None deletes a file that we made
        else:
            pending.write(self.path, document.text)


def _label(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _squeezed(text: str) -> str:
    return "".join(text.lstrip("\ufeff").split())


def found_server(entry: object, launch: Launch) -> PartState | None:
    """The state of the server entry named `mematrix`, in any agent's layout."""
    if entry is None:
        return None
    if not isinstance(entry, dict):
        return PartState(ours=False)
    words, args = entry.get("command"), entry.get("args", [])
    if not isinstance(words, list):
        if not isinstance(args, list):
            return PartState(ours=False)
        words = [words, *args]
    variables = entry.get("env", entry.get("environment")) or {}
    if len(words) < 2 or not all(isinstance(word, str) for word in words) or not isinstance(variables, dict):
        return PartState(ours=False)
    present = Launch(tuple(words[:-1]), variables.get("MEMATRIX_HOME"))
    return PartState(ours=words[-1] == "mcp" and launch.could_have_written(present), launch=present)


@dataclass(frozen=True, slots=True)
class Server:
    """The MCP server's entry."""

    what: ClassVar[str] = "server"
    file: SettingsFile
    launch: Launch
    agent: Agent

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def _keys(self) -> tuple[str, ...]:
        return *self.agent.server_keys, "mematrix"

    def find(self, pending: PendingFiles) -> PartState | None:
        return found_server(self.file.read(pending, self._keys[:-1]).get(self._keys), self.launch)

    def add(self, pending: PendingFiles) -> None:
        document, found = self.file.read(pending, self._keys[:-1]), self.find(pending)
        command, env = self.agent.server_entry(self.launch.server())
        if found is None:
            entry = deepcopy({**self.agent.server_extras, **command})
            if not self.agent.client_prefix:
                entry[env] = {"MEMATRIX_SOURCE": self.agent.name}
            if self.launch.home:
                entry.setdefault(env, {})["MEMATRIX_HOME"] = self.launch.home
            self.file.add(pending, document, self._keys, entry)
        elif found.ours:
            # Key by key, so that whatever the user has added to the entry stays.
            for key, value in command.items():
                document.put((*self._keys, key), value)
            if self.launch.home:
                document.put((*self._keys, env, "MEMATRIX_HOME"), self.launch.home)
            elif "MEMATRIX_HOME" in (document.get((*self._keys, env)) or {}):
                document.remove((*self._keys, env, "MEMATRIX_HOME"))
            pending.write(self.path, document.text)

    def remove(self, pending: PendingFiles) -> None:
        if (found := self.find(pending)) and found.ours:
            self.file.remove(pending, self.file.read(pending), self._keys)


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


def hook_state(handlers: Sequence[tuple[object, object]], agent: Agent, launch: Launch) -> PartState | None:
    """The state of our hooks, given the event and the handler of every hook in a file."""
    launches = [(event, present) for event, handler in handlers if (present := hook_launch(handler))]
    if not launches:
        return None
    ours = all(launch.could_have_written(present) for _, present in launches)
    is_missing = any(event not in dict(launches) for event in hook_entries(agent, launch))
    return PartState(ours, launches[0][1], outdated=ours and is_missing)


def hook_launch(handler: object) -> Launch | None:
    """How a handler starts Mematrix, if it does."""
    if not isinstance(handler, dict):
        return None
    lines = (handler.get(key) for key in ("command", "bash", "powershell"))
    return next((parse_hook(split(line)) for line in lines if isinstance(line, str)), None)


@dataclass(frozen=True, slots=True)
class JsonHook:
    """One entry for each event, in the object that `keys` lead to."""

    what: ClassVar[str] = "hook"
    file: SettingsFile
    launch: Launch
    agent: Agent
    keys: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.file.path

    def find(self, pending: PendingFiles) -> PartState | None:
        document = self._read(pending)
        handlers = [(event, document.get(keys)) for event, keys, _ in self._handlers(document)]
        state = hook_state(handlers, self.agent, self.launch)
        # Cursor loads no hook from a file that lacks its "version".
        if state and state.ours and not document.value.keys() >= self.file.blank.keys():
            return replace(state, outdated=True)
        return state

    def add(self, pending: PendingFiles) -> None:
        document, entries = self._read(pending), hook_entries(self.agent, self.launch)
        handlers = list(self._handlers(document))
        for event, keys, _ in (handler for handler in handlers if handler[2]):
            # Key by key, so that whatever the user has added to the handler stays.
            for key, value in entries[event].get("hooks", [entries[event]])[0].items():
                document.put((*keys, key), value)
            pending.write(self.path, document.text)
        if not all(is_ours for _, _, is_ours in handlers):
            return  # The user has chosen how to run the hook, and so also when.
        for event, entry in entries.items():
            if all(present != event for present, _, _ in handlers):
                keys = (*self.keys, event)
                self.file.add(pending, document, (*keys, len(document.get(keys) or [])), entry)
        for key in self.file.blank.keys() - document.value.keys():
            self.file.add(pending, document, (key,), self.file.blank[key])

    def remove(self, pending: PendingFiles) -> None:
        document = self._read(pending)
        for _, keys, is_ours in reversed(list(self._handlers(document))):
            if is_ours:
                is_alone_in_group = keys[-2] == "hooks" and len(document.get(keys[:-1])) == 1
                self.file.remove(pending, document, keys[:-2] if is_alone_in_group else keys)

    def places(self, pending: PendingFiles) -> dict[str, str]:
        """For each event, the numbers of the group and the handler that run `mematrix hook`."""
        handlers = self._handlers(self._read(pending))
        return {event: ":".join(str(key) for key in keys if isinstance(key, int)) for event, keys, _ in handlers}

    def _read(self, pending: PendingFiles) -> Text:
        for event in hook_entries(self.agent, self.launch):
            document = self.file.read(pending, (*self.keys, event), list)
        return document

    def _handlers(self, document: Text) -> Iterator[tuple[str, Keys, bool]]:
        """The event and place of each handler that runs `mematrix hook`, and whether `install` wrote it."""
        for event in hook_entries(self.agent, self.launch):
            for entry in _items(document, (*self.keys, event)):
                # Claude Code's layout puts handlers in groups. Cursor's and Copilot's list them directly.
                for keys in _items(document, (*entry, "hooks")) or [entry]:
                    if present := hook_launch(document.get(keys)):
                        yield event, keys, self.launch.could_have_written(present)


@dataclass(frozen=True, slots=True)
class ListedPlugin:
    """A script, its manifests, and its entry among the plugins that the agent loads."""

    what: ClassVar[str] = "hook"
    script: Script
    settings: SettingsFile

    @property
    def path(self) -> Path:
        return self.script.path

    def find(self, pending: PendingFiles) -> PartState | None:
        state = self.script.find(pending)
        has_manifests = all(pending.read(self.path.with_name(name)) for name in self.script.agent.manifests)
        if state and state.ours and not (has_manifests and "mematrix" in self._enabled(pending)):
            return replace(state, outdated=True)
        return state

    def add(self, pending: PendingFiles) -> None:
        self.script.add(pending)
        for name, text in self.script.agent.manifests.items():
            write_own(pending, self.path.with_name(name), text)
        if "mematrix" not in self._enabled(pending):
            entry = deepcopy(self.script.agent.switch[1]) or "mematrix"
            self.settings.add(pending, self.settings.read(pending), self._place(pending), entry)

    def remove(self, pending: PendingFiles) -> None:
        self.script.remove(pending)
        if pending.read(self.path) is None:
            for name in self.script.agent.manifests:
                write_own(pending, self.path.with_name(name), None)
            if "mematrix" in self._enabled(pending):
                self.settings.remove(pending, self.settings.read(pending), self._place(pending))

    def _enabled(self, pending: PendingFiles) -> list[object]:
        keys, entry = self.script.agent.switch
        return list(self.settings.read(pending, keys, dict if entry else list).get(keys) or [])

    def _place(self, pending: PendingFiles) -> Keys:
        keys, entry = self.script.agent.switch
        if entry:
            return *keys, "mematrix"
        return *keys, [*self._enabled(pending), "mematrix"].index("mematrix")


def _items(document: Text, keys: Keys) -> list[Keys]:
    items = document.get(keys)
    if not isinstance(items, list):
        return []
    return [(*keys, index) for index in range(len(items))]
