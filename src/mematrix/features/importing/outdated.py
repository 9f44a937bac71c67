"""The memories that are held back, by the file that they were imported from."""

from collections.abc import Iterable

from mematrix.features.caller import Caller
from mematrix.model.record import Record


def left_their_source(caller: Caller, records: Iterable[Record]) -> dict[str, list[Record]]:
    view = caller.view()
    found: dict[str, list[Record]] = {}
    for record in filter(view.is_held_back, records):
        found.setdefault(view.sources.path_of(record), []).append(record)
    return found
