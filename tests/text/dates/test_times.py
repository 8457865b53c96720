import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.errors import InvalidInput
from remembrancer.text.dates.times import format_time, parse_time

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2023", "2022-12-31T16:00:00.000Z"),
        ("2023-05", "2023-04-30T16:00:00.000Z"),
        (" 2023/5/7 ", "2023-05-06T16:00:00.000Z"),
        ("20230507", "2023-05-06T16:00:00.000Z"),
        ("2023-W18-7", "2023-05-06T16:00:00.000Z"),
        ("2023-05-07+02:00", "2023-05-06T22:00:00.000Z"),
        ("2023-05-07 9:30", "2023-05-07T01:30:00.000Z"),
        ("2023-05-07t09:30:00.123456789z", "2023-05-07T09:30:00.123Z"),
        ("2023-05-07 09:30:00 -0530", "2023-05-07T15:00:00.000Z"),
        ("2023-05-07 09:30 UTC", "2023-05-07T09:30:00.000Z"),
        ("2023-05-07T24:00Z", "2023-05-08T00:00:00.000Z"),
    ],
)
def test_spellings(value, expected):
    assert format_time(parse_time(value, SHANGHAI)) == expected


@pytest.mark.parametrize(
    "value", ["", "soon", "2023-02-30", "0001-01-01", "9999-12-31T23:59Z", "1701010112345", "2023-05-07T09:00+25:00"]
)
def test_a_wrong_value_is_named(value):
    with pytest.raises(InvalidInput, match=re.escape(repr(value))):
        parse_time(value, SHANGHAI)


@settings(derandomize=True, deadline=None)
@given(st.datetimes(timezones=st.just(UTC)).filter(lambda moment: 1000 <= moment.year < 9999))
def test_what_is_written_reads_back(moment: datetime):
    assert parse_time(format_time(moment), SHANGHAI) == moment.replace(microsecond=moment.microsecond // 1000 * 1000)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["", "2023", "2023-05-07T", "9999-W52"]), st.text("0129-+:TWZ ./٣", max_size=12))
def test_any_value_is_read_or_refused(start, rest):
    with suppress(InvalidInput):
        assert parse_time(start + rest, SHANGHAI).utcoffset() is not None
