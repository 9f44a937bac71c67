"""Sharing a budget between memories. The briefing and the synced block both choose this way.

Each kind has a queue, and gets room in proportion to its weight; room that one has no use for goes to the others.
Within a kind, different sorts of memory take turns, so that none can crowd out the rest.
"""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from mematrix.model.kinds import AGELESS
from mematrix.model.record import Record, milliseconds

# The user's own pins and rules have queues apart from the repository's, so a repository can't push them out.
_WEIGHTS = {
    "own pin": 100, "pin": 40, "own rule": 32, "rule": 16, "bug": 8, "decision": 4, "rejected": 3, "convention": 2.5,
    "state": 2, "fact": 2, "preference": 3.5, "profile": 1, "note": 1.5,
}  # fmt: skip
# Of these, the oldest take turns with the newest, since people say the basic things first. Of a fact or a decision,
# that could show an old one and leave out the one that overturned it.
_BASICS_COME_FIRST = ("preference", "convention", "profile")
# A long memory waits no longer for its turn than one of this size, or it would hold up its whole queue.
_USUAL_BYTES = 200
# After this many memories in a row that don't fit, the rest of a queue is not worth trying.
_MISSES = 8


def is_diary(record: Record) -> bool:
    """Whether it is a timeline entry that tells of its day, and is shown under that day."""
    return record.is_timeline and record.kind not in (*AGELESS, "rule")


def _queue_name(record: Record) -> str:
    own = "" if record.is_shared else "own "
    if record.pinned or record.kind == "rule":
        return own + ("pin" if record.pinned else "rule")
    if is_diary(record):
        return "note"
    if record.kind in (*AGELESS, "convention", "state", "preference"):
        return record.kind
    return "profile" if own and not record.project else "fact"


def _in_turn(
    positions: list[int], records: Sequence[Record], hits: Callable[[Record], int], longest: float
) -> list[int]:
    """A queue's order. The most recalled, the newest, and lines that were typed or imported take turns."""
    lanes: dict[tuple[object, ...], list[tuple[float, int, int]]] = {}
    for position in positions:
        record = records[position]
        is_lasting = not is_diary(record)
        count = hits(record) if is_lasting else 0
        is_bulk = is_lasting and (record.at is None or record.source.startswith("import:"))
        sort = 0 if count else 2 if is_bulk else 1
        rank = (-count, -milliseconds(record.at), -position) if sort < 2 else (0, 0, position)
        lanes.setdefault((sort, not record.is_shared, not record.project), []).append(rank)
    ranked = [sorted(lanes[name]) for name in sorted(lanes)]
    if _queue_name(records[positions[0]]) in _BASICS_COME_FIRST:
        ranked += [lane[::-1] for name, lane in zip(sorted(lanes), ranked, strict=True) if name[0] == 1]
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
        return (used[name] + min(len(records[queues[name][-1]].text), _USUAL_BYTES)) / _WEIGHTS[name], name

    while queues:
        name = min(queues, key=wait)
        taken = take(queues[name].pop())
        used[name], misses[name] = used[name] + taken, 0 if taken else misses[name] + 1
        if not queues[name] or misses[name] > _MISSES:
            del queues[name]
