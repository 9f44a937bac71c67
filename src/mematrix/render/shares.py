"""Sharing a budget between memories. The briefing and the synced block both choose this way.

Each kind has a queue, and gets room in proportion to its weight; room that one has no use for goes to the others.
Within a kind, different sorts of memory take turns, so that none can crowd out the rest.
"""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from mematrix.model.kinds import AGELESS, kind_named
from mematrix.model.record import Record, milliseconds

# The queues that are not kinds. The user's own pins and rules are apart, so that a repository can't push them out.
_WEIGHTS = {"own pin": 100, "pin": 40, "own rule": 32, "profile": 1}
# Of these, the oldest take turns with the newest, since people say the basic things first. A project's facts and
# states go out of date, so of those the newest come first.
_BASICS_COME_FIRST = ("preference", "convention", "profile", "bug", "decision", "rejected")
# A long memory waits no longer for its turn than one of this size, or it would hold up its whole queue.
_USUAL_BYTES = 200
# After this many memories in a row that don't fit, the rest of a queue is not worth trying.
_MISSES = 8
_RECALLED, _NEWEST, _TYPED_OR_IMPORTED = range(3)


def is_diary(record: Record) -> bool:
    """Whether it is a timeline entry that tells of its day, and is shown under that day."""
    return record.is_timeline and record.kind not in (*AGELESS, "rule")


def _queue_name(record: Record) -> str:
    if record.pinned:
        return "pin" if record.is_shared else "own pin"
    if record.kind == "rule" and not record.is_shared:
        return "own rule"
    if is_diary(record):
        return "note"
    if kind_named(record.kind).is_for_team or record.kind == "preference":
        return record.kind
    if record.is_shared or record.project:
        return "fact"
    return "profile"


def _lane_and_rank(record: Record, position: int, hits: Callable[[Record], int]) -> tuple[int, tuple[int, int, int]]:
    if not is_diary(record):
        if count := hits(record):
            return _RECALLED, (-count, -milliseconds(record.at), -position)
        if record.at is None or record.source.startswith("import:"):
            return _TYPED_OR_IMPORTED, (0, 0, position)
    return _NEWEST, (0, -milliseconds(record.at), -position)


def _in_turn(
    positions: list[int], records: Sequence[Record], hits: Callable[[Record], int], longest: float
) -> list[int]:
    """A queue's order. The most recalled, the newest, and lines that were typed or imported take turns."""
    lanes: dict[tuple[object, ...], list[tuple[int, int, int]]] = {}
    for position in positions:
        record = records[position]
        lane, rank = _lane_and_rank(record, position, hits)
        lanes.setdefault((lane, not record.is_shared, not record.project), []).append(rank)
    ranked = [sorted(lanes[name]) for name in sorted(lanes)]
    if _queue_name(records[positions[0]]) in _BASICS_COME_FIRST:
        ranked += [lane[::-1] for name, lane in zip(sorted(lanes), ranked, strict=True) if name[0] == _NEWEST]
    turns = zip_longest(*ranked)
    order = dict.fromkeys(abs(rank[2]) for rank in chain.from_iterable(turns) if rank)
    return sorted(order, key=lambda position: len(records[position].text) > longest)


def share_out(
    records: Sequence[Record], room: float, take: Callable[[int], int], hits: Callable[[Record], int] = lambda _: 0
) -> None:
    """Offer each record's position to `take`, which gives the bytes that it used, or 0 if the record did not fit."""
    members: dict[str, list[int]] = {}
    for position, record in enumerate(records):
        members.setdefault(_queue_name(record), []).append(position)
    queues = {name: _in_turn(positions, records, hits, room / 6)[::-1] for name, positions in members.items()}
    used, misses = dict.fromkeys(queues, 0), dict.fromkeys(queues, 0)

    def wait(name: str) -> tuple[float, str]:
        weight = _WEIGHTS.get(name) or kind_named(name).weight
        return (used[name] + min(len(records[queues[name][-1]].text), _USUAL_BYTES)) / weight, name

    while queues:
        name = min(queues, key=wait)
        taken = take(queues[name].pop())
        used[name] += taken
        misses[name] = 0 if taken else misses[name] + 1
        if not queues[name] or misses[name] > _MISSES:
            del queues[name]
