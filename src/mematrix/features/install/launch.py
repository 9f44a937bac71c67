"""The command line by which an agent starts Mematrix, and how to recognise one that `install` wrote."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from mematrix.store.disk.programs import AS_MODULE, own_command

# It means the same to sh and PowerShell, and cmd passes it on as words that the hook ignores.
NEVER_FAIL = " ; exit 0"


@dataclass(frozen=True, slots=True)
class Launch:
    """How to start Mematrix. `home` is the store, where it is not the usual one."""

    command: tuple[str, ...]
    home: str | None = None

    def server(self) -> list[str]:
        return [*self.command, "mcp"]

    def hook(self, agent: str, *options: str) -> list[str]:
        words = [*self.command, "hook", agent, *options]
        if self.home:
            # An option and not a variable, because no one way to set a variable suits every agent's shell.
            words += ["--home", self.home]
        return words

    def could_have_written(self, other: "Launch") -> bool:
        """Whether `install` wrote this command, perhaps before Mematrix was moved. If not, the user wrote it."""
        if other.command == self.command:
            return True
        program, *rest = other.command
        named = os.path.basename(program).startswith("mematrix") and not rest
        return os.path.isabs(program) and (named or tuple(rest) == AS_MODULE)


def parse_hook(words: list[str]) -> Launch | None:
    """The launch in a command line that runs `mematrix hook`, or None if it runs something else."""
    if "hook" not in words[1:]:
        return None
    at = words.index("hook", 1)
    command, options = tuple(words[:at]), words[at + 2 :]
    if command != own_command() and not any("mematrix" in os.path.basename(word) for word in command):
        return None
    if options[:1] == ["--event"]:
        options = options[2:]
    if len(options) == 2 and options[0] == "--home":
        return Launch(command, options[1])
    if options:
        # We never write other words, such as a pipe, so the user must have written this line.
        return Launch(tuple(words))
    return Launch(command)


def join(words: Sequence[str], *, powershell: bool = False) -> str:
    """One line for an agent's shell."""
    if os.name != "nt":
        return shlex.join(words)
    # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
    plain = [word.replace("\\", "/") for word in words]
    line = " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in plain)
    if powershell and line.startswith('"'):
        return f"& {line}"
    return line


def split(line: str) -> list[str]:
    """The words of a line that `join` could have made; none if its quotes don't close."""
    try:
        return shlex.split(line.removeprefix("& ").removesuffix(NEVER_FAIL))
    except ValueError:
        return []
