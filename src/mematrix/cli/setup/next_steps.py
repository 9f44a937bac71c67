"""What `setup` offers at its end: those of import, install and search by meaning that apply on this machine."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import typer

from mematrix.agents.registry import AGENTS
from mematrix.api import Mematrix
from mematrix.cli.install import install
from mematrix.cli.output import fail, opened, say, short
from mematrix.cli.semantic import semantic
from mematrix.cli.setup.words import Words
from mematrix.cli.transfer import import_
from mematrix.errors import MematrixError
from mematrix.features.semantic import DOWNLOAD_MB, is_on
from mematrix.language.text import escape_invisible

_MOST_PATHS = 3
_YES = ("y", "yes", "ok", "sure", "是", "好", "好的", "要", "可以")


@dataclass(frozen=True, slots=True)
class _Step:
    reason: str
    command: str
    run: Callable[[], None]


def offer(words: Words, *, can_ask: bool) -> None:
    """Name each step with its command, and at a terminal run those that the user agrees to."""
    with opened() as memory:
        steps = list(_steps(memory, words, can_ask=can_ask))
    if steps:
        say(f"\n{words.steps}\n")
    for step in steps:
        say(escape_invisible(f"\n{step.reason}\n  mematrix {step.command}\n"))
        if can_ask and _agrees(words):
            try:
                with suppress(typer.Exit):  # how a command ends, once it has reported
                    step.run()
            except MematrixError as error:
                fail(error)


def _steps(memory: Mematrix, words: Words, *, can_ask: bool) -> Iterator[_Step]:
    if paths := [short(found.path) for found in memory.import_().found]:
        listed = ", ".join(paths[:_MOST_PATHS]) + ", …" * (len(paths) > _MOST_PATHS)
        yield _Step(words.import_.format(listed), "import", import_)
    with suppress(MematrixError):  # no agent is on this machine
        if agents := [AGENTS[each.agent].title for each in memory.install(dry_run=True).agents if each.changes]:
            yield _Step(words.install.format(", ".join(agents)), "install", install)
    if can_ask and not is_on():
        yield _Step(words.semantic.format(DOWNLOAD_MB), "semantic on", lambda: semantic("on"))


def _agrees(words: Words) -> bool:
    try:
        return input(f"{words.confirm} ").strip().lower() in _YES
    except EOFError:
        return False
