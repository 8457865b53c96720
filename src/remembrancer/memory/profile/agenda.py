"""What is coming: plans, promises and yearly dates."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from remembrancer.memory.profile.facts import Fact, fact_of, stand_ins
from remembrancer.recall.calendar import Falling, falling_on
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.records.occasions import Occasion
from remembrancer.storage.queries import profile_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.secrets import find_secret

DAYS_AHEAD = 14
_MOST = 60


@dataclass(frozen=True)
class Appointment:
    fact: Fact
    # The last day of something that takes several.
    until: date | None
    date: date
    yearly: bool


def upcoming(tx: Transaction, namespace: str, now: datetime, days: int = DAYS_AHEAD) -> list[Appointment]:
    """From today on, the soonest first. `now` is in the user's time zone."""
    here, today, zone = Filter(namespaces=(namespace,), projects=("",)), now.date(), now.tzinfo
    start, end = (datetime.combine(today + timedelta(offset), time(), zone) for offset in (0, days + 1))
    found = falling_on(tx, here, today, today + timedelta(days), _MOST)
    memories = tx[Memory].get_many(each.memory_id for each in found)
    for each in tx[Memory].select(profile_queries.dated_ahead(here, start, end), order="about_at", limit=_MOST):
        if each.id not in memories:
            memories[each.id], day = each, each.about_at.astimezone(zone).date()
            found.append(Falling(day, day, each.id))
    passed_over = stand_ins(tx, memories)
    # A birthday is outdated only by a memory that gives another date.
    with_dates = {each.memory_id for each in tx[Occasion].find(memory_id=list(passed_over.values()))}
    listed: dict[str, Appointment] = {}
    for first, last, memory_id, is_yearly in sorted(found):
        memory = memories[memory_id]
        is_current = memory_id not in passed_over or (is_yearly and passed_over[memory_id] not in with_dates)
        if is_current and memory.topic != "project" and not find_secret(memory.content):
            listed.setdefault(
                memory_id, Appointment(fact_of(memory, zone), last if last > first else None, first, is_yearly)
            )
    return list(listed.values())
