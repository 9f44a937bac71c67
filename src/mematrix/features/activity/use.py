"""Counting a memory's use. The hook loads this, so it imports little."""

from collections.abc import Iterable
from datetime import timedelta

from mematrix.features.caller import Caller
from mematrix.ledger.view import View
from mematrix.model.confidence import GRACE, fades_from
from mematrix.model.record import Record
from mematrix.store.disk.usage import count_hits

_NOTED_EVERY = timedelta(days=7)  # Noting every briefing would only make the tallies slow to read.


def count_use(caller: Caller, ids: list[str], hits: int = 1) -> None:
    if ids and caller.settings.is_on("track"):
        # Reading makes no store, so someone who has none keeps the tallies in the project's, where git ignores them.
        store = caller.store if caller.store.exists() else caller.workspace or caller.store
        count_hits(store, ids, caller.now(), hits)


def keep_from_fading(caller: Caller, view: View, records: Iterable[Record]) -> None:
    """For what an agent is briefed on. That is no hit, or the same memories would be in the briefing for ever."""
    due = view.now + GRACE - _NOTED_EVERY
    ids = [one.id for one in records if (start := fades_from(one, view.tallies.of(one))) and start < due]
    count_use(caller, ids, hits=0)
