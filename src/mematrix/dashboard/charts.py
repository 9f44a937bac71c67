"""The geometry of the calendar and of the confidence curve."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, datetime, timedelta

_WEEKS = 53
_SHADES = 4


@dataclass(frozen=True, slots=True)
class Cell:
    day: date
    count: int
    shade: int  # 0 for none


@dataclass(frozen=True, slots=True)
class Week:
    month: str  # named above the first week of each
    cells: list[Cell | None]  # from Monday; None is outside the period


@dataclass(frozen=True, slots=True)
class Calendar:
    weeks: list[Week]
    year: int | None  # None for the twelve months up to today
    years: list[int]  # the years to choose from; none if every entry is already shown
    total: int
    active_days: int
    latest: date | None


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

    def cell(ordinal: int) -> Cell | None:
        if not first.toordinal() <= ordinal <= last.toordinal():
            return None
        number = shown.get(day := date.fromordinal(ordinal), 0)
        if not number:
            return Cell(day, 0, 0)
        return Cell(day, number, 1 + bisect_left(levels, number) * _SHADES // len(levels))

    weeks = []
    for monday in range(first.toordinal() - first.weekday(), last.toordinal() + 1, 7):
        cells = [cell(monday + offset) for offset in range(7)]
        weeks.append(Week(next((f"{one.day:%b}" for one in cells if one and one.day.day == 1), ""), cells))
    offered = years if year or len(shown) < len(days) else []
    return Calendar(weeks, year, offered, sum(shown.values()), len(shown), max(shown, default=None))


def curve(points: list[tuple[datetime, float]], now: datetime) -> Curve:
    start, end = points[0][0], points[-1][0]
    placed = {moment: (100 * ((moment - start) / (end - start)), 100 * (1 - value)) for moment, value in points}
    past = " ".join(f"{x:.2f},{y:.2f}" for moment, (x, y) in placed.items() if moment <= now)
    ahead = " ".join(f"{x:.2f},{y:.2f}" for moment, (x, y) in placed.items() if moment >= now)
    return Curve(past, ahead, placed[now], start, end, points[-1][1])
