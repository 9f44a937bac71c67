"""Connecting the agents on this machine to Mematrix, disconnecting them, and checking how they stand."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from mematrix.agents.registry import AGENTS, Agent
from mematrix.errors import MematrixError, Problem, UsageError
from mematrix.features.caller import Caller
from mematrix.features.install.installer import AgentReport, apply, check
from mematrix.features.install.launch import Launch
from mematrix.i18n import listed, marked, tr
from mematrix.model.filters import several
from mematrix.store.disk.layout import FOLDER_NAME
from mematrix.store.disk.programs import own_command

_LEFT_ALONE = marked("Others can chat with it, so it was left alone. `mematrix install {name}` connects it.")


@dataclass(frozen=True, slots=True)
class Installed:
    """An agent whose settings can't be changed has an `error`, and does not stop the others."""

    agents: tuple[AgentReport, ...]


def install(caller: Caller, agents: str | Iterable[str] = (), *, dry_run: bool = False) -> Installed:
    named = list(several(agents))
    if not (chosen := _chosen(named)):
        remedy = tr("Name one, as in `mematrix install claude-code`. The agents are: {names}.", names=listed(AGENTS))
        raise MematrixError(tr("No agent was found on this machine."), remedy=remedy, code="no-agent")
    launch, reports = _launch(caller), []
    for agent in chosen:
        if agent.others_chat and not named and (problem := check(agent, launch)) and problem.code == "not-wired":
            reports.append(AgentReport(agent.name, notes=(tr(_LEFT_ALONE, name=agent.name),)))
        else:
            reports.append(apply(agent, launch, dry_run=dry_run))
    return Installed(tuple(reports))


def uninstall(caller: Caller, agents: str | Iterable[str] = ()) -> Installed:
    return Installed(tuple(apply(agent, _launch(caller), wanted=False) for agent in _chosen(agents)))


def wiring(caller: Caller) -> dict[Agent, Problem | None]:
    """Each agent on this machine, with what is wrong with its wiring. Changes nothing."""
    return {agent: check(agent, _launch(caller)) for agent in _chosen(())}


def _chosen(names: str | Iterable[str]) -> list[Agent]:
    """The agents with these names, or with none, those that are on this machine."""
    # People type the program's name as readily as ours.
    known = {name: agent for agent in AGENTS.values() for name in (agent.name, agent.client_prefix, *agent.programs)}
    given = [name.strip().lower() for name in several(names)]
    if unknown := [name for name in given if not name or name not in known]:
        message = tr("'{name}' is not an agent that Mematrix knows.", name=unknown[0])
        raise UsageError(message, remedy=tr("Choose: {names}.", names=listed(AGENTS)), code="unknown-agent")
    chosen = dict.fromkeys(known[name] for name in given)
    return list(chosen) or [agent for agent in AGENTS.values() if agent.is_present(os.environ)]


def _launch(caller: Caller) -> Launch:
    # An agent that is opened from a dock or a menu has none of the shell's variables, so an unusual store is named.
    if caller.store.folder == os.path.abspath(os.path.expanduser(f"~/{FOLDER_NAME}")):
        return Launch(own_command())
    return Launch(own_command(), caller.store.folder)
