"""What `setup` offers at its end: a workspace, import, install, search by meaning and a remote, where they apply."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import typer

from mematrix.agents.registry import AGENTS
from mematrix.api import Mematrix
from mematrix.cli.inputs import agrees
from mematrix.cli.install import install
from mematrix.cli.memories.workspace import init
from mematrix.cli.output import fail, opened, say, short
from mematrix.cli.remote import remote
from mematrix.cli.semantic import semantic
from mematrix.cli.transfer import import_
from mematrix.errors import MematrixError
from mematrix.features.semantic import DOWNLOAD_MB, is_on
from mematrix.i18n import listed, marked, tr
from mematrix.language.text import escape_invisible

_MOST_PATHS = 3
_WORKSPACE = marked(
    "Make this project a workspace: a .mematrix folder that you commit, and that teammates can read. "
    "Importing {paths} needs one."
)
_SEMANTIC = marked("Turn on search by meaning, to find a memory without its exact words. It downloads {size} MB, once.")
_REMOTE = marked(
    "Have this memory on your other machines too, through a git repository of your own. "
    "Everything personal goes there, so it should be private."
)


@dataclass(frozen=True, slots=True)
class _Step:
    reason: str
    command: str
    run: Callable[[], None]


def offer(*, can_ask: bool) -> None:
    """Name each step with its command, and at a terminal run those that the user agrees to."""
    with opened() as memory:
        steps = list(_steps(memory, can_ask=can_ask))
    if steps:
        say("\n" + tr("## Next steps") + "\n")
    for step in steps:
        say(escape_invisible(f"\n{step.reason}\n  mematrix {step.command}\n"))
        if can_ask and agrees(tr("Do it now? [y/N]")):
            try:
                with suppress(typer.Exit):  # how a command ends, once it has reported
                    step.run()
            except MematrixError as error:
                fail(error)


def _steps(memory: Mematrix, *, can_ask: bool) -> Iterator[_Step]:
    found = memory.import_().found
    shared = [each.path for each in found if each.scope == "project"]
    if shared and not memory.workspace().path:
        yield _Step(tr(_WORKSPACE, paths=_listed(shared)), "workspace init", init)
    if found:
        paths = _listed([each.path for each in found])
        yield _Step(tr("Bring in the memory that you already have: {paths}", paths=paths), "import", import_)
    with suppress(MematrixError):  # no agent is on this machine
        if agents := [AGENTS[each.agent].title for each in memory.install(dry_run=True).agents if each.changes]:
            reason = tr("Connect your agents, so that they read this memory: {agents}", agents=listed(agents))
            yield _Step(reason, "install", install)
    if can_ask and not is_on():
        yield _Step(tr(_SEMANTIC, size=DOWNLOAD_MB), "semantic on", lambda: semantic("on"))
    with suppress(MematrixError):  # there is one, and git is missing
        if not memory.remote().url:
            yield _Step(tr(_REMOTE), "remote URL", _join_remote)


def _join_remote() -> None:
    with suppress(EOFError):
        if url := input(tr("The repository's address:") + " ").strip():
            remote(url)


def _listed(paths: list[str]) -> str:
    names = [short(path) for path in paths[:_MOST_PATHS]]
    if len(paths) > _MOST_PATHS:
        names.append("…")
    return listed(names)
