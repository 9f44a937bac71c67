"""What `doctor` looks for. Nothing here changes a memory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mematrix.agents.registry import Agent
from mematrix.errors import MematrixError, Problem
from mematrix.features.blocks import upkeep
from mematrix.features.caller import Caller
from mematrix.features.doctor.hooks import silence
from mematrix.features.projects.all_projects import gone_folders
from mematrix.features.review.finding import find
from mematrix.i18n import ENGLISH, listed, marked, plural, sentences, spoken, tr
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
_QUOTED_CHARACTERS = 60
_OTHER_WORDS = marked("`mematrix doctor --fix` moves these words to its history. To keep both, delete one's comment.")
_RETURNED = marked("{id} was forgotten or replaced, but a merge has left its line here. Recall leaves it out.")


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


def _at(where: str | Record, level: str, check: str, problem: str, remedy: str = "") -> Finding:
    """A finding about a file or a memory. With no remedy, `--fix` mends it."""
    path, line, memory_id = (where, None, None) if isinstance(where, str) else (where.path, where.line, where.id)
    advice = remedy or tr("Run `mematrix doctor --fix`.")
    return Finding(level, check, path, line, problem, advice, memory_id, fixable=not remedy)


def _finding(level: str, problem: Problem, check: str = "", *, fixable: bool = False) -> Finding:
    check, sentence = check or problem.code, problem.cause
    if spoken() == ENGLISH:
        sentence = sentence[:1].upper() + sentence[1:]  # `--json` gives it apart from its path
    return Finding(level, check, problem.path, problem.line or None, sentence, problem.remedy, fixable=fixable)


def everything(caller: Caller, wiring: dict[Agent, Problem | None]) -> list[Finding]:
    view = caller.view(Reach.OWN)
    found: list[Finding] = []
    for index in view.indexes:
        if os.path.lexists(index.store.folder):
            found += (*_folder(index), *_settings(index.store), *_files(index), *_merges(view, index))
    found += (*_shared_ids(view), *_secrets(view), *_of_review(caller, view))
    found += (*_blocks(caller), *_agents(caller, wiring), *_machine(caller))
    return list(dict.fromkeys(found))


def indexes(caller: Caller) -> Iterator[Finding]:
    """Rebuild any index that disagrees with the files. The finding about a rebuilt index is marked `fixable`."""
    for index in caller.view().indexes:
        path = database.path_for(index.store.folder)
        try:
            if index.store.exists() and not audit.is_sound(index, caller.now()):
                audit.discard(index)
                problem, remedy = tr("The index was damaged."), tr("It is rebuilt.")
                yield Finding(NOTICE, "index", path, None, problem, remedy, fixable=True)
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
        yield _at(path, NOTICE, "leftover", tr("An interrupted write left this behind."))
    if store.exists() and store.allows(store.folder):
        if not store.project_root:
            yield from _unread(store)
        yield from _git_files(store)


def _unread(store: Store) -> Iterator[Finding]:
    """Markdown files at the top of the personal store, where they are never read."""
    with suppress(OSError):
        for name in os.listdir(store.folder):
            if name.lower().endswith(".md") and not name.lower().startswith(("readme", ".")):
                problem, remedy = tr("No file at the top of the store is read."), tr("Move it into global/.")
                yield _at(store.path(name), NOTICE, "unread", problem, remedy)


def _git_files(store: Store) -> Iterator[Finding]:
    """The files that a store needs when it is in a git repository."""
    if not git.enclosing(os.path.realpath(store.folder)):
        return
    for name, needed, harm in (
        (".gitattributes", "merge=union", tr("Two branches that add memories will conflict.")),
        (".gitignore", ".lock", tr("Git may commit the lock.")),
    ):
        path = store.path(name)
        if not os.path.lexists(path):
            yield _at(path, NOTICE, "layout", sentences(tr("This is missing."), harm))
            continue
        with suppress(OSError, MematrixError):
            if store.allows(path) and needed.encode() not in files.read(path)[0]:
                remedy = tr("Add it, or delete the file and then run `mematrix doctor --fix`.")
                yield _at(path, NOTICE, "layout", sentences(tr("This has no `{line}`.", line=needed), harm), remedy)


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


def _place(record: Record) -> str:
    return f"{record.path}:{record.line}"


def _merges(view: View, index: Index) -> Iterator[Finding]:
    for winner, losers in repeated(index):
        problem = tr("The id {id} is repeated, and the memory at {place} counts.", id=winner.id, place=_place(winner))
        for loser in losers:
            finding = _at(loser, FAULT, "repeated-id", problem)
            if (loser.text, loser.reason) != (winner.text, winner.reason):
                finding = replace(finding, remedy=tr(_OTHER_WORDS))
            yield finding
    for record, can_go in returned(view, index):
        remedy = "" if can_go else tr("Delete the line, or only its comment to keep it as a new memory.")
        yield _at(record, NOTICE, "returned-line", tr(_RETURNED, id=record.id), remedy)
    for loser, winner in outranked(view, index):
        problem = tr("The value at {place} is later, and has this one's key.", place=_place(winner))
        yield _at(loser, NOTICE, "old-value", problem)


def _shared_ids(view: View) -> Iterator[Finding]:
    if not view.project:
        return
    personal = set(Queries(view.user).live_ids())
    for record in Queries(view.project).live(EVERYTHING):
        if record.id in personal:
            problem = tr("The id {id} is repeated in your personal memory.", id=record.id)
            yield _at(record, FAULT, "repeated-id", problem, tr("Delete the comment from one of the two lines."))


def _secrets(view: View) -> Iterator[Finding]:
    for record in view.queries.with_secrets():
        # A secret in a line that we wrote, and nobody has edited, was saved with --allow-secret.
        is_archived = isinstance(record, ArchiveEvent)
        was_allowed = record.signed and not (record.retouched or record.was or is_archived)
        problem = tr("This seems to hold {secret}, so agents are not given it.", secret=tr(record.secret))
        if is_archived and view.get(record.id):
            # The secret is only in an earlier wording, and purging would erase the memory as it is now too.
            remedy = tr("Delete this line.")
        else:
            remedy = tr("Erase it with `mematrix forget --purge {id}`.", id=record.id)
        remedy = sentences(remedy, tr("If the file was shared, replace the secret."))
        yield _at(record, NOTICE if was_allowed else FAULT, "secret", problem, remedy)


def _quoted(record: Record) -> str:
    if record.secret:
        return record.id
    words = " ".join(record.text.split())
    if len(words) > _QUOTED_CHARACTERS:
        words = words[: _QUOTED_CHARACTERS - 1] + "…"
    return tr('{id} "{words}"', id=record.id, words=words)


def _of_review(caller: Caller, view: View) -> Iterator[Finding]:
    concerns = find(caller, view)
    for concern in concerns.found:
        first, *others = concern.records
        problem = tr("{memory}: {problem}", memory=_quoted(first), problem=concern.problem)
        if later := listed(f"{_quoted(other)} ({_place(other)})" for other in others):
            both = marked("{memory} and the later {others}: {problem}")
            problem = tr(both, memory=_quoted(first), others=later, problem=concern.problem)
        yield _at(first, NOTICE, concern.check, problem, concern.remedy)
    if left := concerns.uncompared:
        problem = plural(left, "{n} memory has not been compared yet.", "{n} memories have not been compared yet.")
        yield _at(caller.store.folder, NOTICE, "review", problem, tr("Run `mematrix review`."))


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
        yield _at(caller.here.root, NOTICE, "synced-block", tr("No synced block was checked."), str(error))
        return
    for state in states:
        if state.problem:
            yield replace(_finding(FAULT, state.problem, "synced-block"), path=state.path)
        elif state.status == "updated":
            # Only a project's blocks are updated automatically, so only there is an outdated one a fault.
            level = FAULT if caller.workspace and state.path.startswith(caller.here.root) else NOTICE
            yield _at(state.path, level, "synced-block", tr("The memory block is out of date."))
        yield from (_finding(NOTICE, problem) for problem in state.cautions)


def _agents(caller: Caller, wiring: dict[Agent, Problem | None]) -> Iterator[Finding]:
    for agent, problem in wiring.items():
        if problem and problem.code == "broken":
            cause = tr("{agent}: {problem}", agent=agent.title, problem=problem.cause)
            yield replace(_finding(FAULT, problem, "agent"), problem=cause)
        elif problem:
            yield _at(problem.path, NOTICE, "agent", problem.cause, problem.remedy)
        elif silent := silence(caller, agent):
            yield _finding(NOTICE, silent)
