"""What every write does first: finish what an interrupted command began, and drop words whose 30 days are over."""

from datetime import timedelta

from mematrix.ledger.history import earlier_forms, lineage
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.record import UNDO_WINDOW, ArchiveEvent, Record
from mematrix.store.disk import files

# The clock is trusted if something was written between these two ages ago. Writes of the last week don't count,
# because the same wrong clock may have dated them.
_RECENT, _LONGEST_GAP = timedelta(days=7), timedelta(days=100)


def tidy(writer: Writer) -> None:
    view = writer.view
    for index in view.indexes:
        if index.store not in writer.held:
            continue
        for leftover in index.listing.leftovers:
            try:
                files.clear_leftover(leftover)
            except OSError as error:
                raise files.write_error(leftover, error) from None
        # A copied line must have its own id before the line that it was copied from changes.
        writer.sign_all(index.reworded_copies())
    if view.user.store in writer.held:
        for old, successor in view.rivals.superseded:
            if old.signed and view.index_for(old).store in writer.held:
                writer.retire(old, _interrupted_event(view, old, successor), successor)
        _drop_overdue(writer)
    writer.commit()


def _interrupted_event(view: View, old: Record, successor: Record) -> str:
    if successor.was == old.id and view.index_for(successor) is not view.index_for(old):
        return "moved"
    if any(form.replaces == old.id for form in earlier_forms(view, successor)):
        return "merged"
    return "replaced"


def _overdue(view: View) -> list[ArchiveEvent]:
    """The tombstones whose 30 days are over. After a long silence, count only up to the last write."""
    personal = view.queries.personal()
    overdue = personal.removed_before(view.now - UNDO_WINDOW)
    if not overdue:
        return []
    last = personal.last_write_before(view.now - _RECENT)
    if last and view.now - last > _LONGEST_GAP:
        return personal.removed_before(last - UNDO_WINDOW)
    return overdue


def _drop_overdue(writer: Writer) -> None:
    view = writer.view
    doomed: list[ArchiveEvent] = []
    for tombstone in _overdue(view):
        history = [record for record in lineage(view, tombstone.id) if view.index_for(record) is view.user]
        is_last = all(record.written <= tombstone.written for record in history)
        if tombstone.event != "forgotten" or view.get(tombstone.id) or not is_last:
            doomed.append(tombstone)  # it was restored or moved, so its earlier wordings are still a memory's history
            continue
        doomed += history
        for copy in view.queries.personal().lines_with_id(tombstone.id):
            if not copy.retouched:
                writer.remove(copy)  # a merge brought the line back
    for record in {(one.path, one.line): one for one in doomed if one.text}.values():
        writer.erase(record)
