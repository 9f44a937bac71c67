"""Entries in an agent's `config.toml`: Codex's server, and Kimi Code's hooks."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable

from mematrix.agents.registry import Agent
from mematrix.features.install.launch import Launch
from mematrix.features.install.parts import PartState
from mematrix.features.install.pending import PendingFiles, unreadable, unsafe_to_edit
from mematrix.features.install.rewriting import like_original, plain
from mematrix.features.install.settings_parts import found_server, hook_entries, hook_launch, hook_state


def read_toml(pending: PendingFiles, path: Path) -> Any:
    """The file as a tomlkit document, which can be edited. Its `unwrap` gives plain values."""
    try:
        return tomlkit.parse(plain(pending.read(path) or ""))
    except (TOMLKitError, RecursionError) as error:
        raise unreadable(path, f"not valid TOML ({error}).") from None


def _write(pending: PendingFiles, path: Path, document: Any, changed: str) -> None:
    before = pending.read(path)
    if before is not None and not before.strip():
        pending.note_empty(path, "", before)
    text = like_original(before or "", document.as_string())
    if not text.strip() and not path.is_symlink():
        pending.write(path, pending.original(path, ""))
        return
    pending.write(path, text)
    # Among dotted keys, tomlkit may put a table's header above settings that are not the table's.
    if _settings(read_toml(pending, path)) != _settings(document):
        raise unsafe_to_edit(path, changed)


def _settings(document: Any) -> dict[str, Any]:
    """Without empty tables, because one that only held other tables is not written."""
    return {key: value for key, value in document.unwrap().items() if value != {}}


@dataclass(frozen=True, slots=True)
class TomlServer:
    """The `[mcp_servers.mematrix]` table."""

    what: ClassVar[str] = "server"
    path: Path
    launch: Launch
    agent: Agent

    def find(self, pending: PendingFiles) -> PartState | None:
        servers = read_toml(pending, self.path).unwrap().get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise unreadable(self.path, '"mcp_servers" is not a table.')
        state = found_server(servers.get("mematrix"), self.launch)
        if state and state.ours and self._unpassed(servers["mematrix"]):
            return replace(state, outdated=True)
        return state

    def add(self, pending: PendingFiles) -> None:
        found = self.find(pending)
        if found and (not found.ours or (found.launch == self.launch and not found.outdated)):
            return
        document = read_toml(pending, self.path)
        if found:
            self._fill(document["mcp_servers"]["mematrix"])
        elif isinstance(document.get("mcp_servers"), InlineTable):
            document["mcp_servers"]["mematrix"] = self._fill({})
        else:
            # At the file's end, it can't come between another table and the comment above that.
            document.append("mcp_servers", {"mematrix": self._fill({})})
        _write(pending, self.path, document, "mcp_servers")

    def _fill(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Set what says how to start Mematrix. Whatever the user has added to the entry stays."""
        entry["command"], *entry["args"] = self.launch.server()
        if unpassed := self._unpassed(entry):
            entry["env_vars"] = [*entry.get("env_vars", []), *unpassed]
        if self.launch.home:
            entry.setdefault("env", tomlkit.inline_table())["MEMATRIX_HOME"] = self.launch.home
        else:
            entry.get("env", {}).pop("MEMATRIX_HOME", None)
        return entry

    def _unpassed(self, entry: dict[str, Any]) -> list[str]:
        return [name for name in self.agent.server_extras["env_vars"] if name not in entry.get("env_vars", [])]

    def remove(self, pending: PendingFiles) -> None:
        if (found := self.find(pending)) and found.ours:
            document = read_toml(pending, self.path)
            del document["mcp_servers"]["mematrix"]
            _write(pending, self.path, document, "mcp_servers")


@dataclass(frozen=True, slots=True)
class TomlHook:
    """One `[[hooks]]` table for each event."""

    what: ClassVar[str] = "hook"
    path: Path
    launch: Launch
    agent: Agent

    def find(self, pending: PendingFiles) -> PartState | None:
        hooks = read_toml(pending, self.path).unwrap().get("hooks", [])
        if not isinstance(hooks, list) or not all(isinstance(hook, dict) for hook in hooks):
            raise unreadable(self.path, '"hooks" is not a list of tables.')
        return hook_state([(str(hook.get("event")), hook) for hook in hooks], self.agent, self.launch)

    def add(self, pending: PendingFiles) -> None:
        found = self.find(pending)
        if found and (not found.ours or (found.launch == self.launch and not found.outdated)):
            return
        document = read_toml(pending, self.path)
        if "hooks" not in document:
            document["hooks"] = tomlkit.aot()
        present = {hook.get("event"): hook for hook in document["hooks"] if self._is_ours(hook)}
        for event, entry in hook_entries(self.agent, self.launch).items():
            if event in present:
                present[event].update(entry)
            else:
                document["hooks"].append(entry)
        _write(pending, self.path, document, "hooks")

    def remove(self, pending: PendingFiles) -> None:
        if not self.find(pending):
            return
        document = read_toml(pending, self.path)
        ours = [position for position, hook in enumerate(document["hooks"]) if self._is_ours(hook)]
        for position in reversed(ours):
            del document["hooks"][position]
        if isinstance(document["hooks"], AoT) and not document["hooks"]:
            del document["hooks"]  # or it would be written as `hooks = []`
        if ours:
            _write(pending, self.path, document, "hooks")

    def _is_ours(self, hook: dict[str, Any]) -> bool:
        present = hook_launch(hook)
        return bool(present and self.launch.could_have_written(present))
