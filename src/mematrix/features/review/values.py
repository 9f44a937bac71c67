"""The check on a key that agents are given two values for."""

from collections.abc import Iterator
from dataclasses import replace

from mematrix.features.review.concerns import Concern, of_pair
from mematrix.i18n import marked, tr
from mematrix.ledger.rivals import THIS_PROJECT
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.record import Record
from mematrix.store.markdown.entries import split_key

_FORGET_ONE = marked("If only one holds, `mematrix forget` the one that is out of date.")


def two_values(view: View) -> Iterator[Concern]:
    for pair in _pairs(view):
        earlier, later = sorted(pair, key=lambda one: one.written)
        if _value(earlier) != _value(later) and all(view.is_current(one) and not one.secret for one in pair):
            problem = tr("These two seem to be values of one key, and agents get both.")
            yield of_pair("contradiction", earlier, later, problem, _FORGET_ONE)


def _pairs(view: View) -> Iterator[tuple[Record, Record]]:
    """Each line that reads as a key's value, with the value that counts for that key in its own project or in all."""
    rivals = view.rivals
    for line in view.select(Filter(kinds=("state",))):
        key = line.key or (split_key(line.text) or ("",))[0]
        slot = rivals.slot(replace(line, key=key))
        slots = [slot] if slot.owner else [slot, replace(slot, owner=THIS_PROJECT)]
        for values in filter(None, map(rivals.values_by_key.get, slots)):
            if values[-1].id != line.id:
                yield line, values[-1]


def _value(record: Record) -> str:
    if not record.key and (pair := split_key(record.text)):
        return pair[1]
    return record.text
