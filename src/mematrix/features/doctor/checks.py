"""What `doctor` looks for. Nothing here changes a memory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mematrix.agents.registry import AGENTS
from mematrix.errors import MematrixError, Problem
from mematrix.features.blocks import upkeep
from mematrix.features.caller import Caller
from mematrix.features.doctor.hooks import silence
from mematrix.features.install.run import wiring as agents_wiring
from mematrix.features.projects.all_projects import gone_folders
from mematrix.features.review.finding import find
from mematrix.language.text import count
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING
from mematrix.model.record import ArchiveEvent, Record
from mematrix.search.meaning import model_problem
from mematrix.store.disk import files, git, remote
from mematrix.store.disk.folders import has_remote
from mematrix.store.disk.layout import Store, is_conflict_copy
from mematrix.store.disk.settings import read_settings
from mematrix.store.index import audit, database
from mematrix.store.index.index import Index
from mematrix.store.index.queries import Queries

FAULT, NOTICE = "fault", "notice"
_FIX = "Run `mematrix doctor --fix`."
_QUOTED_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class Finding:
    level: str  # "fault" if it needs mending, or "notice" if it is only worth a look
    check: str  # its code, such as "repeated-id"
    path: str
    line: int | None
    problem: str
    remedy: str
    id: str | None = None  # of the memory concerned
    fixable: bool = field(default=False, kw_only=True)  # by --fix

    def __str__(self) -> str:
        return Problem(self.check, self.problem, path=self.path, line=self.line or 0).message


def _about(record: Record, level: str, check: str, problem: str, remedy: str, *, fixable: bool = False) -> Finding:
    return Finding(level, check, record.path, record.line, problem, remedy, record.id, fixable=fixable)


def _finding(level: str, problem: Problem, check: str = "", *, fixable: bool = False) -> Finding:
    check = check or problem.code
    sentence = problem.cause[:1].upper() + problem.cause[1:]  # `--json` gives it apart from its path
    return Finding(level, check, problem.path, problem.line or None, sentence, problem.remedy, fixable=fixable)


def everything(caller: Caller) -> list[Finding]:
    view = caller.view(Reach.OWN)
    found: list[Finding] = []
    for index in view.indexes:
        if os.path.lexists(index.store.folder):
            found += (*_folder(index), *_settings(index.store), *_files(index), *_merges(view, index))
    found += (*_shared_ids(view), *_secrets(view), *_of_review(caller, view))
    found += (*_blocks(caller), *_agents(caller), *_machine(caller))
    return list(dict.fromkeys(found))


def indexes(caller: Caller) -> Iterator[Finding]:
    """Rebuild any index that disagrees with the files. The finding about a rebuilt index is marked `fixable`."""
    for index in caller.view().indexes:
        path = database.path_for(index.store.folder)
        try:
            if index.store.exists() and not audit.is_sound(index, caller.now()):
                audit.discard(index)
                yield Finding(NOTICE, "index", path, None, "The index was damaged.", "It is rebuilt.", fixable=True)
        except MematrixError as error:
            yield Finding(NOTICE, "index", path, None, error.message, error.remedy)


def _folder(index: Index) -> Iterator[Finding]:
    store = index.store
    try:
        store.check_format()
    except MematrixError as error:
        yield Finding(FAULT, "format", store.path("README.md"), None, error.message, error.remedy)
    for path in (store.folder, *map(store.path, index.listing.stamps)):
        try:
            files.check_writable(path)
        except MematrixError as error:
            # A single file may be read-only on purpose, so that is only a notice.
            yield _finding(FAULT if path == store.folder else NOTICE, error.problem, "read-only")
    for path in index.listing.leftovers:
        yield Finding(NOTICE, "leftover", path, None, "An interrupted write left this behind.", _FIX, fixable=True)
    if store.exists() and store.allows(store.folder):
        if not store.project_root:
            yield from _unread(store)
        yield from _git_files(store)


def _unread(store: Store) -> Iterator[Finding]:
    """Markdown files at the top of the personal store, where they are never read."""
    with suppress(OSError):
        for name in os.listdir(store.folder):
            if name.lower().endswith(".md") and not name.lower().startswith(("readme", ".")):
                problem, remedy = "No file at the top of the store is read.", "Move it into global/."
                yield Finding(NOTICE, "unread", store.path(name), None, problem, remedy)


def _git_files(store: Store) -> Iterator[Finding]:
    """The files that a store needs when it is in a git repository."""
    if not git.enclosing(os.path.realpath(store.folder)):
        return
    for name, needed, harm in (
        (".gitattributes", "merge=union", "Two branches that add memories will conflict."),
        (".gitignore", ".lock", "Git may commit the lock."),
    ):
        path = store.path(name)
        if not os.path.lexists(path):
            yield Finding(NOTICE, "layout", path, None, f"This is missing. {harm}", _FIX, fixable=True)
            continue
        with suppress(OSError, MematrixError):
            if store.allows(path) and needed.encode() not in files.read(path)[0]:
                remedy = "Add it, or delete the file and then run `mematrix doctor --fix`."
                yield Finding(NOTICE, "layout", path, None, f"This has no `{needed}`. {harm}", remedy)


def _settings(store: Store) -> Iterator[Finding]:
    try:
        yield from (_finding(NOTICE, problem, "settings") for problem in read_settings(store)[1])
    except MematrixError as error:
        yield _finding(FAULT, error.problem, "settings")


def _files(index: Index) -> Iterator[Finding]:
    for problem in index.problems():
        if problem.code == "conflict-copy":
            yield replace(_finding(FAULT, problem, fixable=True), line=1)
        elif problem.code != "repeated-id":  # `_merges` reports those, with more detail
            level = NOTICE if problem.code in ("encoding", "copied-line") else FAULT
            yield _finding(level, problem, fixable=problem.code == "conflict-markers")


def _losers(index: Index) -> dict[str, list[Record]]:
    """The lines that don't count, by id: another line has the same id, or the memory was forgotten or replaced.

    Lines in conflict copies are left out, because those files are reported whole.
    """
    losers: dict[str, list[Record]] = {}
    for record in Queries(index).losing_lines():
        if not is_conflict_copy(record.path):
            losers.setdefault(record.id, []).append(record)
    return losers


def repeated(index: Index) -> Iterator[tuple[Record, list[Record]]]:
    """Each memory whose comment gives an id that stands on several lines, with the lines that don't count."""
    losers = _losers(index)
    for winner in Queries(index).live_with_ids(*losers):
        if winner.signed and not is_conflict_copy(winner.path):
            yield winner, losers[winner.id]


