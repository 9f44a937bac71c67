"""How far a memory is to be trusted: use raises it, and long neglect lowers it."""

from datetime import datetime, timedelta

from mematrix.model.record import Record

START = 0.8
PER_HIT = 0.02
FLOOR = 0.1
GRACE = timedelta(days=90)
HALF_LIFE = timedelta(days=90)

# How often a memory was asked for or brought to an agent, and when it was last used, if only in a briefing.
Tally = tuple[int, datetime | None]
UNREAD: Tally = (0, None)


def fading_start(kind: str, at: datetime | None, seen: datetime | None, last_hit: datetime | None) -> datetime | None:
    """A rule nobody mentions for a year still holds, and an undated line has no age, so neither ever fades."""
    if kind == "rule" or not at:
        return None
    latest = max(filter(None, (at, seen, last_hit)))
    # A file named 9999-12-31.md, to sort last, would overflow the date when the grace period is added.
    return latest + GRACE if latest.year < datetime.max.year else None


def fades_from(record: Record, tally: Tally) -> datetime | None:
    return fading_start(record.kind, record.at, record.seen, tally[1])


def confidence(record: Record, tally: Tally, now: datetime) -> float:
    value = min(1.0, START + PER_HIT * tally[0])
    start = fades_from(record, tally)
    if start and now > start:
        value = max(FLOOR, value * 0.5 ** ((now - start) / HALF_LIFE))
    return round(value, 4)
