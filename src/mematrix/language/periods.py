"""The stretch of time that a question names: "last week", "in July 2023", "3天前"."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from mematrix.language.dates import MONTHS, NAMED_DAYS, UNIT_DAYS, WEEKDAYS, Span, calendar_day, month_number

_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + ")"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CJK_UNITS = {"周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "few": 3, "一": 1, "两": 2, "三": 3, "几": 3}
_COUNT = r"(\d{1,3}|\ba|one|two|three|few|[一两三几])"
_UNIT = r" ?个?(day|week|month|year|[天日周月年])s?"


def _month(year: int, month: int) -> Span:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1)


def _full_date(match: re.Match[str], today: date) -> Span:
    day = calendar_day(match[0].replace(" of ", " "))
    return day, day


def _part_date(match: re.Match[str], today: date) -> Span:
    """A month or a day of one; with no year, the latest that has begun."""
    parts = match.groupdict()
    month = int(parts["month"]) if parts["month"].isdecimal() else month_number(parts["month"])
    year = int(parts.get("year") or today.year - (month > today.month))
    if number := parts.get("day"):
        day = date(year, month, int(number))
        return day, day
    return _month(year, month)


def _year(match: re.Match[str], today: date) -> Span:
    year = int(match[1] or match[2])
    return date(year, 1, 1), date(year, 12, 31)


def _named_day(match: re.Match[str], today: date) -> Span:
    day = today + timedelta(NAMED_DAYS[match[0]])
    return day, day


def _weekday(match: re.Match[str], today: date) -> Span:
    day = today - timedelta((today.weekday() - WEEKDAYS.index(match[1]) - 1) % 7 + 1)
    return day, day


def _calendar_unit(match: re.Match[str], today: date) -> Span:
    back = match[1] not in ("this", "本", "这", "今")
    unit = _CJK_UNITS.get(match[2], match[2])
    if unit == "week":
        # People say "last week" both for the calendar's and for the past seven days.
        return today - timedelta(today.weekday() + 7 * back), today - timedelta(back)
    if unit == "year":
        return date(today.year - back, 1, 1), date(today.year - back, 12, 31)
    day = today.replace(day=1) - timedelta(back)
    return _month(day.year, day.month)


def _length(match: re.Match[str]) -> tuple[int, int]:
    unit = int(UNIT_DAYS[match[2][0]])
    return (_COUNTS.get(match[1]) or int(match[1])) * unit, unit


def _ago(match: re.Match[str], today: date) -> Span:
    days, unit = _length(match)
    return today - timedelta(days + unit // 2), today - timedelta(days - unit // 2)


def _recent(match: re.Match[str], today: date) -> Span:
    return today - timedelta(_length(match)[0]), today


_DIGITS = tuple("0123456789")
_UNITS = ("day", "week", "month", "year", "天", "日", "周", "月", "年", "星期", "礼拜")
# Each pattern is compiled only for a query that holds one of its cues. The most exact come first.
_PATTERNS: tuple[tuple[tuple[str, ...], str, Callable[[re.Match[str], date], Span]], ...] = (
    (("19", "20"), r"(?<![\w.-])\d{4}[-/.]\d\d?[-/.]\d\d?(?![\d.])|\d{4}年\d\d?月\d\d?[日号]?", _full_date),
    (("19", "20"), rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}),? ?\d{{4}}\b", _full_date),
    (("19", "20"), r"^(?P<year>\d{4})[-/](?P<month>\d\d?)$", _part_date),
    (("月",), r"(?:(?P<year>\d{4}) ?年 ?)?(?<!\d)(?P<month>\d\d?) ?月份? ?(?:(?P<day>\d\d?) ?[日号])?", _part_date),
    (("19", "20"), rf"\b(?P<month>{_MONTH}),? (?P<year>\d{{4}})\b", _part_date),
    (_DIGITS, rf"\b(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?\b", _part_date),
    (MONTHS, rf"\b(?:in|during|last|of|early|late) (?P<month>{'|'.join(MONTHS)})\b", _part_date),
    (("19", "20"), r"\b(?:in|during|of) ((?:19|20)\d\d)\b|((?:19|20)\d\d) ?年", _year),
    (tuple(NAMED_DAYS), "|".join(NAMED_DAYS), _named_day),
    (("last", "past", "近", "过去"), rf"(?:last|past|最?近|过去) ?{_COUNT}{_UNIT}", _recent),
    (("ago", "前"), rf"{_COUNT}{_UNIT} ?(?:ago|前)", _ago),
    (("last",), rf"\blast ({'|'.join(WEEKDAYS)})\b", _weekday),
    (
        _UNITS,
        r"(\blast|\bpast|\bthis|[上本这今先去]) ?个?(week|month|year|周|星期|礼拜|月|年)(?![a-z])",
        _calendar_unit,
    ),
)


def find_period(query: str, today: date) -> tuple[Span, int, int] | None:
    """The period named in a lower-case, folded query, and where its words start and end."""
    for cues, pattern, span_of in _PATTERNS:
        if any(cue in query for cue in cues) and (match := re.search(pattern, query)):
            try:
                return span_of(match, today), *match.span()
            except (ValueError, OverflowError):
                continue
    return None