def returned(view: View, index: Index) -> Iterator[tuple[Record, bool]]:
    """Each line of a forgotten or replaced memory that a merge brought back, and whether it is safe to delete.

    It is safe if the archive has the same words, or if the user purged the memory and has not edited the line since.
    """
    losers = _losers(index)
    living = {record.id for record in Queries(index).live_with_ids(*losers)}
    gone = losers.keys() - living
    for record in (record for memory_id, lines in losers.items() if memory_id in gone for record in lines):
        events = view.queries.events_of(record.id)
        is_kept = any((event.text, event.reason) == (record.text, record.reason) for event in events)
        yield record, is_kept or (not record.retouched and any(event.event == "purged" for event in events))
    # The other side's archive may have had an earlier wording of what this side purged.
    archived = Queries(index).events(EVERYTHING)
    purged = {event.id for event in archived if event.event == "purged"}
    yield from ((event, True) for event in archived if event.text and event.id in purged)


def outranked(view: View, index: Index) -> Iterator[tuple[Record, Record]]:
    """Each older value of a key that is still in its file, with the value that counts."""
    for held in view.rivals.values_by_key.values():
        yield from ((one, held[-1]) for one in held[:-1] if view.index_for(one) is index)


def _place(record: Record, seen_from: Record) -> str:
    if record.path == seen_from.path:
        return f"line {record.line}"
    return f"{record.path}:{record.line}"


def _merges(view: View, index: Index) -> Iterator[Finding]:
    for winner, losers in repeated(index):
        for loser in losers:
            place = _place(winner, loser)
            problem = f"The id {loser.id} is repeated, and the memory at {place} is the one that counts."
            remedy = _FIX
            if (loser.text, loser.reason) != (winner.text, winner.reason):
                remedy = (
                    "Run `mematrix doctor --fix` to move these words to its history, "
                    "or delete one's comment to keep both."
                )
            yield _about(loser, FAULT, "repeated-id", problem, remedy, fixable=True)
    for record, can_go in returned(view, index):
        remedy = _FIX if can_go else "Delete the line, or only its comment to keep it as a new memory."
        problem = f"{record.id} was forgotten or replaced, but a merge has left its line here. Recall leaves it out."
        yield _about(record, NOTICE, "returned-line", problem, remedy, fixable=can_go)
    for loser, winner in outranked(view, index):
        problem = f"The value at {_place(winner, loser)} is later, and has this one's key."
        yield _about(loser, NOTICE, "old-value", problem, _FIX, fixable=True)


