"""`forget`: taking memories out of their files, for 30 days in the archive or, with `--purge`, for good."""

import os
import re
from dataclasses import replace

from mematrix.features import purges
from mematrix.features.blocks.upkeep import update_blocks
from mematrix.features.caller import Caller
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.correct import Affected
from mematrix.features.writing import changing, stores_involved, warn_of_source_lines, writing
from mematrix.i18n import sentences, tr
from mematrix.ledger.history import lineage, successor, tombstones
from mematrix.ledger.lookup import find_all, find_any
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.record import TOMBSTONES, ArchiveEvent, Record, later_than
from mematrix.store.disk import git, purged
from mematrix.store.disk.folders import has_remote
from mematrix.store.disk.layout import is_conflict_copy
from mematrix.store.index.queries import as_filed, has_alias

_MARKS_A_RUN = 50  # Windows limits the length of a command line


def forget(caller: Caller, ids: tuple[str, ...]) -> Affected:
    with changing(caller, *ids) as (writer, records):
        gone = []
        for record in writer.sign_all(records):
            # Retire the key's older values too, or one that a merge left in the file would take its place.
            writer.take_key(record)
            gone.append(writer.retire(record, "forgotten"))
        warn_of_source_lines(caller, writer.view, records)
        return Affected("forgotten", tuple(present_any(writer.view, one) for one in gone))


def erase(caller: Caller, ids: tuple[str, ...]) -> Affected:
    """Erase memories, archived ones too, from every file and index that we keep."""
    view = caller.view()
    stores = stores_involved(caller, view, find_all(view, ids, find_any))
    with writing(caller, *stores) as writer:
        view = writer.view
        writer.sign_dependents(find_all(view, ids, find_any))
        records = find_all(view, ids, find_any)
        for record in records:
            if not isinstance(record, ArchiveEvent):
                writer.take_key(record)
        writer.commit()
        doomed = {one.id: one for record in records for one in (*_forgotten_values(view, record), record)}
        erased = [line for record in doomed.values() for line in _remove_lines(writer, record)]
        writer.commit()
        memories = tuple(view.presenter.memory(replace(record, text="", reason="")) for record in records)
        warn_of_source_lines(caller, view, records)
        for record in records:
            _warn_of_quotes(caller, view, record)
        # Synced blocks hold copies, so they are rewritten whatever `sync.auto` says.
        for path in update_blocks(caller, view, project=caller.workspace in stores, personal=True):
            cause = tr("its memory block may still hold the text.")
            caller.notice("purge-incomplete", cause, tr("Mend that file and sync, or edit the text out."), path)
        _warn_of_git(caller, view, erased)
        for problem in purges.clear(view, view.queries.purged_ids() | {one.id for one in records}, erased):
            caller.warn(problem)
    return Affected("purged", memories)


def _forgotten_values(view: View, record: Record) -> list[ArchiveEvent]:
    """A key's earlier values that were forgotten. Those that were replaced are part of its lineage."""
    if not record.key:
        return []
    values = tombstones(view, view.queries.earlier_values(record.key))
    own = (one for one in values if view.rivals.slot(one) == view.rivals.slot(record))
    return [one for one in own if one.event == "forgotten" and one.written <= record.written]


def _remove_lines(writer: Writer, record: Record) -> list[Record]:
    """Remove every line that holds this memory, an earlier form or a predecessor, and return those lines."""
    view = writer.view
    events = lineage(view, record.id, through=TOMBSTONES)
    copies = [copy for one in {record.id, *(event.id for event in events)} for copy in view.queries.lines_with_id(one)]
    # The same words typed again by hand are a new memory, though they have its former id. A conflict copy's are not.
    former = (copy for copy in view.queries.lines_with_id(record.was) if copy.signed or is_conflict_copy(copy.path))
    # Only in its own store, which a tombstone without words does not tell.
    copies += (copy for copy in former if record.text and copy.is_shared == record.is_shared)
    lines = [*events, *copies]
    on = later_than(writer.now, *lines)
    for index, memory_id in {(view.index_for(line), line.id) for line in lines if line.signed and not has_alias(line)}:
        writer.changes.log(index, ArchiveEvent(memory_id, event="purged", on=on, who=writer.who))
    for line in lines:
        if not (isinstance(line, ArchiveEvent) and line.event == "purged"):
            writer.remove(line)
    return [as_filed(line) for line in lines if line.text]


def _warn_of_quotes(caller: Caller, view: View, record: Record) -> None:
    """Another memory may hold the same words, after a merge or a move."""
    holders = view.queries.quoting(record.text, 3) if len(record.text.encode()) >= purged.DISTINCTIVE else []
    if isinstance(record, ArchiveEvent) and record.event in ("merged", "moved"):
        holders += filter(None, [successor(view, record)])
    for holder in {holder.id: holder for holder in holders}.values():
        cause = tr("the words of {id} live on in {holder}.", id=record.id, holder=holder.id)
        caller.notice("purge-quoted", cause, tr("Purge that too if they must go."), holder.path, holder.line)


def _warn_of_git(caller: Caller, view: View, lines: list[Record]) -> None:
    stores = {view.index_for(line).store for line in lines}
    # A project's earlier words are kept on this machine, but were committed with the project.
    stores |= {caller.workspace for line in lines if caller.workspace and line.is_shared}
    # Look for a signed line by its id and checksum, since a tombstone has the id alone; for any other by its words.
    marks = {f"id={_literal(line.id)} .*sum=" for line in lines if line.signed}
    marks |= {_literal(line.text.split("\n")[0][:200]) for line in lines if line.was or not line.signed}
    if_secret = tr("If it was a secret, replace the secret.")
    if caller.store in stores and has_remote(caller.store.folder):
        cause = tr("If this text was sent to your remote, the remote's history still has it, as does each machine.")
        remedy = tr(
            "To be rid of it, run `mematrix remote --now`, then `--off`, on each machine. Join a new repository."
        )
        caller.notice("purge-in-remote", cause, sentences(remedy, if_secret))
    for store in stores:
        repository = git.enclosing(os.path.realpath(store.folder))
        if repository and (has_it := _git_has(store.folder, sorted(marks))) is not False:
            root = repository.root
            cause = tr("The git repository at {root} still has this text.", root=root)
            if has_it is None:
                cause = tr("The git repository at {root} may still have this text: git could not search it.", root=root)
            remedy = tr("Commit the change; to take it out of past commits, rewrite them (git filter-repo).")
            caller.notice("purge-in-git", cause, sentences(remedy, if_secret))


def _literal(text: str) -> str:
    return re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", text.replace("\0", ""))


def _git_has(folder: str, marks: list[str]) -> bool | None:
    """None if git is missing or fails, as it does in a repository that another user owns."""
    for start in range(0, len(marks), _MARKS_A_RUN):
        pattern = "|".join(marks[start : start + _MARKS_A_RUN])
        committed = git.run(folder, "log", "--all", "-n1", "--format=%h", "--no-textconv", f"-G{pattern}", "--", ".")
        staged = committed or git.run(folder, "grep", "--cached", "-lE", "-e", pattern, "--", ".")
        if staged:
            return True
        if None in (committed, staged):
            return None
    return False
