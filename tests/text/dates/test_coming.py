from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.text.dates.coming import coming_days
from remembrancer.text.quoting import MONTHS

MONDAY = datetime(2026, 6, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Flight on 20 June", ["2026-06-20"]),
        ("Surgery on 14 January", ["2027-01-14"]),
        ("Dentist tomorrow, vet on Friday", ["2026-06-02", "2026-06-05"]),
        ("Dentist on Friday [12 June 2026]", ["2026-06-12"]),
        ("We moved it from 3 June to 10 June", ["2026-06-10"]),
        ("手术从6月3日改到6月10日", ["2026-06-10"]),
        ("下周三去医院", ["2026-06-10"]),
        ("We met on 3 May 2020", []),
        ("A trip in July", []),
        ("Priya's birthday is 9 June", ["0004-06-09"]),
        ("Leo was born on 29 February 2020", ["0004-02-29"]),
        ("3 May is our wedding anniversary.", ["0004-05-03"]),
        ("Tomorrow is Ana's birthday!", ["0004-06-02"]),
        ("The insurance renews every year on 1 March", ["0004-03-01"]),
        ("王丽的生日是6月9日", ["0004-06-09"]),
        ("每年3月12日去扫墓", ["0004-03-12"]),
        ("妈妈的生日是农历八月十五日", []),
        ("Ana's birthday party is on 6 June", ["2026-06-06"]),
        ("Yesterday I bought a gift for her birthday", []),
    ],
)
def test_days_to_come_and_yearly_dates(text, days):
    assert [each.first.isoformat() for each in coming_days(text, MONDAY)] == days


def test_a_day_that_could_be_past_is_not_sure():
    assert [each.is_sure for each in coming_days("Ana on Friday, Ben tomorrow", MONDAY)] == [False, True]


@given(st.integers(0, 2_000), st.integers(1, 300))
def test_a_day_without_a_year_is_the_next_such_day(said_after, days_ahead):
    said_at = MONDAY + timedelta(said_after)
    day = said_at.date() + timedelta(days_ahead)
    assert [each.first for each in coming_days(f"We fly on {day.day} {MONTHS[day.month - 1]}", said_at)] == [day]
