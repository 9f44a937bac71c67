"""Forgetting, and taking it back."""

import os
import re
from dataclasses import replace

from mematrix.errors import MematrixError
from mematrix.features.blocks.upkeep import update_blocks
from mematrix.features.caller import Caller
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.correct import Affected, Changed, changed
from mematrix.features.writing import changing, stores_involved, writing
from mematrix.ledger.history import earlier_forms, is_overdue, lineage, successor, tombstones
from mematrix.ledger.lookup import find_all, find_any
from mematrix.ledger.merging import unmerge
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.place import NO_PROJECT
from mematrix.model.record import UNDO_WINDOW, ArchiveEvent, Record, later_than
from mematrix.search.meaning import erase_vectors
from mematrix.store.disk import git
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.layout import is_conflict_copy
from mematrix.store.index import database
from mematrix.store.index.queries import as_filed, has_alias

# A shorter text may turn up inside other memories by chance.
_DISTINCTIVE = 12
_MARKS_A_RUN = 50  # Windows limits the length of a command line


def forget(caller: Caller, ids: tuple[str, ...]) -> Affected:
    with changing(caller, *ids, also=[caller.store]) as (writer, records):
        gone = []
        for record in writer.sign_all(records):
            # Retire the key's older values too, or one that a merge left in the file would take its place.
            writer.take_key(record)
            gone.append(writer.retire(record, "forgotten"))
        return Affected("forgotten", tuple(present_any(writer.view, one) for one in gone))


def purge(caller: Caller, ids: tuple[str, ...]) -> Affected:
    """Erase memories, archived ones too, from every file and index that we keep."""
    view = caller.view()
    stores = stores_involved(caller, view, find_all(view, ids, find_any))
    with writing(caller, *stores) as writer:
        view = writer.view
        records = find_all(view, ids, find_any)
        erased = [line for record in records for line in _erase(writer, record)]
        writer.commit()
        _erase_vectors(caller, view, erased)
        memories = tuple(view.presenter.memory(replace(record, text="", reason="")) for record in records)
        for record in records:
            _warn_of_quotes(caller, view, record)
        # Synced blocks hold copies, so they are rewritten whatever `sync.auto` says.
        for path in update_blocks(caller, view, project=caller.workspace in stores, personal=True):
            caller.warn(f"The memory block in {path} may still hold the text. Mend that file and sync, or edit it out.")
        _warn_of_git(caller, view, erased)
    caller.close()
    try:
        database.delete_all()
    except OSError as error:
        caller.warn(f"The index still holds the text: {error.strerror}. Delete {cache_folder()} by hand.")
    return Affected("purged", memories)


def _erase(writer: Writer, record: Record) -> list[Record]:
    """Remove every line that holds this memory or an earlier form of it, and return those lines."""
    view = writer.view
    if not isinstance(record, ArchiveEvent):
        writer.take_key(record)
    events = lineage(view, record.id)
    copies = [copy for one in {record.id, *(event.id for event in events)} for copy in view.queries.lines_with_id(one)]
    # The same words typed again by hand are a new memory, though they have its former id. A conflict copy's are not.
    former = (copy for copy in view.queries.lines_with_id(record.was) if copy.signed or is_conflict_copy(copy.path))
    # Only in its own store, which a tombstone without words does not tell.
    copies += (copy for copy in former if record.text and (copy.is_shared) == (record.is_shared))
    lines = [*events, *copies]
    on = later_than(writer.now, *lines)
    for index, memory_id in {(view.index_for(line), line.id) for line in lines if line.signed and not has_alias(line)}:
        writer.changes.log(index, ArchiveEvent(memory_id, event="purged", on=on, who=writer.who))
    for line in lines:
        if not (isinstance(line, ArchiveEvent) and line.event == "purged"):
            writer.remove(line)
    return [as_filed(line) for line in lines if line.text]


def _erase_vectors(caller: Caller, view: View, erased: list[Record]) -> None:
    try:
        erase_vectors(view, erased)
    except OSError as error:
        caller.warn(f"Its vector is still cached: {error.strerror}. Delete {cache_folder()} by hand.")


def _warn_of_quotes(caller: Caller, view: View, purged: Record) -> None:
    """Another memory may hold the same words, after a merge or a move."""
    holders = view.queries.quoting(purged.text, 3) if len(purged.text) >= _DISTINCTIVE else []
    if isinstance(purged, ArchiveEvent) and purged.event in ("merged", "moved"):
        holders += filter(None, [successor(view, purged)])
    for holder in {holder.id: holder for holder in holders}.values():
        caller.warn(
            f"{holder.path}:{holder.line}: the words of {purged.id} live on in {holder.id}. "
            "Purge that too if they must go."
        )


def _warn_of_git(caller: Caller, view: View, lines: list[Record]) -> None:
    stores = {view.index_for(line).store for line in lines}
    # A project's forgotten words wait in the user's archive, but were committed with the project.
    stores |= {caller.workspace for line in lines if caller.workspace and line.is_shared}
    # Look for a signed line by its id and checksum, since a tombstone has the id alone; for any other by its words.
    marks = {f"id={_literal(line.id)} .*sum=" for line in lines if line.signed}
    marks |= {_literal(line.text.split("\n")[0][:200]) for line in lines if line.was or not line.signed}
    for store in stores:
        repository = git.enclosing(os.path.realpath(store.folder))
        if repository and (has_it := _git_has(store.folder, sorted(marks))) is not False:
            finding = "still has this text" if has_it else "may still have this text, but git could not search it"
            caller.warn(
                f"The git repository at {repository.root} {finding}. Commit the change; to take it out of "
                "past commits, rewrite them (git filter-repo). If it was a secret, replace the secret."
            )


