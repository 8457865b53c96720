"""When the user's time zone moves, a date stays that date, and the diary and the index follow the new days."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_writing import Day
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import lifecycle_queries, night_queries
from remembrancer.storage.transaction import Transaction

_BATCH = 200


def follow(ctx: Context, tx: Transaction) -> None:
    """Does nothing unless the zone has moved."""
    zone, tx = ctx.zone(tx), tx.for_run(None)
    if lifecycle_queries.days_zone(tx) in (None, zone.key):
        return
    lifecycle_queries.set_days_zone(tx, zone)
    ids = lifecycle_queries.ids_with_dates(tx)
    for start in range(0, len(ids), _BATCH):
        moved = [(each, placed(each, zone)) for each in tx[Memory].find(id=ids[start : start + _BATCH])]
        tx[Memory].put(*(new for _, new in moved))
        journal.restamp(tx, moved)
    lifecycle_queries.rename_periods(tx, zone)
    _move_diary(ctx, tx, zone)


def placed(memory: Memory, zone: ZoneInfo) -> Memory:
    """A memory about a whole day, with its time at the start of that day in this zone."""
    if memory.occurred_on is None:
        return memory
    return replace(memory, occurred_at=datetime.combine(date.fromisoformat(memory.occurred_on), time(), zone))


def likely_date(memory: Memory, zone: ZoneInfo) -> str | None:
    """Format 1 did not record that only a date was given. Midnight exactly all but proves it."""
    local = memory.occurred_at and memory.occurred_at.astimezone(zone)
    return local.date().isoformat() if local and local.time() == time() else None


def _move_diary(ctx: Context, tx: Transaction, zone: ZoneInfo) -> None:
    """Write again the days whose lines have changed, and the days beside them that those lines now fall on."""
    changed = []
    for entry in tx[DiaryEntry].scan(span="day"):
        day = Day(entry.namespace, date.fromisoformat(entry.label), zone)
        # One that was imported, or whose lines are gone, could only be made worse.
        has_lines = entry.basis and not entry.outlived
        if has_lines and entry.basis != diary_writing.basis(tx, day):
            diary_writing.drop_quotes(tx, entry, set())
            changed.append(day)
    for day in {replace(each, date=each.date + timedelta(shift)) for each in changed for shift in (-2, -1, 1, 2)}:
        if not diary_writing.stored(tx, day.namespace, "day", day.date) and night_queries.has_anything(tx, day.stretch):
            tx[DiaryEntry].put(entry := diary_writing.draft_day(ctx, tx, day))
            diary_writing.drop_quotes(tx, entry, set())
