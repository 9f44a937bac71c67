"""Reading records that earlier releases wrote with less in them than is written today."""

from mematrix.model.record import ArchiveEvent
from mematrix.store.index.queries import Queries


def replacement_times(queries: Queries, event: ArchiveEvent) -> list[int]:
    """When a personal memory replaced a project's. Release 0.1.0 noted that only on the personal line."""
    return [one.written for one in queries.live_with_ids(event.into) if one.replaces == event.id]


def is_form_before_merge(form: ArchiveEvent, tombstone: ArchiveEvent) -> bool:
    """Release 0.1.0 did not name the merge that ended an earlier form, so only the time can tell."""
    return form.on == tombstone.on
