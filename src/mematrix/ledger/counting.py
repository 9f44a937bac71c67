"""Counting and paging the current memories of both stores."""

from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

from mematrix.ledger.view import View
from mematrix.model.confidence import fading_start
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.model.record import Record
from mematrix.store.index.counts import Counts
from mematrix.store.index.queries import as_filed

PAGE_SIZE = 25

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Page(Generic[Item]):
    items: list[Item]
    total: int
    number: int  # from 1
    last: int


def page_of(items: list[Item], number: int, size: int = PAGE_SIZE, total: int | None = None) -> Page[Item]:
    """`items` are the first of `total`. A page past the end is the last one, since a list can shrink as it is read."""
    total = len(items) if total is None else total
    last = max(1, ceil(total / size))
    number = min(max(1, number), last)
    return Page(items[(number - 1) * size : number * size], total, number, last)


def current(view: View, wanted: Filter = EVERYTHING) -> dict[int, Counts]:
    """Each store's current memories. The key is the offset of that store's record numbers."""
    gone = [*view.rivals.outranked(), *view.expired()]
    return {
        base: Counts(index, wanted, [as_filed(record).id for record in gone if view.index_for(record) is index])
        for index, base in view.queries.bases()
    }


def fading(view: View, wanted: Filter = EVERYTHING) -> list[int]:
    """The numbers of the memories that are fading, from the latest learned back."""
    usages = view.tallies.personal, view.tallies.all
    found = [
        (at.timestamp() if at else 0, base + number)
        for usage, (base, counts) in zip(usages, current(view, wanted).items(), strict=False)
        for number, memory_id, was, kind, at, seen in counts.ages()
        if (start := fading_start(kind, at, seen, usage.tally(memory_id, was)[1])) and start < view.now
    ]
    return [number for _, number in sorted(found, reverse=True)]


def newest(view: View, wanted: Filter, number: int = 1, size: int = PAGE_SIZE) -> Page[Record]:
    """One page of the memories that pass, from the latest learned back."""
    stores = current(view, wanted)
    total = sum(counts.total() for counts in stores.values())
    needed = min(total, max(1, number) * size)
    ranked = [(learned, base + n) for base, counts in stores.items() for learned, n in counts.newest(needed)]
    page = page_of([n for _, n in sorted(ranked, reverse=True)], number, size, total)
    records = view.by_numbers(page.items, with_held_back=True)
    return Page([records[n] for n in page.items if n in records], total, page.number, page.last)
