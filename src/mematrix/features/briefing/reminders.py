"""The memories that an agent is reminded of in the middle of a session: for a prompt, a file or a command."""

import os
import re
import zlib
from collections.abc import Collection, Iterable

from mematrix.features.briefing.watch import Guard
from mematrix.features.caller import Caller
from mematrix.language.protocol import END_OF_NOTES
from mematrix.ledger.view import View
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.paths import applies_to
from mematrix.model.record import Record
from mematrix.project.ties import tied_name


def key_of(record: Record) -> str:
    """What a session's record calls a memory. It changes with the words, so that a corrected memory is given again."""
    return f"{record.id}:{zlib.crc32((record.text + record.reason).encode(errors='replace')):x}"


def for_prompt(caller: Caller, view: View, prompt: str) -> list[Record]:
    """The memories that a prompt deserves, best first."""
    from mematrix.search import prompts

    found = _deliverable(view, prompts.for_prompt(view, prompt, caller.warn))
    if caller.project and (names := _named_files(caller, prompts.asking(prompt))):
        # A new file's rules would otherwise come only after it is written.
        tied = _most_needed(tied_to_files(view), names)
        found = [*found[:1], *tied, *found[1:]]
    return list({record.id: record for record in found}.values())


def for_failure(view: View, command: str, output: str) -> list[Record]:
    from mematrix.search import failures

    if END_OF_NOTES in output:  # It was we who stopped the command, and some agents report that as a failure.
        return []
    return _deliverable(view, failures.for_failure(view, command, output))


def guards(view: View) -> list[Guard]:
    """Every command pattern that holds in this project."""
    records = _deliverable(view, view.by_numbers(view.queries.with_patterns()).values())
    return [(key_of(one), pattern, pattern in one.block) for one in records for pattern in (*one.block, *one.before)]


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


def with_keys(view: View, keys: Iterable[str]) -> list[Record]:
    return _deliverable(view, view.queries.live_with_ids(*{key.rpartition(":")[0] for key in keys}))


def for_files(view: View, keys: Iterable[str], names: Collection[str]) -> list[Record]:
    """Of the memories with these keys, those that apply to a file named from the project's root, most needed first."""
    return _most_needed(with_keys(view, keys), names)


def _most_needed(records: Iterable[Record], names: Collection[str]) -> list[Record]:
    found = [record for record in records if any(applies_to(record, name) for name in names)]
    return sorted(found, key=lambda one: (not one.pinned, not kind_named(one.kind).is_urgent, -one.written))


def _deliverable(view: View, records: Iterable[Record]) -> list[Record]:
    return [view.presenter.followed(one) for one in records if view.is_current(one) and one.kind != HANDOFF]
