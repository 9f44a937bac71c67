"""`restore`: bringing a memory back, and undoing whatever took it away."""

from dataclasses import replace

from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.memories.correct import Changed, changed
from mematrix.features.writing import stores_involved, writing
from mematrix.i18n import tr
from mematrix.ledger.history import earlier_forms, is_overdue, tombstones
from mematrix.ledger.kept import missing
from mematrix.ledger.lookup import find_any
from mematrix.ledger.merging import unmerge
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.place import NO_PROJECT
from mematrix.model.record import SAVED, UNDO_WINDOW, ArchiveEvent, Record


def restore(caller: Caller, given: str) -> Changed:
    view = caller.view()
    found = _restorable(view, given)
    with writing(caller, caller.store_for(found.place), *stores_involved(caller, view, [found])) as writer:
        found = _restorable(writer.view, given)
        if isinstance(found, ArchiveEvent) and found.event == SAVED:
            return _save_again(writer, found)
        if isinstance(found, ArchiveEvent):
            return _bring_back(caller, writer, found)
        before = None if found.has_expired(writer.now) else _before_its_move(writer.view, found)
        back = _revived(writer, before or found)
        back = writer.revise(found, replace(back, up=writer.stamp_for(back, found)))
        return changed(writer, "restored", back, writer.take_key(back))


def _save_again(writer: Writer, copy: ArchiveEvent) -> Changed:
    """Git threw the line away. It may have put an earlier wording back, or the memory that this one had replaced."""
    view = writer.view
    earlier = view.get(copy.id) or view.get(copy.was)
    back = _revived(writer, copy)
    back = replace(back, up=writer.stamp_for(back, copy))
    writer.remove(copy)
    back = writer.revise(earlier, back) if earlier and earlier.is_shared else writer.add(back)
    replaced = writer.take_key(back)
    if (old := view.get(copy.replaces)) and old not in replaced:
        writer.retire(old, "replaced", back)
        replaced.append(old)
    return changed(writer, "restored", back, replaced)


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
    for copy in missing(view, record.id):
        return copy
    if not isinstance(record, ArchiveEvent):
        if record.has_expired(view.now) or _before_its_move(view, record):
            return record
        earlier = [one.id for one in tombstones(view, view.rivals.events_into(record.id))]
        remedy = tr("If it was edited, `mematrix show {id}` has its earlier wordings.", id=record.id)
        if earlier:
            remedy = tr("To undo how it came about, restore {earlier}.", earlier=earlier[-1])
        cause = tr("{id} is not in the archive, so there is nothing to restore.", id=record.id)
        raise MematrixError(cause, remedy=remedy, code="not-archived")
    if record.event == "purged":
        cause = tr("{id} was purged, which can't be undone.", id=record.id)
        raise MematrixError(cause, remedy=tr("Remember it again."), code="purged")
    if is_overdue(view, record):
        days, remedy = UNDO_WINDOW.days, tr("Remember it again.")
        if record.text and record.event != "forgotten":
            remedy = tr("`mematrix show {id}` still has its words; remember them again.", id=record.id)
        cause = tr("{id} was archived more than {days} days ago, so it can't be restored.", id=record.id, days=days)
        raise MematrixError(cause, remedy=remedy, code="too-late")
    if not record.text:
        cause = tr("The words of {id} are not here: they are kept on the machine where it was archived.", id=record.id)
        remedy = tr("Restore it there, in its project, or look for it with `git log -p .mematrix`.")
        raise MematrixError(cause, remedy=remedy, code="words-elsewhere")
    return record


def _revived(writer: Writer, record: Record) -> Record:
    """A record of the archive, or an expired one, as a current memory."""
    if isinstance(record, ArchiveEvent):
        record = record.memory()
    if record.has_expired(writer.now):
        record = replace(record, expires=None)
    if record.is_shared:
        record = replace(record, project=NO_PROJECT)  # the archive had noted whose it was
    return replace(record, replaces="")


def _bring_back(caller: Caller, writer: Writer, tombstone: ArchiveEvent) -> Changed:
    view = writer.view
    heir, back = _last_successor(view, tombstone), _revived(writer, tombstone)
    if heir and tombstone.event != "merged":
        back = replace(back, replaces=heir.id)
    back = replace(back, up=writer.stamp_for(back, tombstone, *filter(None, [heir])))
    for stray in view.queries.lines_with_id(back.id):
        if stray.text == back.text:
            writer.remove(stray)
    back = writer.add(back)
    writer.note(back, "restored")
    replaced = writer.take_key(back)
    if not heir or any(other.id == heir.id for other in replaced):
        return changed(writer, "restored", back, replaced)
    if tombstone.event != "merged":
        writer.retire(heir, "moved" if tombstone.event == "moved" else "replaced", back)
        return changed(writer, "restored", back, [*replaced, heir])
    writer.commit()  # write it back first, so that its words are always in some file
    if not unmerge(writer, writer.stored(heir), tombstone):
        cause = tr("{id} was reworded after the merge, and keeps that wording.", id=heir.id)
        caller.notice("reworded-since", cause, tr("Edit it if need be."))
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
