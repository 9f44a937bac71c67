"""The pieces that `install` puts into an agent, and the ones among them that are whole files of ours."""

import json
import re
import zlib
from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from mematrix.agents.registry import Agent, PluginAgent
from mematrix.errors import StorageError
from mematrix.features.install.launch import Launch, join, parse_hook
from mematrix.features.install.pending import PendingFiles
from mematrix.features.install.settings import Settings
from mematrix.i18n import tr

_PACKAGE = Path(__file__).resolve().parents[2]
# File format: this sentence is how we know our own files, so it is never reworded or translated.
_STAMP = "Written by `mematrix install`, which leaves this file alone once you edit it. sum="
_COMMENTS = {".md": "<!-- {} -->", ".py": "# {}", ".yaml": "# {}"}
_PLUGIN_COMMAND = re.compile(r"(?<=COMMAND = )\[.*\](?=;?$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Found:
    """A part as it stands in an agent's files. One that is not `ours` was written or edited by the user."""

    ours: bool
    launch: Launch | None = None


@dataclass(frozen=True)
class Part(ABC):
    """One piece of an agent's wiring. `add` and `remove` change only what is ours, and can be repeated."""

    what: ClassVar[str]
    path: Path
    agent: Agent
    launch: Launch
    pending: PendingFiles

    @abstractmethod
    def find(self) -> Found | None: ...

    @abstractmethod
    def add(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def settings(self, path: Path, *, is_strict: bool = False) -> Settings:
        blank = self.agent.file_extras.get(path.name, {})
        return Settings(self.pending, path, blank, trailing_commas=self.agent.trailing_commas and not is_strict)

    def write_own(self, path: Path, body: str | None) -> None:
        """Write a file of ours with a checksum in a closing comment, or delete it, unless the user has edited it."""
        present, comment = self.pending.read(path), _COMMENTS.get(path.suffix, "// {}")
        if present is None or _unstamped(present) not in (None, body):
            self.pending.write(path, body and f"{body}\n{comment.format(_stamp(body))}\n")


class Skills(Part):
    """Copies of the skills in an agent's own skill folder."""

    what = "skills"

    def find(self) -> Found | None:
        copies = [copy for copy in map(self.pending.read, self._installed()) if copy is not None]
        if not copies:
            return None
        return Found(ours=all(map(_unstamped, copies)))

    def add(self) -> None:
        texts: dict[Path, str | None] = dict.fromkeys(self._installed())  # This version may no longer have some.
        for source in sorted(_shipped("skills", "skills").glob("*/SKILL.md")):
            # Outside a plugin a skill gets no prefix, and a bare `setup` or `recall` would clash with others.
            name = source.parent.name
            text = source.read_text(encoding="utf-8").replace(f"\nname: {name}\n", f"\nname: mematrix-{name}\n", 1)
            texts[self.path / f"mematrix-{name}" / "SKILL.md"] = text + self._here()
        for file, body in texts.items():
            self.write_own(file, body)

    def remove(self) -> None:
        for file in self._installed():
            self.write_own(file, None)

    def _installed(self) -> list[Path]:
        return sorted(self.path.glob("mematrix-*/SKILL.md"))

    def _here(self) -> str:
        lines = [f"If `mematrix` is not on PATH, first try `{join(self.launch.command)}` in its place."]
        if self.launch.home:
            lines.append(f"The store is `{self.launch.home}`: set `MEMATRIX_HOME` to that for every command.")
        if not self.agent.shell_variables:  # Nothing in its shell tells us that it is the one who runs a command.
            name = self.agent.name
            lines.append(f"Set `MEMATRIX_SOURCE={name}` for every command, so that it is signed with your name.")
        return f"\n## On this machine\n\n{' '.join(lines)}\n"


class Plugin(Part):
    """A script that runs `mematrix hook`, for an agent whose hooks are code, with its manifests and its switch."""

    what = "hook"
    agent: PluginAgent

    def find(self) -> Found | None:
        text = self.pending.read(self.path)
        if text is None:
            return None
        if line := _PLUGIN_COMMAND.search(_unstamped(text) or ""):
            return Found(ours=True, launch=parse_hook(json.loads(line[0])))
        return Found(ours=False)

    def add(self) -> None:
        # The build adds an ending, since tools that freeze a program leave Python files out of its data.
        files = (_shipped(f"plugins/{Path(name).name}.txt", name) for name in self.agent.sources)
        source = "\n".join(file.read_text(encoding="utf-8") for file in files)
        command = json.dumps(self.launch.hook(self.agent.name), ensure_ascii=False)
        self.write_own(self.path, _PLUGIN_COMMAND.sub(lambda _: command, source))
        for name, text in self.agent.manifests.items():
            self.write_own(self.path.with_name(name), text)
        self._switch(on=True)

    def remove(self) -> None:
        self.write_own(self.path, None)
        if self.pending.read(self.path) is None:
            for name in self.agent.manifests:
                self.write_own(self.path.with_name(name), None)
            self._switch(on=False)

    def _switch(self, *, on: bool) -> None:
        keys, entry = self.agent.switch
        if not keys:
            return
        settings = self.settings(self.pending.folder / self.agent.server_files[0])
        names = list(settings.table(keys) if entry else settings.items(keys))
        place = (*keys, "mematrix" if entry else [*names, "mematrix"].index("mematrix"))
        if on and "mematrix" not in names:
            settings.put(place, deepcopy(entry) or "mematrix")
        elif not on and "mematrix" in names:
            settings.remove(place)


def _shipped(in_wheel: str, in_checkout: str) -> Path:
    """A file that has one source, outside the package, and that the build copies into `data/`."""
    for path in (_PACKAGE / "data" / in_wheel, _PACKAGE.parent.parent / in_checkout):
        if path.exists():
            return path
    message = tr("This copy of Mematrix lacks its {path}.", path=f"data/{in_wheel}")
    raise StorageError(message, remedy=tr("Install Mematrix again."), code="incomplete-install")


def _unstamped(text: str) -> str | None:
    """The body of a file that is still as we wrote it, line ends aside."""
    body, _, stamp = text.replace("\r\n", "\n").rstrip("\n").rpartition("\n")
    if _stamp(body) not in stamp:
        return None
    return body


def _stamp(body: str) -> str:
    return f"{_STAMP}{zlib.crc32(body.encode()):08x}"
