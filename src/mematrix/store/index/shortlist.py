"""The records that stand a chance of being in a briefing, found in a time that does not grow with the store."""

from collections.abc import Callable, Sequence
from datetime import date

from mematrix.model.kinds import AGELESS
from mematrix.model.place import ProjectLabel
from mematrix.store.index.conditions import ALWAYS_BRIEFED, IN_BULK, in_days
from mematrix.store.index.index import Index

# A briefing holds under a hundred. The rest allows for those that a synced block has, and names what is left out.
_LASTING = 280
_RECENT = 100
_GROUPS = f"FROM records INDEXED BY briefing WHERE {ALWAYS_BRIEFED}"


def shortlist(
    indexes: Sequence[tuple[Index, int]],
    since: date,
    is_ours: Callable[[ProjectLabel], bool],
    *,
    rules_only: bool,
) -> tuple[list[int], int]:
    """Their numbers, and how many records belong in the briefing in all. `is_ours` is asked about project labels."""
    groups = [
        (size, index, base, key)
        for index, base in indexes
        for *key, size in index.rows(
            f"SELECT kind, project, pinned, ({IN_BULK}), count(*) {_GROUPS} GROUP BY 1, 2, 3, 4"
        )
        if (base or not key[1] or is_ours(ProjectLabel(key[1]))) and (key[0] == "rule" or not rules_only)
    ]
    numbers: list[int] = []
    room, total = _LASTING, sum(group[0] for group in groups)
    # The small groups come whole, and the large ones share what is left.
    for done, (_, index, base, key) in enumerate(sorted(groups, key=lambda group: group[0])):
        same = f"kind = ? AND project = ? AND pinned = ? AND ({IN_BULK}) = ?"
        sql, share = f"SELECT n {_GROUPS} AND {same} ORDER BY", max(room // (len(groups) - done), 10)
        # What was taught first has a place beside the newest. Lines in bulk are taken from the top.
        found = index.rows(f"{sql} at, n LIMIT ?", (*key, share if key[3] else share // 2))
        found += index.rows(f"{sql} at DESC, n DESC LIMIT ?", (*key, share - len(found)))
        found = list(dict.fromkeys(found))
        numbers += (base + number for (number,) in found)
        room -= len(found)
    listed = 0
    sql = f"SELECT n, project, kind, pinned FROM records WHERE live AND {in_days(since, None)} ORDER BY n DESC"
    for number, label, kind, is_pinned in indexes[0][0].rows(sql):
        is_own = not label or is_ours(ProjectLabel(label))
        is_counted = is_pinned or kind in AGELESS
        if is_own and not is_counted and (kind == "rule" or not rules_only):
            total, listed = total + 1, listed + 1
            if listed <= _RECENT or kind == "rule":
                numbers.append(number)
    return numbers, total
