from datetime import UTC, date, datetime, timedelta

import pytest

from mematrix import UsageError
from mematrix.language.dates import parse_moment
from mematrix.language.periods import find_period

NOW = datetime(2026, 7, 15, 10, 30, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    "typed",
    [
        *("2026-07-13", "2026/7/13", "2026.7.13", "20260713", "2026年7月13日", "２０２６年７月１３日", "13/07/2026"),
        *(
            "7/13/2026",
            "13 July 2026",
            "Jul 13th, 2026",
            "前天",
            "2d",
            "2 days ago",
            "2天前",
            "2026-07-13T08:00:00+08:00",
        ),
        "2026/7/13 9:05",
    ],
)
def test_a_day_is_read_however_it_is_typed(typed):
    assert parse_moment(typed, NOW).date() == date(2026, 7, 13)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("03/04/2026", "ambiguous"), ("2026-02-30", "calendar"), ("soon", "not a date"), ("99999y", "too far")],
)
def test_a_doubtful_date_is_refused(typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_moment(typed, NOW)


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [("30min", 30), ("30 minutes", 30), ("30分钟", 30), ("30分鐘後", 30), ("2h", 120), ("2hrs", 120), ("2个小时", 120)],
)
def test_a_span_may_be_minutes_or_hours(memory, clock, typed, minutes):
    expires = memory.remember("Code freeze", expires=typed).memory.expires

    assert datetime.fromisoformat(expires) == clock() + timedelta(minutes=minutes)


def test_an_expiry_looks_ahead_and_lasts_through_its_day():
    assert parse_moment("7d", NOW, ahead=True) == datetime(2026, 7, 22, 10, 30, tzinfo=UTC)
    assert parse_moment("today", NOW, ahead=True).hour == 23


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("what broke last week", "07-06", "07-14"),
        ("上个月的部署", "06-01", "06-30"),
        ("deploys in march", "03-01", "03-31"),
        ("on 3 june, 2026", "06-03", "06-03"),
        ("7月2日的会议", "07-02", "07-02"),
        ("the past 3 days", "07-12", "07-15"),
        ("last friday", "07-10", "07-10"),
    ],
)
def test_a_question_can_name_a_period(query, first, last):
    assert tuple(str(day)[5:] for day in find_period(query, NOW.date())[0]) == (first, last)


@pytest.mark.parametrize("query", ["may i deploy", "port 2026", "version 1.20.3", "13月", "the last step"])
def test_other_words_name_none(query):
    assert find_period(query, NOW.date()) is None
