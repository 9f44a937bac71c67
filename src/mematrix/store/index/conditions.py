"""Conditions on the table of records, as SQL."""

from datetime import date

from mematrix.model.filters import Filter
from mematrix.model.kinds import AGELESS, HANDOFF
from mematrix.store.index.positions import FIRST_ARCHIVED, FIRST_TOPIC, day_range

Clause = tuple[str, tuple[object, ...]]
ANY_OF = "IN (SELECT value FROM json_each(?))"
OUTSIDE_ARCHIVE = f"n < {FIRST_ARCHIVED}"
LIVE = f"live AND {OUTSIDE_ARCHIVE}"  # the bound keeps a scan from reading the whole archive
# What a briefing covers beside the recent days.
ALWAYS_BRIEFED = f"live AND (n >= {FIRST_TOPIC} OR pinned OR kind IN {AGELESS})"
# Lines that were typed into a file or imported, whose dates say nothing about which matter more.
IN_BULK = "at IS NULL OR source GLOB 'import:*'"


def in_days(since: date | None, until: date | None) -> str:
    """The timeline's entries of these days."""
    days = day_range(since or date.min, until or date.max)
    return f"n >= {days.start} AND n < {days.stop}"


def where(wanted: Filter, rows: str = LIVE) -> Clause:
    """A filter on these rows, as SQL."""
    parts: list[Clause] = [(rows, ())]
    if wanted.since:
        parts.append(("day >= ?", (wanted.since.toordinal(),)))
    if wanted.until:
        parts.append(("day <= ?", (wanted.until.toordinal(),)))
    if wanted.scope:
        parts.append(("place GLOB ?", (f"{wanted.scope}/*",)))
    if wanted.scope == "global" or wanted.lasting:
        parts.append(("n >= ?", (FIRST_TOPIC,)))
    if wanted.days:
        parts.append((in_days(*wanted.days), ()))
    if wanted.with_files:
        parts.append(("files != ''", ()))
    if wanted.ageless:
        parts.append((ALWAYS_BRIEFED, ()))
    if wanted.with_paths:
        parts.append(("paths != ''", ()))
    if wanted.pinned:
        parts.append(("pinned", ()))
    if wanted.author:
        parts.append(("author = ? COLLATE NOCASE", (wanted.author,)))
    if wanted.project:
        parts.append(("instr(project || '@', ?) = 1", (f"{wanted.project}@",)))
    if not wanted.handoffs:
        parts.append((f"kind != '{HANDOFF}'", ()))
    if wanted.kinds:
        parts.append((f"kind IN ({', '.join('?' * len(wanted.kinds))})", wanted.kinds))
    has_tag = "tags != '' AND instr(casefold(char(10) || tags || char(10)), ?)"
    parts += ((has_tag, (f"\n{tag.casefold()}\n",)) for tag in wanted.tags)
    if wanted.source:
        parts.append(("source = ? COLLATE NOCASE", (wanted.source,)))
    return " AND ".join(sql for sql, _ in parts), tuple(value for _, values in parts for value in values)
