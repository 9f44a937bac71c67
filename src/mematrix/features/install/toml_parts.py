"""Entries in an agent's `config.toml`: Codex's server, and Kimi Code's hooks.

tomlkit deletes the comments that follow a table along with it, and may add a table between the next one and its
comment. So we add and remove plain lines, check the result by parsing it, and use tomlkit only if that fails.
"""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import tomlkit

from mematrix.features.install.launch import Launch, join
from mematrix.features.install.parts import PartState
from mematrix.features.install.pending import PendingFiles, unreadable
from mematrix.features.install.settings_parts import found_server, hook_launch, hook_state

Settings = dict[str, Any]

# Codex strips a server's environment down to the basics, and passes on only the variables that are named.
_PASSED_ON = ["MEMATRIX_HOME", "MEMATRIX_SOURCE", "XDG_CACHE_HOME"]


def read_toml(pending: PendingFiles, path: Path) -> Settings:
    try:
        return tomllib.loads((pending.read(path) or "").removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise unreadable(path, f"not valid TOML ({error})") from None


@dataclass(frozen=True, slots=True)
class TomlServer:
    """The `[mcp_servers.mematrix]` table."""

    what: ClassVar[str] = "server"
    path: Path
    launch: Launch

    def find(self, pending: PendingFiles) -> PartState | None:
        servers = read_toml(pending, self.path).get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise unreadable(self.path, '"mcp_servers" is not a table')
        return found_server(servers.get("mematrix"), self.launch)

    def add(self, pending: PendingFiles) -> None:
        found = self.find(pending)
        if found and (not found.ours or found.launch == self.launch):
            return
        command, *args = self.launch.server()
        settings = read_toml(pending, self.path)
        entry = settings.setdefault("mcp_servers", {}).setdefault("mematrix", {})
        entry.update(command=command, args=args, **({} if found else {"env_vars": _PASSED_ON}))
        if self.launch.home:
            entry.setdefault("env", {})["MEMATRIX_HOME"] = self.launch.home
        else:
            entry.get("env", {}).pop("MEMATRIX_HOME", None)
        _write(pending, self.path, settings, "mcp_servers", add={"mematrix": entry})

    def remove(self, pending: PendingFiles) -> None:
        if (found := self.find(pending)) and found.ours:
            settings = read_toml(pending, self.path)
            del settings["mcp_servers"]["mematrix"]
            _write(pending, self.path, settings, "mcp_servers", drop=lambda servers: list(servers) == ["mematrix"])


@dataclass(frozen=True, slots=True)
class TomlHook:
    """One `[[hooks]]` table for each event."""

    what: ClassVar[str] = "hook"
    path: Path
    launch: Launch
    agent: str
    events: tuple[str, ...]

    def find(self, pending: PendingFiles) -> PartState | None:
        hooks = read_toml(pending, self.path).get("hooks", [])
        if not isinstance(hooks, list) or not all(isinstance(hook, dict) for hook in hooks):
            raise unreadable(self.path, '"hooks" is not a list of tables')
        return hook_state([(str(hook.get("event")), hook.get("command")) for hook in hooks], self.events, self.launch)

    def add(self, pending: PendingFiles) -> None:
        found = self.find(pending)
        if found and not found.ours:
            return
        settings, line = read_toml(pending, self.path), join(self.launch.hook(self.agent))
        present = list(filter(self._is_ours, settings.setdefault("hooks", [])))
        for hook in present:
            hook["command"] = line
        missing = [event for event in self.events if all(hook.get("event") != event for hook in present)]
        new = [{"event": event, "command": line} for event in missing]
        settings["hooks"] += new
        _write(pending, self.path, settings, "hooks", add=new)

    def remove(self, pending: PendingFiles) -> None:
        if self.find(pending):
            settings = read_toml(pending, self.path)
            settings["hooks"] = [hook for hook in settings["hooks"] if not self._is_ours(hook)]
            _write(pending, self.path, settings, "hooks", drop=lambda hooks: self._is_ours(hooks[0]))

    def _is_ours(self, hook: Settings) -> bool:
        present = hook_launch(hook.get("command"))
        return bool(present and self.launch.could_have_written(present))


def _write(
    pending: PendingFiles,
    path: Path,
    settings: Settings,
    key: str,
    add: Any = None,
    drop: Callable[[Any], bool] | None = None,
) -> None:
    """Make a file hold `settings`, by appending the tables in `add` under `key`, or by dropping some of those there."""
    before = pending.read(path)
    text = _without_tables(before or "", key, drop) if drop else before or ""
    if add:
        if before is not None and not before.strip():
            pending.note_empty(path, "", before)
        newline = "\r\n" if "\r\n" in text else "\n"
        text += (newline if text else "") + tomlkit.dumps({key: add}).replace("\n\n", "\n").replace("\n", newline)
    if not _holds(text, settings, key):
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        document = tomlkit.parse((before or "").removeprefix(mark))
        _update(document, {key: settings[key]}, whole=False)
        text = mark + tomlkit.dumps(document)
    if not _holds(text, settings, key):
        raise unreadable(path, f'"{key}" is laid out in a way that can\'t be edited safely')
    pending.write(path, text if text.strip() or path.is_symlink() else pending.original(path, ""))


def _parsed(text: str) -> Settings | None:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError:
        return None


def _holds(text: str, settings: Settings, key: str) -> bool:
    return (found := _parsed(text)) is not None and {key: type(settings[key])(), **found} == settings


def _without_tables(text: str, key: str, drop: Callable[[Any], bool]) -> str:
    """The text less some tables' lines, and the one line break that came with them. Comments stay."""
    # Inside a string or an array of several lines, a line that starts with "[" is no header, and what precedes it
    # is not valid.
    starts = [0]
    for found in re.finditer(r"(?m)^[ \t]*\[", text):
        if _parsed(text[starts[-1] : found.start()]) is not None:
            starts.append(found.start())
    kept, was_ours, unended = "", False, None
    for table in (text[start:end] for start, end in pairwise((*starts, len(text)))):
        value = (_parsed(table) or {}).get(key) if table.lstrip("\ufeff \t").startswith("[") else None
        is_ours = bool(value and drop(value))
        if is_ours and not was_ours:
            shorter = kept.removesuffix("\n").removesuffix("\r")
            # With no blank line before the table, the file had no final line break when we added to it.
            kept, unended = (shorter, None) if shorter.endswith("\n") else (kept, (kept, shorter))
        was_ours = is_ours
        lines = re.findall(r"[^\n]*\n|[^\n]+", table)
        kept += "".join(line for line in lines if not is_ours or not line.strip() or line.lstrip().startswith("#"))
    return unended[1] if unended and kept == unended[0] else kept


def _update(present: Any, wanted: Any, *, whole: bool = True) -> None:
    """Change only what differs in a tomlkit table."""
    for key in [key for key in present if key not in wanted] if whole else ():
        del present[key]
    for key, value in wanted.items():
        old = present.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            _update(old, value)
        elif isinstance(old, list) and len(old) == len(value) and all(isinstance(item, dict) for item in value):
            for pair in zip(old, value, strict=True):
                _update(*pair)
        elif isinstance(old, list) and old != value:
            old.clear()
            old.extend(value)
        elif key == "env":
            # A table with a header would come between the next table and the comment above it.
            present[key] = tomlkit.inline_table()
            present[key].update(value)
        elif old != value:
            present[key] = value
