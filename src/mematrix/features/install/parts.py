"""The pieces that `install` puts into an agent, and the ones among them that are whole files of ours."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from mematrix.agents.registry import PluginAgent
from mematrix.errors import StorageError
from mematrix.features.install.launch import Launch, join, parse_hook
from mematrix.features.install.pending import PendingFiles

_PACKAGE = Path(__file__).resolve().parents[2]
# File format: this sentence is how we know our own files, so it is never reworded or translated.
_STAMP = "Written by `mematrix install`, which leaves this file alone once you edit it. sum="
_COMMENTS = {".md": "<!-- {} -->", ".py": "# {}", ".yaml": "# {}"}
_PLUGIN_COMMAND = re.compile(r"(?<=COMMAND = )\[.*\](?=;?$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class PartState:
    """A part as it stands in an agent's files. One that is not `ours` was written or edited by the user."""

    ours: bool
    launch: Launch | None = None
    outdated: bool = False


class Part(Protocol):
    """One piece of an agent's wiring. `add` and `remove` change only what is ours, and can be repeated."""

    what: ClassVar[str]

    @property
    def path(self) -> Path: ...

    def find(self, pending: PendingFiles) -> PartState | None: ...

    def add(self, pending: PendingFiles) -> None: ...

    def remove(self, pending: PendingFiles) -> None: ...


def shipped(in_wheel: str, in_checkout: str) -> Path:
    """A file that has one source, outside the package, and that the build copies into `data/`."""
    for path in (_PACKAGE / "data" / in_wheel, _PACKAGE.parent.parent / in_checkout):
        if path.exists():
            return path
    message = f"This copy of Mematrix lacks its data/{in_wheel}."
    raise StorageError(message, remedy="Install Mematrix again.", code="incomplete-install")


@dataclass(frozen=True, slots=True)
class Skills:
    """Copies of the skills in an agent's own skill folder."""

    what: ClassVar[str] = "skills"
    path: Path
    launch: Launch
    # The agent's name, if no variable of its shell tells us that it is the one who runs a command.
    source: str | None = None

    def find(self, pending: PendingFiles) -> PartState | None:
        copies = [(pending.read(file), text) for file, text in self._copies()]
        if all(copy is None for copy, _ in copies):
            return None
        edited = [copy for copy, _ in copies if copy is not None and _unstamped(copy) is None]
        behind = [copy for copy, text in copies if copy not in edited and text not in (_unstamped(copy or "") or "")]
        return PartState(ours=not edited, outdated=bool(behind))

    def add(self, pending: PendingFiles) -> None:
        copies = dict(self._copies())
        for file, text in copies.items():
            write_own(pending, file, text + self._here())
        for file in self._installed():
            if file not in copies:  # a skill that this version no longer has
                write_own(pending, file, None)

    def remove(self, pending: PendingFiles) -> None:
        for file in self._installed():
            write_own(pending, file, None)

    def _installed(self) -> list[Path]:
        return sorted(self.path.glob("mematrix-*/SKILL.md"))

    def _copies(self) -> Iterator[tuple[Path, str]]:
        for source in sorted(shipped("skills", "skills").glob("*/SKILL.md")):
            # Outside a plugin a skill gets no prefix, and a bare `setup` or `recall` would clash with others.
            name = source.parent.name
            text = source.read_text(encoding="utf-8").replace(f"\nname: {name}\n", f"\nname: mematrix-{name}\n", 1)
            yield self.path / f"mematrix-{name}" / "SKILL.md", text

    def _here(self) -> str:
        lines = [f"If `mematrix` is not on PATH, first try `{join(self.launch.command)}` in its place."]
        if self.launch.home:
            lines.append(f"The store is `{self.launch.home}`: set `MEMATRIX_HOME` to that for every command.")
        if self.source:
            lines.append(f"Set `MEMATRIX_SOURCE={self.source}` for every command, so that it is signed with your name.")
        return f"\n## On this machine\n\n{' '.join(lines)}\n"


@dataclass(frozen=True, slots=True)
class Script:
    """A small plugin that runs `mematrix hook`, for an agent whose hooks are code."""

    what: ClassVar[str] = "hook"
    path: Path
    launch: Launch
    agent: PluginAgent

    def find(self, pending: PendingFiles) -> PartState | None:
        text = pending.read(self.path)
        if text is None:
            return None
        body = _unstamped(text)
        if body is None or not (line := _PLUGIN_COMMAND.search(body)):
            return PartState(ours=False)
        words = json.loads(line[0])
        return PartState(ours=True, launch=parse_hook(words), outdated=body != self._running(words))

    def add(self, pending: PendingFiles) -> None:
        write_own(pending, self.path, self._running(self.launch.hook(self.agent.name)))

    def remove(self, pending: PendingFiles) -> None:
        write_own(pending, self.path, None)

    def _running(self, words: list[str]) -> str:
        # The build adds an ending, since tools that freeze a program leave Python files out of its data.
        files = (shipped(f"plugins/{Path(name).name}.txt", name) for name in self.agent.sources)
        source = "\n".join(file.read_text(encoding="utf-8") for file in files)
        return _PLUGIN_COMMAND.sub(lambda _: json.dumps(words, ensure_ascii=False), source)


def _unstamped(text: str) -> str | None:
    """The body of a file that is still as we wrote it, line ends aside."""
    body, _, stamp = text.replace("\r\n", "\n").rstrip("\n").rpartition("\n")
    if _stamp(body) not in stamp:
        return None
    return body


def _stamp(body: str) -> str:
    return f"{_STAMP}{zlib.crc32(body.encode()):08x}"


def write_own(pending: PendingFiles, path: Path, body: str | None) -> None:
    """Write a file of ours with a checksum in a closing comment, or delete it, unless the user has edited it."""
    present, comment = pending.read(path), _COMMENTS.get(path.suffix, "// {}")
    if present is None or _unstamped(present) is not None:
        pending.write(path, body and f"{body}\n{comment.format(_stamp(body))}\n")
