"""Which memories fall on some days: plans, promises and yearly dates."""

from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from remembrancer.records.filters import Filter
from remembrancer.records.occasions import ANY_YEAR
from remembrancer.storage.queries import profile_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.dates.coming import LONGEST


class Falling(NamedTuple):
    first: date
    last: date
    memory_id: str
    is_yearly: bool = False


def falling_on(tx: Transaction, wanted: Filter, first: date, last: date, limit: int) -> list[Falling]:
    """By the dates in their words, the soonest first. `last` is included."""
    rows = profile_queries.occasions(tx, wanted, first, last, last + LONGEST, limit)
    found = [Falling(date.fromisoformat(start), date.fromisoformat(end), memory_id) for memory_id, start, end in rows]
    for year in range(first.year, last.year + 1):
        start, end = max(first, date(year, 1, 1)), min(last, date(year, 12, 31))
        # One day more, since 29 February is kept on the 28th in other years.
        start, end = start.replace(year=ANY_YEAR), end.replace(year=ANY_YEAR) + timedelta(days=1)
        for memory_id, text, _ in profile_queries.occasions(tx, wanted, start, end, end, limit):
            if first <= (day := date.fromisoformat(text) + relativedelta(year=year)) <= last:
                found.append(Falling(day, day, memory_id, is_yearly=True))
    return sorted(found)[:limit]