def _literal(text: str) -> str:
    return re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", text.replace("\0", ""))


def _git_has(folder: str, marks: list[str]) -> bool | None:
    """None if git is missing or fails, as it does in a repository that another user owns."""
    for start in range(0, len(marks), _MARKS_A_RUN):
        pattern = "|".join(marks[start : start + _MARKS_A_RUN])
        committed = git.run(folder, "log", "--all", "-n1", "--format=%h", "--no-textconv", f"-G{pattern}", "--", ".")
        staged = committed or git.run(folder, "grep", "--cached", "-lE", "-e", pattern, "--", ".")
        if staged or None in (committed, staged):
            return True if staged else None
    return False


def restore(caller: Caller, given: str) -> Changed:
    view = caller.view()
    found = _restorable(view, given)
    with writing(caller, caller.store_for(found.place), *stores_involved(caller, view, [found])) as writer:
        found = _restorable(writer.view, given)
        if isinstance(found, ArchiveEvent):
            return _bring_back(caller, writer, found)
        before = None if found.has_expired(writer.now) else _before_its_move(writer.view, found)
        back = _revived(writer, before or found)
        back = writer.revise(found, replace(back, up=writer.stamp_for(back, found)))
        return changed(writer, "restored", back, writer.take_key(back))


def _before_its_move(view: View, record: Record) -> Record | None:
    """The memory as it was, if its last change took it to another topic or project. Such a move leaves no tombstone."""
    for form in earlier_forms(view, record)[-1:]:
        is_retied = not record.is_shared and form.project != record.project and not form.replaces
        is_last = not record.retouched and all(one.written <= form.written for one in view.queries.events_of(record.id))
        if (form.place != record.place or is_retied) and is_last and not is_overdue(view, form):
            return form
    return None


def _restorable(view: View, given: str) -> Record:
    record = find_any(view, given, archived_first=True)
    if not isinstance(record, ArchiveEvent):
        if record.has_expired(view.now) or _before_its_move(view, record):
            return record
        earlier = [one.id for one in tombstones(view, view.rivals.events_into(record.id))]
        remedy = f"If it was edited, `mematrix show {record.id}` has its earlier wordings."
        if earlier:
            remedy = f"To undo how it came about, restore {earlier[-1]}."
        raise MematrixError(
            f"{record.id} is not in the archive, so there is nothing to restore.", remedy=remedy, code="not-archived"
        )
    if record.event == "purged":
        raise MematrixError(f"{record.id} was purged, which can't be undone.", remedy="Remember it again.")
    if is_overdue(view, record):
        remedy = "Remember it again."
        if record.text and record.event != "forgotten":
            remedy = f"`mematrix show {record.id}` still has its words; remember them again."
        raise MematrixError(
            f"{record.id} was {record.event} more than {UNDO_WINDOW.days} days ago, so it can't be restored.",
            remedy=remedy,
        )
    if not record.text:
        raise MematrixError(
            f"The words of {record.id} are not here: they wait in the personal archive of whoever removed it.",
            remedy="Restore it there, in its project, or look for it with `git log -p .mematrix`.",
        )
    return record


def _revived(writer: Writer, record: Record) -> Record:
    """A record of the archive, or an expired one, as a current memory."""
    back = replace(record.memory() if isinstance(record, ArchiveEvent) else record, replaces="")
    expires = None if back.has_expired(writer.now) else back.expires
    return replace(back, project=NO_PROJECT if back.is_shared else back.project, expires=expires)


def _bring_back(caller: Caller, writer: Writer, tombstone: ArchiveEvent) -> Changed:
    view = writer.view
    heir = _last_successor(view, tombstone)
    undone = heir if tombstone.event != "merged" else None
    back = replace(_revived(writer, tombstone), replaces=undone.id if undone else "")
    back = replace(back, up=writer.stamp_for(back, tombstone, *filter(None, [heir])))
    for stray in view.queries.lines_with_id(back.id):
        if stray.text == back.text:
            writer.remove(stray)
    back = writer.add(back)
    writer.note(back, "restored")
    replaced = writer.take_key(back)
    if undone and all(other.id != undone.id for other in replaced):
        writer.retire(undone, "moved" if tombstone.event == "moved" else "replaced", back)
        replaced.append(undone)
    elif heir and not undone and all(other.id != heir.id for other in replaced):
        writer.commit()  # write it back first, so that its words are always in some file
        if not unmerge(writer, writer.stored(heir), tombstone):
            caller.warn(f"{heir.id} was reworded after the merge, and keeps that wording. Edit it if need be.")
    return changed(writer, "restored", back, replaced)


def _last_successor(view: View, tombstone: ArchiveEvent) -> Record | None:
    """The current memory that came of this tombstone's event, following later replacements."""
    seen = set()
    while (into := view.rivals.successor_id(tombstone)) and into not in seen and into != tombstone.replaces:
        seen.add(into)
        if found := view.get(into):
            return found
        later = tombstones(view, view.queries.events_of(into))
        if "merged" in (tombstone.event, *(one.event for one in later)) or not later:
            break
        tombstone = later[0]
    return None
