"""The geometry of the calendar and of the confidence curve."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

_WEEKS = 53
_SHADES = 4


@dataclass(frozen=True, slots=True)
class Calendar:
    weeks: list[list[date | None]]  # each from Monday; None is outside the period
    counts: dict[date, int]  # of the period's days that have entries
    shades: dict[int, int]  # by count
    year: int | None  # None for the twelve months up to today
    years: list[int]  # the years to choose from; none if every entry is already shown


@dataclass(frozen=True, slots=True)
class Curve:
    """Points for SVG, in a square of 100."""

    past: str
    ahead: str
    today: tuple[float, float]
    start: datetime
    end: datetime
    final: float


def calendar(days: dict[date, int], today: date, year: int | None) -> Calendar:
    years = sorted({day.year for day in days}, reverse=True)
    if year and year in years:
        first, last = date(year, 1, 1), date(year, 12, 31)
    else:
        year, first, last = None, today - timedelta(today.weekday() + 7 * (_WEEKS - 1)), today
    shown = {day: number for day, number in days.items() if first <= day <= last}
    # Shades go by rank, so that one huge import does not wash out every other day.
    levels = sorted(set(shown.values()))
    shades = {number: 1 + rank * _SHADES // len(levels) for rank, number in enumerate(levels)}
    period = {ordinal: date.fromordinal(ordinal) for ordinal in range(first.toordinal(), last.toordinal() + 1)}
    mondays = range(first.toordinal() - first.weekday(), last.toordinal() + 1, 7)
    weeks = [[period.get(monday + offset) for offset in range(7)] for monday in mondays]
    offered = years if year or len(shown) < len(days) else []
    return Calendar(weeks, shown, shades, year, offered)


def curve(points: list[tuple[datetime, float]], now: datetime) -> Curve:
    start, end = points[0][0], points[-1][0]
    placed = {moment: (100 * ((moment - start) / (end - start)), 100 * (1 - value)) for moment, value in points}
    past = " ".join(f"{x:.2f},{y:.2f}" for moment, (x, y) in placed.items() if moment <= now)
    ahead = " ".join(f"{x:.2f},{y:.2f}" for moment, (x, y) in placed.items() if moment >= now)
    return Curve(past, ahead, placed[now], start, end, points[-1][1])
