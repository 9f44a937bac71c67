"""Connecting the agents on this machine to Mematrix, disconnecting them, and checking how they stand."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from mematrix.agents.registry import AGENTS, Agent
from mematrix.errors import MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.install import installer
from mematrix.features.install.installer import AgentReport, Wiring
from mematrix.features.install.launch import Launch
from mematrix.model.filters import several
from mematrix.store.disk.layout import FOLDER_NAME
from mematrix.store.disk.programs import own_command


@dataclass(frozen=True, slots=True)
class Installed:
    """An agent whose settings can't be changed has an `error`, and does not stop the others."""

    agents: tuple[AgentReport, ...]


def install(caller: Caller, agents: str | Iterable[str] = (), *, dry_run: bool = False) -> Installed:
    named = list(several(agents))
    if not (chosen := _chosen(named)):
        raise MematrixError(
            "No agent was found on this machine.",
            remedy=f"Name one, as in `mematrix install claude-code`. The agents are: {', '.join(AGENTS)}.",
            code="no-agent",
        )
    launch, reports = _launch(caller), []
    for agent in chosen:
        if agent.others_chat and not named and installer.check(agent, launch, os.environ).state == "not wired":
            note = f"Others can chat with it, so it was left alone. `mematrix install {agent.name}` connects it."
            reports.append(AgentReport(agent.name, notes=(note,)))
        else:
            reports.append(installer.install(agent, launch, os.environ, dry_run=dry_run))
    return Installed(tuple(reports))


def uninstall(caller: Caller, agents: str | Iterable[str] = ()) -> Installed:
    return Installed(tuple(installer.uninstall(agent, _launch(caller), os.environ) for agent in _chosen(agents)))


def wiring(caller: Caller) -> tuple[Wiring, ...]:
    """How each agent on this machine stands: fine, or not wired, behind or broken and why. Changes nothing."""
    return tuple(installer.check(agent, _launch(caller), os.environ) for agent in _chosen(()))


def _chosen(names: str | Iterable[str]) -> list[Agent]:
    """The agents with these names, or with none, those that are on this machine."""
    # People type the program's name as readily as ours.
    known = {name: agent for agent in AGENTS.values() for name in (agent.name, agent.client_prefix, *agent.programs)}
    given = [name.strip().lower() for name in several(names)]
    if unknown := [name for name in given if not name or name not in known]:
        message = f"'{unknown[0]}' is not an agent that Mematrix knows."
        raise UsageError(message, remedy=f"Choose: {', '.join(AGENTS)}.", code="unknown-agent")
    chosen = dict.fromkeys(known[name] for name in given)
    return list(chosen) or [agent for agent in AGENTS.values() if agent.is_present(os.environ)]


def _launch(caller: Caller) -> Launch:
    # An agent that is opened from a dock or a menu has none of the shell's variables, so an unusual store is named.
    if caller.store.folder == os.path.abspath(os.path.expanduser(f"~/{FOLDER_NAME}")):
        return Launch(own_command())
    return Launch(own_command(), caller.store.folder)
