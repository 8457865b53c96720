from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.text.dates import find_periods

WEDNESDAY = datetime(2024, 6, 12, 15, tzinfo=ZoneInfo("Europe/London"))


def read(text, now=WEDNESDAY, **options):
    """Each period as its first day and its length in days."""
    return [(str(found.start.date()), (found.end - found.start).days) for found in find_periods(text, now, **options)]


@pytest.mark.parametrize(
    ("phrases", "start", "days"),
    [
        ("yesterday|last night|昨天|昨晚", "2024-06-11", 1),
        ("the day before yesterday|last Monday|on Monday|last Mon|two days ago|前天|两天前|周一", "2024-06-10", 1),
        ("tomorrow|明天", "2024-06-13", 1),
        ("next Friday|this Friday|这周五|两天后", "2024-06-14", 1),
        ("last Wednesday|Wednesday last week|上周三|上个星期三", "2024-06-05", 1),
        ("last week|上周|上周一起吃的饭", "2024-06-03", 7),
        ("last weekend|上周末", "2024-06-08", 2),
        ("3 weeks ago|三周前", "2024-05-19", 7),
        ("last month|in May|a month ago|上个月|五月|一个月前", "2024-05-01", 31),
        ("last March|in march|三月份", "2024-03-01", 31),
        ("last June|June last year|去年六月", "2023-06-01", 30),
        ("in May 2023|2023-05|2023年5月|二〇二三年五月", "2023-05-01", 31),
        ("7 May, 2023|May 7th 2023|Sunday, 7 May 2023|2023-05-07T10:00|2023/5/7|２０２３年5月7日", "2023-05-07", 1),
        ("May 7|the 7th of May|5月7号|上个月7号", "2024-05-07", 1),
        ("29 February", "2024-02-29", 1),
        ("25/12/2023|12/25/2023|Dec 25|十二月二十五日", "2023-12-25", 1),
        ("in 2022|two years ago|2022年|前年", "2022-01-01", 365),
        ("last summer|summer of 2023|去年夏天", "2023-06-01", 92),
        ("last winter", "2023-12-01", 91),
        ("the first week of June 2023", "2023-06-01", 7),
        ("the last week of June 2023", "2023-06-24", 7),
        ("late April|四月底", "2024-04-21", 10),
        ("in the past 3 days|the last three days|最近三天", "2024-06-09", 4),
        ("between August 11 and August 15 2022|from 2022-08-11 to 2022-08-15", "2022-08-11", 5),
        ("from March to May|between March and May|三月到五月", "2024-03-01", 92),
        ("from 2021 to 2022 I was abroad", "2021-01-01", 730),
        ("between December and January 2022", "2021-12-01", 62),
    ],
)
def test_phrases(phrases, start, days):
    for phrase in phrases.split("|"):
        assert read(phrase) == [(start, days)], phrase


@pytest.mark.parametrize(
    "text",
    [
        "May I ask? We march on, and this may help",
        "these 2 may fail",
        "port 2022, code 2031, version 1.2.2020b",
        "it ran in 2000 ms",
        "scale from 2000 to 2048 replicas",
        "April and June came to dinner in May's car",
        "we sat in the sun every Monday",
        "bouldering on Tuesday evenings, choir on Monday and Friday nights",
        "I swim every Monday and Thursday",
        "her last year at school",
        "written in Spring",
        "03/04/2023",
        "2023-02-30",
        "9999 years ago",
        "每周三次，一周三次，三个月，以前天天去，周围",
    ],
)
def test_not_dates(text):
    assert read(text) == []


def test_bare_names_can_look_ahead():
    found = read("Monday, in March, in 3 days, 周一, last Monday", prefer_future=True)
    assert [start for start, _ in found] == ["2024-06-17", "2025-03-01", "2024-06-15", "2024-06-17", "2024-06-10"]


def test_a_move_is_not_a_range():
    assert read("moved from 9 April to 23 April") == [("2024-04-09", 1), ("2024-04-23", 1)]


def test_spans_and_relativity():
    text = "我昨天说 it was on 7 May 2023"
    found = [(text[slice(*period.span)], period.relative) for period in find_periods(text, WEDNESDAY)]
    assert found == [("昨天", True), ("7 May 2023", False)]


def test_auckland_has_its_own_days_and_seasons():
    now = datetime(2024, 4, 8, 0, 20, tzinfo=ZoneInfo("Pacific/Auckland"))
    (clock_change,) = find_periods("yesterday", now)
    assert clock_change.start.date() == date(2024, 4, 7)
    assert clock_change.end.astimezone(UTC) - clock_change.start.astimezone(UTC) == timedelta(hours=25)
    assert read("last summer", now) == [("2023-12-01", 91)]


PIECES = "last |next |the |in |May |feb |31 |0 |2023 |9999 |weeks |ago |to |-|上|周|十|三|月|年|日|前|到|半|天"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=4).map("".join), st.booleans())
def test_periods_are_never_empty_and_phrases_never_overlap(text, prefer_future):
    periods = find_periods(text, WEDNESDAY, prefer_future=prefer_future)
    assert all(period.start < period.end for period in periods)
    assert all(first.span[1] <= second.span[0] for first, second in pairwise(periods))
