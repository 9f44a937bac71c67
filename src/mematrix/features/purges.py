"""Clearing this machine of what was purged, whether that was done here or on another."""

from contextlib import suppress

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked, os_reason, tr
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.record import Record
from mematrix.search.meaning import erase_vectors
from mematrix.store.disk import purged
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.journal import Journal
from mematrix.store.index import database


def clear(view: View, ids: set[str], erased: list[Record]) -> list[Problem]:
    """Erase the kept copies of these ids, and the caches. `erased` has the lines that were taken out of the stores."""
    try:
        purged.note((), ())
    except OSError:
        if not erased:
            return []  # in a sandbox, which would do this again at every command
    writer = Writer(view, [], "")
    erased = [*erased, *_erase_kept(writer, ids, [line.text for line in erased])]
    writer.commit()
    journal, texts = Journal(view.user.store.folder), [line.text for line in erased]
    remedy = marked("Delete {folder} by hand.")
    try:
        all_ids = ids.union(*((line.id, line.was) for line in erased))
        journal.erase(all_ids, [text for text in texts if len(text.encode()) >= purged.DISTINCTIVE])
    except StorageError:
        cause = tr("The record of activity may still hold the text.")
        writer.problems.append(Problem("purge-incomplete", cause, remedy, folder=journal.folder))
    try:
        erase_vectors(view, erased)
        for index in filter(None, (*view.indexes, view.queries.kept)):
            index.close()
        database.delete_all()
    except OSError as error:
        cause = tr("The cache still holds the text: {reason}.", reason=os_reason(error))
        writer.problems.append(Problem("purge-incomplete", cause, remedy, folder=cache_folder()))
    with suppress(OSError):
        purged.note(ids, (words for line in erased for words in (line.text, line.reason)))
    return writer.problems


def _erase_kept(writer: Writer, ids: set[str], texts: list[str]) -> list[Record]:
    """The copies of these memories and their predecessors, from any project or branch, and any that quote them."""
    events = writer.view.queries.kept_events()
    texts = [text for text in texts if len(text.encode()) >= purged.DISTINCTIVE]
    back = {one.id for one in writer.view.queries.live_with_ids(*(one.id for one in events))}
    while earlier := {one.id for one in events if one.into in ids} - back - ids:
        ids = ids | earlier
    for event in events:
        if event.id in ids or any(text in event.text for text in texts):
            writer.remove(event)
    return [event for event in events if event.id in ids]
