"""What every write does first: finish what an interrupted command began, and drop words whose 30 days are over."""

from datetime import datetime, timedelta
from itertools import pairwise

from mematrix.ledger.history import earlier_forms, lineage
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.record import UNDO_WINDOW, ArchiveEvent, Record
from mematrix.store.disk import files

# The same wrong clock may date several writes, so a jump is doubted for this long.
_DOUBT = timedelta(days=7)


def tidy(writer: Writer) -> None:
    view = writer.view
    for index in view.indexes:
        if index.store not in writer.held:
            continue
        for leftover in index.listing.leftovers:
            with files.saving(leftover):
                files.clear_leftover(leftover)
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


def _has_clock_jumped(now: datetime, writes: list[datetime]) -> bool:
    """Whether this write, or another of the last week, is dated over 30 days after the one before it."""
    times = [*(one for one in writes if one < now), now]
    return any(later - earlier > UNDO_WINDOW and now - later < _DOUBT for earlier, later in pairwise(times))


def _drop_overdue(writer: Writer) -> None:
    view = writer.view
    kept = view.queries.kept_before(view.now - UNDO_WINDOW)
    overdue = []
    if view.user.store in writer.held:
        overdue = view.queries.personal().removed_before(view.now - UNDO_WINDOW)
    if not (kept or overdue) or _has_clock_jumped(view.now, view.queries.write_times()):
        return
    for copy in kept:
        writer.remove(copy)
    doomed: list[ArchiveEvent] = []
    for tombstone in overdue:
        history = [record for record in lineage(view, tombstone.id) if view.index_for(record) is view.user]
        is_last = all(record.written <= tombstone.written for record in history)
        if tombstone.event != "forgotten" or view.get(tombstone.id) or not is_last:
            doomed.append(tombstone)  # it was restored or moved, so its earlier wordings are still a memory's history
            continue
        doomed += history
        for line in view.queries.personal().lines_with_id(tombstone.id):
            if not line.retouched:
                writer.remove(line)  # a merge brought the line back
    for record in {(one.path, one.line): one for one in doomed if one.text}.values():
        writer.erase(record)
