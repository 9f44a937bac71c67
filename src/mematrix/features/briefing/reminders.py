"""The memories that an agent is reminded of in the middle of a session: for a prompt, or for a file that it uses."""

import os
import re
import zlib
from collections.abc import Callable, Collection, Iterable

from mematrix.agents.registry import Agent
from mematrix.features.caller import Caller
from mematrix.ledger.view import View
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.paths import applies_to
from mematrix.model.record import Record
from mematrix.project.ties import tied_name


def key_of(record: Record) -> str:
    """What a session's record calls a memory. It changes with the words, so that a corrected memory is given again."""
    return f"{record.id}:{zlib.crc32((record.text + record.reason).encode(errors='replace')):x}"


def held_in_context(caller: Caller, view: View, agent: Agent) -> Callable[[Record], bool]:
    """Whether the agent has read a memory in its context files. They don't say when one has gone stale, so we do."""
    from mematrix.features.briefing.context_files import ContextFiles  # The file hook is quicker without it.

    files = ContextFiles(agent, caller.here.root if caller.workspace else None, caller.cwd, os.environ)
    return lambda record: files.holds(record) and not view.presenter.stale(record)


def for_prompt(caller: Caller, view: View, agent: Agent, prompt: str) -> list[Record]:
    """The memories that a prompt deserves, best first, less those in a block that the agent reads."""
    from mematrix.search import prompts

    found = _deliverable(view, prompts.for_prompt(view, prompt, caller.warn))
    if caller.project and (names := _named_files(caller, prompts.asking(prompt))):
        # A new file's rules would otherwise come only after it is written.
        tied = _most_needed(tied_to_files(view), names)
        found = [*found[:1], *tied, *found[1:]]
    if not (records := list({record.id: record for record in found}.values())):
        return []
    is_held = held_in_context(caller, view, agent)
    return [record for record in records if not is_held(record)]


def _named_files(caller: Caller, text: str) -> list[str]:
    """The words that could be paths, as names from the project's root. A word with no slash must name a file."""
    root = caller.here.root
    names: list[str] = []
    for word in re.findall(r"[\w./\\:~-]+", text, re.ASCII):
        word = word.rstrip(".:").replace("\\", "/")
        if "//" not in word and ("/" in word or ("." in word and os.path.isfile(os.path.join(caller.cwd, word)))):
            paths = (os.path.normpath(os.path.join(folder, word)) for folder in (caller.cwd, root))
            names += (path[len(root) + 1 :] for path in paths if path.startswith(os.path.join(root, "")))
    return [name.replace(os.sep, "/") for name in dict.fromkeys(names)]


def tied_to_files(view: View) -> list[Record]:
    """The memories that are tied to any of this project's files."""
    return _deliverable(view, view.queries.tied_to_files())


def globs(record: Record) -> list[str]:
    return [*record.paths, *map(tied_name, record.files)]


def for_files(view: View, keys: Iterable[str], names: Collection[str]) -> list[Record]:
    """Of the memories with these keys, those that apply to a file named from the project's root, most needed first."""
    return _most_needed(
        _deliverable(view, view.queries.live_with_ids(*{key.rpartition(":")[0] for key in keys})), names
    )


def _most_needed(records: Iterable[Record], names: Collection[str]) -> list[Record]:
    found = [record for record in records if any(applies_to(record, name) for name in names)]
    return sorted(found, key=lambda one: (not one.pinned, not kind_named(one.kind).is_urgent, -one.written))


def _deliverable(view: View, records: Iterable[Record]) -> list[Record]:
    return [record for record in records if view.is_current(record) and record.kind != HANDOFF]
