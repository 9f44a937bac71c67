"""Dates as people type them, in options, in file names and inside questions."""

import re
from datetime import date, datetime, time, timedelta

from mematrix.errors import UsageError
from mematrix.i18n import marked, tr

When = str | date | datetime | timedelta
Span = tuple[date, date]

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NAMED_DAYS = {
    "today": 0, "yesterday": -1, "tomorrow": 1,
    "今天": 0, "今日": 0, "昨天": -1, "昨日": -1, "前天": -2, "明天": 1, "后天": 2, "後天": 2,
}  # fmt: skip
UNIT_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365, "天": 1, "日": 1, "周": 7, "週": 7, "月": 30, "年": 365}
_SPELLINGS = marked("Write it like 2026-07-13, 2026/7/13, 2026年7月13日, yesterday, 7d, 2h or 30min.")
_NOT_A_DATE = marked("'{text}' is not a date.")
_RELATIVE = (
    r"(?:in )?(\d{1,5}) ?[个個]?(?:(h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?|m(?:o|onths?)?|y(?:ears?)?|[天日周週月年])"
    r"|(min(?:ute)?s?|分[钟鐘]?)|小[时時]|[钟鐘][头頭]) ?(ago|前|后|後)?"
)


class _BadDateError(ValueError):
    """Its argument is a sentence about the `{text}`."""


def month_number(word: str) -> int:
    """1 to 12 for an English month's name or abbreviation, else 0."""
    return next((n for n, name in enumerate(MONTHS, 1) if word in (name, name[:3], name[:4])), 0)


def calendar_day(text: str) -> date:
    """The day that `text` spells out. Raises ValueError."""
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    parts = [part for part in parts if not any(part in (name, name[:3]) for name in WEEKDAYS)]
    if len(parts) == 1 and len(parts[0]) == 8 and parts[0].isdecimal():
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    named = [month_number(part) for part in parts if not part.isdecimal()]
    years = [int(part) for part in parts if part.isdecimal() and len(part) == 4]
    small = [int(part) for part in parts if part.isdecimal() and len(part) <= 2]
    if len(parts) != 3 or len(years) != 1 or len(named + small) != 2 or not small or 0 in named:
        raise _BadDateError(_NOT_A_DATE)
    month, day = named + small
    if not named and len(parts[0]) != 4:
        if month != day and max(month, day) <= 12:
            raise _BadDateError(marked("'{text}' is ambiguous: the day and the month could be either way round."))
        month, day = sorted((month, day))
    try:
        return date(years[0], month, day)
    except ValueError:
        raise _BadDateError(marked("'{text}' is not a day in the calendar.")) from None


def parse_moment(when: When, now: datetime, *, ahead: bool = False) -> datetime:
    """`7d` is in the past, and a bare day has now's time. With `ahead`, `7d` is in the future, and a day is its end."""
    try:
        moment = _as_moment(when, now, ahead)
        if not 1970 < moment.year < 9000:
            raise OverflowError
    except OverflowError:
        cause = tr("'{text}' is too far away.", text=when)
        raise UsageError(cause, remedy=tr(_SPELLINGS), code="date-out-of-range") from None
    except ValueError as error:
        cause = str(error) if isinstance(error, _BadDateError) else _NOT_A_DATE
        raise UsageError(tr(cause, text=str(when)[:60]), remedy=tr(_SPELLINGS), code="bad-date") from None
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000, tzinfo=moment.tzinfo or now.tzinfo)


def how_it_was_read(when: When | None, moment: datetime) -> str | None:
    """A sentence for a span such as `30m`, which many would take for minutes."""
    if isinstance(when, str) and (span := re.fullmatch(_RELATIVE, when.strip().lower())) and span[2] == "m":
        told = marked("In '{text}', m was read as months, which makes it {day}. For less, write it like 2h or 30min.")
        return tr(told, text=when, day=moment.date())
    return None


def _as_moment(when: When, now: datetime, ahead: bool) -> datetime:
    if isinstance(when, str):
        when = _parse(when.strip().lower(), now, ahead)
    if isinstance(when, datetime):
        return when
    if isinstance(when, timedelta):
        return now + when if ahead else now - when
    clock = time(23, 59, 59, 999000) if ahead else now.time()
    return datetime.combine(when, clock, now.tzinfo)


def _parse(text: str, now: datetime, ahead: bool) -> date:
    if text in NAMED_DAYS:
        return now.date() + timedelta(NAMED_DAYS[text])
    if relative := re.fullmatch(_RELATIVE, text):
        number, unit, minutes, direction = relative.groups()
        span = timedelta(hours=1)
        if unit:
            span = timedelta(UNIT_DAYS[unit[0]])
        elif minutes:
            span = timedelta(minutes=1)
        if direction:
            ahead = direction in ("后", "後")
        return _as_moment(span * int(number), now, ahead)
    if ":" not in text:
        return calendar_day(text)
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        if not (timed := re.fullmatch(r"(.{6,30}?)[ t,]+(\d\d?):(\d\d)(?::(\d\d))?", text)):
            raise
    return datetime.combine(calendar_day(timed[1]), time(int(timed[2]), int(timed[3]), int(timed[4] or 0)))
