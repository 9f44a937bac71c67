"""The server and the hooks, as entries in an agent's JSON or YAML settings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from mematrix.features.install.jsonc import JsonText, Keys
from mematrix.features.install.launch import Launch, join, parse_hook, split
from mematrix.features.install.parts import PartState, Script, write_own
from mematrix.features.install.pending import PendingFiles, unreadable
from mematrix.features.install.yaml_document import YamlDocument
from mematrix.version import __version__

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
    """The MCP server's entry. `extras` are the further keys that the agent wants in a new one."""

    what: ClassVar[str] = "server"
    file: SettingsFile
    launch: Launch
    key: str
    extras: Mapping[str, Any]
    variables_key: str = "env"
    # The program and its arguments are one list under "command", and there is no "args".
    has_one_list: bool = False

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def _keys(self) -> tuple[str, str]:
        return self.key, "mematrix"

    def find(self, pending: PendingFiles) -> PartState | None:
        return found_server(self.file.read(pending, self._keys[:1]).get(self._keys), self.launch)

    def add(self, pending: PendingFiles) -> None:
        document, found = self.file.read(pending, self._keys[:1]), self.find(pending)
        words = self.launch.server()
        env = self.variables_key
        command: dict[str, Any] = {"command": words[0], "args": words[1:]}
        if self.has_one_list:
            command = {"command": words}
        if found is None:
            entry = deepcopy({**self.extras, **command})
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


def hook_state(lines: Sequence[tuple[object, object]], events: tuple[str, ...], launch: Launch) -> PartState | None:
    """The state of our hooks, given the event and the command line of every hook in a file."""
    launches = [(event, present) for event, line in lines if (present := hook_launch(line))]
    if not launches:
        return None
    ours = all(launch.could_have_written(present) for _, present in launches)
    is_missing = any(event.partition(":")[0] not in dict(launches) for event in events)
    return PartState(ours, launches[0][1], outdated=ours and is_missing)


def hook_launch(line: object) -> Launch | None:
    if not isinstance(line, str):
        return None
    return parse_hook(split(line))


@dataclass(frozen=True, slots=True)
class JsonHook:
    """One entry for each event. They have no timeout, which each agent reads in its own unit."""

    what: ClassVar[str] = "hook"
    file: SettingsFile
    launch: Launch
    agent: str
    events: tuple[str, ...]
    # Claude Code's layout puts each handler in a group of its own; Cursor's and Copilot's list them directly.
    grouped: bool = True
    command_key: str = "command"
    extras: Mapping[str, Any] = field(default_factory=lambda: {"type": "command"})
    powershell: bool = False

    @property
    def path(self) -> Path:
        return self.file.path

    def find(self, pending: PendingFiles) -> PartState | None:
        document = self._read(pending)
        lines = [(keys[1], document.get((*keys, self.command_key))) for keys, _ in self._handlers(document)]
        return hook_state(lines, self.events, self.launch)

    def add(self, pending: PendingFiles) -> None:
        document = self._read(pending)
        line = join(self.launch.hook(self.agent), powershell=self.powershell)
        handlers = list(self._handlers(document))
        for keys in (keys for keys, is_ours in handlers if is_ours):
            document.put((*keys, self.command_key), line)
            pending.write(self.path, document.text)
        if not all(is_ours for _, is_ours in handlers):
            return  # The user has chosen how to run the hook, and so also when.
        for event, _, matcher in (event.partition(":") for event in self.events):
            if all(keys[1] != event for keys, _ in handlers):
                entry = {**self.extras, self.command_key: line}
                if self.grouped and matcher:
                    entry = {"matcher": matcher, "hooks": [entry]}
                elif self.grouped:
                    entry = {"hooks": [entry]}
                self.file.add(pending, document, ("hooks", event, len(document.get(("hooks", event)) or [])), entry)

    def remove(self, pending: PendingFiles) -> None:
        document = self._read(pending)
        for keys, is_ours in reversed(list(self._handlers(document))):
            if is_ours:
                alone = self.grouped and len(document.get(keys[:-1])) == 1
                self.file.remove(pending, document, keys[:-2] if alone else keys)

    def places(self, pending: PendingFiles) -> list[Keys]:
        """The keys that lead to each handler that runs `mematrix hook`."""
        return [keys for keys, _ in self._handlers(self._read(pending))]

    def _read(self, pending: PendingFiles) -> Text:
        for event in self.events:
            document = self.file.read(pending, ("hooks", event.partition(":")[0]), list)
        return document

    def _handlers(self, document: Text) -> Iterator[tuple[Keys, bool]]:
        """The place of each handler that runs `mematrix hook`, and whether `install` wrote it."""
        places = [place for event in self.events for place in _items(document, ("hooks", event.partition(":")[0]))]
        if self.grouped:
            places = [place for group in places for place in _items(document, (*group, "hooks"))]
        for keys in places:
            if present := hook_launch(document.get((*keys, self.command_key))):
                yield keys, self.launch.could_have_written(present)


@dataclass(frozen=True, slots=True)
class HermesPlugin:
    """A script, its manifest, and its name in the list of the plugins that Hermes loads."""

    what: ClassVar[str] = "hook"
    _LIST: ClassVar[tuple[str, str]] = ("plugins", "enabled")
    script: Script
    settings: SettingsFile

    @property
    def path(self) -> Path:
        return self.script.path

    def find(self, pending: PendingFiles) -> PartState | None:
        state = self.script.find(pending)
        is_whole = "mematrix" in self._enabled(pending) and pending.read(self.path.with_name("plugin.yaml"))
        if state and state.ours and not is_whole:
            return replace(state, outdated=True)
        return state

    def add(self, pending: PendingFiles) -> None:
        self.script.add(pending)
        manifest = f"name: mematrix\nversion: {__version__}\ndescription: Gives Hermes your Mematrix memory.\n"
        write_own(pending, self.path.with_name("plugin.yaml"), manifest)
        if "mematrix" not in (names := self._enabled(pending)):
            self.settings.add(pending, self.settings.read(pending), (*self._LIST, len(names)), "mematrix")

    def remove(self, pending: PendingFiles) -> None:
        self.script.remove(pending)
        if pending.read(self.path) is None:
            write_own(pending, self.path.with_name("plugin.yaml"), None)
            if "mematrix" in (names := self._enabled(pending)):
                self.settings.remove(pending, self.settings.read(pending), (*self._LIST, names.index("mematrix")))

    def _enabled(self, pending: PendingFiles) -> list[object]:
        return self.settings.read(pending, self._LIST, list).get(self._LIST) or []


def _items(document: Text, keys: Keys) -> list[Keys]:
    items = document.get(keys)
    if not isinstance(items, list):
        return []
    return [(*keys, index) for index in range(len(items))]
