"""Read and write the times that callers send."""

import re
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from dateutil.parser import isoparser
from dateutil.relativedelta import relativedelta

from remembrancer.errors import InvalidInput

_LOOSE_DATE = re.compile(r"^(\d{4})[-/.](\d{1,2})(?:[-/.](\d{1,2}))?(?=$|[T ])")
_LOOSE_HOUR = re.compile(r"[T ](?=\d:)")
_LOOSE_OFFSET = re.compile(r" ?(?:UTC|GMT)(?=[+-])| (?=[+Z-])")
_DATE_WITH_OFFSET = re.compile(r"^(\d{4}-\d\d-\d\d)(?=Z$|[+-]\d\d:\d\d$)")
_NAMED_UTC = re.compile(r" ?(?:UTC|GMT)$")
# Far enough inside what datetime can hold that no zone or period overflows it.
YEARS = range(1000, 9999)
_LONGEST = 100


def parse_time(value: str, zone: ZoneInfo) -> datetime:
    """Read an ISO 8601 date or time, `YYYY/MM/DD`, `YYYY-MM` or `YYYY`. Without an offset it is in `zone`."""
    shown = repr(value if len(value) <= 60 else value[:60] + "…")
    try:
        moment: datetime = isoparser(sep="T").isoparse(_as_iso(value) if len(value) <= _LONGEST else "")
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"{shown} is not a date or time. Use ISO 8601, such as 2024-05-07 or 2024-05-07T14:30:00+02:00."
        ) from None
    if moment.year not in YEARS:
        raise InvalidInput(f"{shown} is out of range. Use a year from {YEARS[0]} to {YEARS[-1]}.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def parse_until(value: str, zone: ZoneInfo) -> datetime:
    """As `parse_time`, for an inclusive upper bound: a bare day, month or year means its last instant."""
    moment = parse_time(value, zone)
    unit = {4: "years", 7: "months", 8: "days", 10: "days"}.get(len(_as_iso(value)))
    return moment + relativedelta(**{unit: 1, "microseconds": -1}) if unit else moment  # type: ignore[arg-type]


def bare_date(moment: datetime) -> str | None:
    """The ISO date, if the time is what `parse_time` makes of a date with no time of day and no offset."""
    return moment.date().isoformat() if isinstance(moment.tzinfo, ZoneInfo) and moment.time() == time() else None


def format_time(moment: datetime) -> str:
    """An aware time in UTC, as `2024-05-07T12:30:00.000Z`."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _as_iso(value: str) -> str:
    value = " ".join(value.upper().split())
    value = _LOOSE_DATE.sub(lambda date: "-".join(part.zfill(2) for part in date.groups() if part), value)
    value = _LOOSE_OFFSET.sub("", _NAMED_UTC.sub("Z", value))
    value = _DATE_WITH_OFFSET.sub(r"\1T00:00", value)
    return _LOOSE_HOUR.sub("T0", value).replace(" ", "T")
