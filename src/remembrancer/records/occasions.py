"""The days to come that a memory's words name."""

from dataclasses import dataclass

from remembrancer.records.items import MemoryPart

# Stands for the year in a date that comes round each year. It is a leap year, so that every day has a place in it.
ANY_YEAR = 4


@dataclass(frozen=True, kw_only=True)
class Occasion(MemoryPart):
    table = "occasions"

    # ISO dates.
    first_day: str
    last_day: str
    # False when the words could as well mean a day gone by, as "on Friday" can. The memory's type then decides.
    is_sure: bool
