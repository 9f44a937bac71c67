"""Looking at memories: `list` and `show`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mematrix.features.activity.use import count_use
from mematrix.features.caller import Caller
from mematrix.features.memories.recall import Recalled, check_positive, make_filter
from mematrix.features.projects.all_projects import AllProjects, usual_reach
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.history import as_event, history, is_gone, tombstones
from mematrix.ledger.lookup import find_to_show
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.model.memory import Event, Memory
from mematrix.model.record import ArchiveEvent, Record


@dataclass(frozen=True, slots=True)
class Shown:
    memory: Memory
    history: tuple[Event, ...]  # oldest first


def present_any(view: View, record: Record) -> Memory:
    """A memory for display. If it is archived or expired, this says how."""
    if isinstance(record, ArchiveEvent):
        return view.presenter.memory(record, as_event(view, record))
    if record.has_expired(view.now):
        return view.presenter.memory(record, as_event(view, _expiry(record)))
    return view.presenter.memory(record)


def _expiry(record: Record) -> ArchiveEvent:
    return ArchiveEvent.of(record, "expired", record.expires, record.source)


def archived(view: View, wanted: Filter) -> list[ArchiveEvent]:
    """What was forgotten, replaced, merged or closed, or has expired; the latest first."""
    records = list(map(_expiry, view.expired(wanted)))
    passing = {record.id for record in view.queries.events(wanted)}
    records += (
        record
        for record in tombstones(view, view.queries.events(EVERYTHING))
        if record.id in passing and record.event != "moved" and not is_gone(view, record)
    )
    return sorted(records, key=lambda record: (record.on or view.now, record.id), reverse=True)


def list_memories(caller: Caller, /, in_archive: bool, limit: int | None, all_projects: bool, **only: Any) -> Recalled:
    wanted = make_filter(caller, **only)
    check_positive(limit=limit)
    every = AllProjects(caller, usual_reach(caller) | caller.trust | Reach.MASKED, is_wanted=all_projects)
    view = every.view
    if in_archive:
        records: list[Record] = list(filter(view.sees, archived(view, wanted)))
    else:
        records = view.select(wanted, with_held_back=True)
        days = [record for record in reversed(records) if record.is_timeline]
        records = [record for record in records if not record.is_timeline] + every.other_workspaces(wanted) + days
    kept = records[:limit]
    present = partial(present_any, view) if in_archive else every.present
    return Recalled(tuple(_marked(view, one, present(one)) for one in kept), len(records) - len(kept))


def _marked(view: View, record: Record, memory: Memory) -> Memory:
    if memory.archived or not view.is_held_back(record):
        return memory
    return replace(memory, stale=tr("held back, since its source file no longer says it"))


def show(caller: Caller, given: str, *, track: bool) -> Shown:
    view = caller.view(Reach.WHOLE if caller.is_person else Reach.OWN)
    record = find_to_show(view, given)
    memory = _marked(view, record, present_any(view, record))
    if track and not memory.archived:
        count_use(caller, [memory.id])
    return Shown(memory, tuple(history(view, record)))