def _shared_ids(view: View) -> Iterator[Finding]:
    if not view.project:
        return
    personal = set(Queries(view.user).live_ids())
    for record in Queries(view.project).live(EVERYTHING):
        if record.id in personal:
            problem = f"The id {record.id} is repeated in your personal memory."
            yield _about(record, FAULT, "repeated-id", problem, "Delete the comment from one of the two lines.")


def _secrets(view: View) -> Iterator[Finding]:
    for record in view.queries.with_secrets():
        # A secret in a line that we wrote, and nobody has edited, was saved with --allow-secret.
        is_archived = isinstance(record, ArchiveEvent)
        was_allowed = record.signed and not (record.retouched or record.was or is_archived)
        problem = f"This seems to hold {record.secret}, so it is kept out of synced blocks and the hook."
        if is_archived and view.get(record.id):
            # The secret is only in an earlier wording, and purging would erase the memory as it is now too.
            remedy = "Delete this line, and replace the secret if the file was shared."
        else:
            command = f"mematrix forget --purge {record.id}"
            remedy = f"Erase it with `{command}`, and replace the secret if the file was shared."
        yield _about(record, NOTICE if was_allowed else FAULT, "secret", problem, remedy)


def _quoted(record: Record) -> str:
    if record.secret:
        return record.id
    words = " ".join(record.text.split())
    if len(words) > _QUOTED_CHARACTERS:
        words = words[: _QUOTED_CHARACTERS - 1] + "…"
    return f'{record.id} "{words}"'


def _of_review(caller: Caller, view: View) -> Iterator[Finding]:
    concerns = find(caller, view)
    for concern in concerns.found:
        first, *others = concern.records
        later = "".join(f" and the later {_quoted(other)}, at {_place(other, first)}" for other in others)
        yield _about(first, NOTICE, concern.check, f"{_quoted(first)}{later}: {concern.problem}", concern.remedy)
    if concerns.uncompared:
        problem = f"{count(concerns.uncompared, 'memory is', 'memories are')} not compared with the others yet."
        yield Finding(NOTICE, "review", caller.store.folder, None, problem, "Run `mematrix review`.")


def _machine(caller: Caller) -> Iterator[Finding]:
    """What this machine keeps outside the stores."""
    if problem := model_problem():
        yield _finding(FAULT, problem)
    if has_remote(caller.store.folder):
        problems = remote.State.of(caller.store).problems(caller.store, caller.now().timestamp())
        yield from (replace(_finding(FAULT, one), path=one.path or caller.store.folder) for one in problems)
    yield from (_finding(NOTICE, problem) for problem in gone_folders(caller))
    yield from (_finding(NOTICE, problem) for problem in caller.problems.values() if problem.code == "vectors")


def _blocks(caller: Caller) -> Iterator[Finding]:
    try:
        states = upkeep.states(caller)
    except MematrixError as error:
        yield Finding(NOTICE, "synced-block", caller.here.root, None, "No synced block was checked.", str(error))
        return
    for state in states:
        if state.problem:
            yield replace(_finding(FAULT, state.problem, "synced-block"), path=state.path)
        elif state.status == "updated":
            # Only a project's blocks are updated automatically, so only there is an outdated one a fault.
            level = FAULT if caller.workspace and state.path.startswith(caller.here.root) else NOTICE
            problem = "The memory block is out of date."
            yield Finding(level, "synced-block", state.path, None, problem, _FIX, fixable=True)
        yield from (_finding(NOTICE, problem) for problem in state.cautions)


def _agents(caller: Caller) -> Iterator[Finding]:
    for wiring in agents_wiring(caller):
        if wiring.state == "broken":
            problem = f"{AGENTS[wiring.agent].title}: {wiring.problem}"
            yield Finding(FAULT, "agent", wiring.path, None, problem, wiring.remedy)
        elif wiring.state != "fine":
            yield Finding(NOTICE, "agent", wiring.path, None, wiring.problem, wiring.remedy)
        elif silent := silence(caller, AGENTS[wiring.agent], wiring.path):
            yield _finding(NOTICE, silent)
