"""Reading the diary, and tracing a memory to where it came from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import lookup
from remembrancer.records.diary import DiaryEntry, Span
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.storage.conditions import equal
from remembrancer.storage.transaction import Transaction
from remembrancer.text.dates.times import parse_time

TYPED_BY_THE_PERSON = ("admin page", "cli")
_WEEK = re.compile(r"(\d{4})-?W(\d{1,2})", re.IGNORECASE)
_MONTH = re.compile(r"(\d{4})[-/](\d{1,2})")


@dataclass(frozen=True)
class Source:
    memory: Memory
    messages: list[Message] = field(default_factory=list)
    # Cited messages that are gone or forgotten.
    missing: int = 0
    entry: DiaryEntry | None = None


def label_of(span: Span, day: date) -> str:
    if span == "week":
        year, week, _ = day.isocalendar()
        return f"{year}-W{week:02}"
    return day.isoformat()[: 7 if span == "month" else 10]


def days_of(span: Span, label: str) -> tuple[date, date]:
    """The first and the last day."""
    first = date.fromisoformat(label + {"day": "", "week": "-1", "month": "-01"}[span])
    if span == "month":
        return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    return first, first + timedelta(days=6 if span == "week" else 0)


def parse_day(ctx: Context, span: Span, value: str) -> date:
    """A day within the day, week or month that the caller wrote."""
    value = value.strip()
    try:
        if span == "week" and (match := _WEEK.fullmatch(value)):
            return date.fromisocalendar(min(int(match[1]), 9998), int(match[2]), 1)
        if span == "month" and (match := _MONTH.fullmatch(value)):
            return date(min(int(match[1]), 9998), int(match[2]), 1)
        if span == "day" and len(value) >= len("20260309"):
            zone = ctx.zone()
            return parse_time(value, zone).astimezone(zone).date()
    except (ValueError, InvalidInput):
        pass
    name, example = {"day": ("date", "2026-03-09"), "week": ("week", "2026-W11"), "month": ("month", "2026-03")}[span]
    raise InvalidInput(f"{name} cannot be {value[:60]!r}. Write it like {example}.")


def entry(ctx: Context, span: Span, day: date, namespace: str | None = None) -> DiaryEntry | None:
    with ctx.read() as tx:
        return _entry(tx, ctx.caller.namespace(namespace), span, day)


def named(ctx: Context, label: str, namespace: str | None = None) -> list[DiaryEntry]:
    """The entry for a day, week or month, told apart by how it is written."""
    span: Span = "week" if _WEEK.fullmatch(label) else "month" if _MONTH.fullmatch(label) else "day"
    found = entry(ctx, span, parse_day(ctx, span, label), namespace)
    return [found] if found else []


def latest_days(ctx: Context, namespace: str | None = None, limit: int = 7) -> list[DiaryEntry]:
    """However long ago they were."""
    with ctx.read() as tx:
        days = equal(namespace=ctx.caller.namespace(namespace), span="day", hidden=False)
        return tx[DiaryEntry].select(days, order="label DESC", limit=limit)


def recent_days(ctx: Context, namespace: str | None = None, days: int = 2) -> list[DiaryEntry]:
    """Today first."""
    with ctx.read() as tx:
        today = ctx.local_now(tx).date()
        labels = [label_of("day", today - timedelta(days=back)) for back in range(days)]
        found = tx[DiaryEntry].find(namespace=ctx.caller.namespace(namespace), label=labels, hidden=False)
    return sorted(found, key=lambda each: each.label, reverse=True)


def impressions(ctx: Context, namespace: str | None = None) -> dict[Span, DiaryEntry | None]:
    """Yesterday's entry, and those of this week and month or else the ones before."""
    namespace = ctx.caller.namespace(namespace)
    with ctx.read() as tx:
        today = ctx.local_now(tx).date()
        found: dict[Span, DiaryEntry | None] = {"day": _entry(tx, namespace, "day", today - timedelta(days=1))}
        spans: tuple[Span, ...] = ("week", "month")
        for span in spans:
            before = days_of(span, label_of(span, today))[0] - timedelta(days=1)
            found[span] = _entry(tx, namespace, span, today) or _entry(tx, namespace, span, before)
    return found


def weeks_around(ctx: Context, items: Sequence[Searchable], most: int = 2) -> list[tuple[DiaryEntry, list[str]]]:
    """The weeks that most of these items are about, each with those items' ids."""
    if not items:
        return []
    with ctx.read() as tx:
        zone = ctx.zone(tx)
        weeks = {item.id: (item.namespace, label_of("week", item.about_at.astimezone(zone).date())) for item in items}
        namespaces, labels = (list(set(column)) for column in zip(*weeks.values(), strict=True))
        found = tx[DiaryEntry].find(namespace=namespaces, label=labels, hidden=False)
    entries = {(each.namespace, each.label): each for each in found}
    busiest = [week for week, _ in Counter(weeks.values()).most_common() if week in entries][:most]
    return [(entries[week], [item_id for item_id in weeks if weeks[item_id] == week]) for week in busiest]


def source_of(ctx: Context, memory_id: str, namespace: str | None = None) -> Source:
    """The messages that a memory cites, or else, unless the person typed it, the diary of the day of its saving."""
    with ctx.read() as tx:
        memory = lookup.find_memory(ctx, tx, memory_id, namespace)
        # The pass also notes the lines that say what a save says, and the line that a learned answer leans on.
        ids = {*memory.source_message_ids, *(each.message_id for each in tx[Citation].find(memory_id=memory.id))}
        cited = tx[Message].get_many(ids).values()
        messages = [each for each in cited if each.is_current]
        messages = [each for each in messages if ctx.caller.may_read(each.namespace)]
        missing = len(set(memory.source_message_ids) - {each.id for each in messages})
        if messages:
            return Source(memory, sorted(messages, key=lambda each: (each.created_at, each.position)), missing)
        if memory.source in TYPED_BY_THE_PERSON and not missing:
            return Source(memory)
        day = memory.created_at.astimezone(ctx.zone(tx)).date()
        found = _entry(tx, memory.namespace, "day", day) or _entry(tx, memory.namespace, "week", day)
        return Source(memory, missing=missing, entry=found)


def _entry(tx: Transaction, namespace: str, span: Span, day: date) -> DiaryEntry | None:
    return tx[DiaryEntry].first(namespace=namespace, label=label_of(span, day), hidden=False)


def month_of(ctx: Context, day: date, namespace: str | None = None) -> dict[str, DiaryEntry]:
    """By label, the entries of the month that holds this day, of its weeks and of its days."""
    first, last = days_of("month", label_of("month", day))
    spans: tuple[Span, ...] = ("day", "week", "month")
    labels = {label_of(span, first + timedelta(days=at)) for span in spans for at in range(last.day)}
    with ctx.read() as tx:
        found = tx[DiaryEntry].find(namespace=ctx.caller.namespace(namespace), label=list(labels), hidden=False)
    return {entry.label: entry for entry in sorted(found, key=lambda entry: entry.label)}
