"""Writing the diary, and writing it again at once when something that it tells of is forgotten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.memory.diary import diary_quotes
from remembrancer.memory.diary.diary_reading import days_of, label_of
from remembrancer.records.base import digest
from remembrancer.records.diary import AWAITS_JUDGES, DiaryEntry, Span
from remembrancer.records.items import Message, Searchable
from remembrancer.records.runs import Change
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import night_queries
from remembrancer.storage.queries.night_queries import Stretch
from remembrancer.storage.rows import layout_of
from remembrancer.storage.transaction import Transaction
from remembrancer.text.diary_entries import Dated, Writing, day_entry, period_entry
from remembrancer.text.sentences import language_of

Period = Literal["week", "month"]
PERIODS: tuple[Period, ...] = ("week", "month")

_MESSAGES_READ = 1_000
_STALE = "stale"
# Further out, the days and months around a date cannot be worked out.
EARLIEST = datetime(1001, 1, 1, tzinfo=UTC)
_LAST = datetime(9998, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Day:
    namespace: str
    date: date
    zone: ZoneInfo

    @property
    def stretch(self) -> Stretch:
        start, end = (datetime.combine(self.date + timedelta(days), time(), self.zone) for days in (0, 1))
        return Stretch(self.namespace, start.astimezone(UTC), end.astimezone(UTC))


def day_of(namespace: str, moment: datetime, zone: ZoneInfo) -> Day:
    return Day(namespace, min(max(moment, EARLIEST), _LAST).astimezone(zone).date(), zone)


def stored(tx: Transaction, namespace: str, span: Span, day: date) -> DiaryEntry | None:
    return tx[DiaryEntry].first(namespace=namespace, label=label_of(span, day))


def basis(tx: Transaction, day: Day) -> str:
    """Changes whenever the day's entry may have to."""
    saves = [(each.id, each.words_digest) for each in night_queries.saves(tx, day.stretch, diary_quotes.MOST["saved"])]
    moments = [each.id for each in night_queries.moments(tx, day.stretch, diary_quotes.MOST["kept"])]
    return digest(night_queries.spoken_ids(tx, day.stretch, _MESSAGES_READ), saves, moments)


def spoken(tx: Transaction, day: Day) -> list[Message]:
    ids = night_queries.spoken_ids(tx, day.stretch, _MESSAGES_READ)
    found = tx[Message].get_many(ids)
    return [found[each] for each in ids]


def draft_day(ctx: Context, tx: Transaction, day: Day) -> DiaryEntry:
    """The plain entry, not yet stored. It is blank and hidden when nothing of the day is in sight."""
    old, messages = stored(tx, day.namespace, "day", day.date), spoken(tx, day)
    quotes = diary_quotes.choose(tx, day.stretch, messages, old)
    language = language_of(" ".join(message.content[:200] for message in messages[:10]))
    writing = day_entry(day.date, quotes, language) if quotes or messages else None
    cited = [quote.source_id for quote in quotes if quote.kind in ("said", "asked")]
    return replace(
        _entry(ctx, old, day.namespace, "day", day.date, writing),
        source_message_ids=tuple(dict.fromkeys(cited)),
        quotes=tuple(quote._asdict() for quote in quotes),
        basis=basis(tx, day) if all(each.judged for each in messages) else AWAITS_JUDGES,
    )


def days_in(tx: Transaction, namespace: str, span: Span, day: date) -> list[Dated]:
    first, last = days_of(span, label_of(span, day))
    labels = [label_of("day", first + timedelta(days)) for days in range((last - first).days + 1)]
    found = tx[DiaryEntry].find(namespace=namespace, label=labels, hidden=False)
    return sorted(
        Dated(date.fromisoformat(e.label), Writing(e.title, e.summary, e.highlight, e.language)) for e in found
    )


def summarise(ctx: Context, tx: Transaction, namespace: str, day: date) -> list[DiaryEntry]:
    """Bring the day's week and month up to date, and return those that were written."""
    written = []
    for span in PERIODS:
        old, days = stored(tx, namespace, span, day), days_in(tx, namespace, span, day)
        if old and not days:
            tx[DiaryEntry].delete(old.id)
            journal.drop_changes(tx, [old.id])
        elif days and (old is None or old.basis != digest(days)):
            entry = _entry(ctx, old, namespace, span, day, period_entry(days, span))
            written.append(replace(entry, source_days=len(days), basis=digest(days)))
    tx[DiaryEntry].put(*written)
    return written


def invalidate(ctx: Context, tx: Transaction, items: Iterable[Searchable], gone: Iterable[str] = ()) -> None:
    """Mark the entries that may tell of these items or, by id, of those `gone`. The write ends by rewriting them."""
    if not (items := list(items)):
        return
    zone = ctx.zone(tx)
    ids = {item.id for item in items} | set(gone)
    days = {day_of(item.namespace, item.created_at, zone) for item in items}
    for namespace in {day.namespace for day in days}:
        dates = {day.date for day in days if day.namespace == namespace}
        # An entry may have been written in another time zone.
        near = {each + timedelta(shift) for each in dates for shift in (-1, 0, 1)}
        for entry in tx[DiaryEntry].find(namespace=namespace, label=[each.isoformat() for each in near]):
            cited = {*entry.source_message_ids, *(quote["source_id"] for quote in entry.quotes)}
            if date.fromisoformat(entry.label) in dates or not ids.isdisjoint(cited):
                drop_quotes(tx, entry, ids)
        _drop_earlier_texts(tx, namespace, near)


def outlive(ctx: Context, tx: Transaction, messages: Sequence[Message]) -> None:
    """Have the entries keep their quotes from these messages, which are about to be removed for their age."""
    zone = ctx.zone(tx)
    for day in {day_of(each.namespace, each.created_at, zone) for each in messages}:
        tx[DiaryEntry].mark(tx[DiaryEntry].ids(namespace=day.namespace, label=str(day.date)), outlived=True)


def drop_quotes(tx: Transaction, entry: DiaryEntry, source_ids: set[str]) -> None:
    kept = tuple(quote for quote in entry.quotes if quote["source_id"] not in source_ids)
    tx.consequences.stale_diary_ids.add(entry.id)
    tx[DiaryEntry].mark([entry.id], basis=_STALE, quotes=kept)
    _drop_earlier_texts(tx, entry.namespace, [date.fromisoformat(entry.label)])


def rewrite_stale(ctx: Context, tx: Transaction) -> None:
    """Write marked entries again, plainly. No run records it, so no undo can bring the old text back."""
    tx, zone = tx.for_run(None), ctx.zone(tx)
    stale = tx[DiaryEntry].find(id=list(tx.consequences.stale_diary_ids))
    tx.consequences.stale_diary_ids.clear()
    days = [Day(entry.namespace, date.fromisoformat(entry.label), zone) for entry in stale]
    written = []
    for day in days:
        entry = draft_day(ctx, tx, day)
        if entry.hidden and not night_queries.has_anything(tx, day.stretch):
            tx[DiaryEntry].delete(entry.id)
            journal.drop_changes(tx, [entry.id])
        else:
            tx[DiaryEntry].put(entry)
            written.append(entry)
    for day in days:
        written += summarise(ctx, tx, day.namespace, day.date)
    # Undoing the run that first wrote an entry still removes it.
    outcomes = {entry.id: layout_of(DiaryEntry).checksum(entry) for entry in written}
    changes = tx[Change].find(item_id=list(outcomes), earlier=None)
    tx[Change].put(*(replace(change, outcome=outcomes[change.item_id]) for change in changes))


def _drop_earlier_texts(tx: Transaction, namespace: str, days: Iterable[date]) -> None:
    labels = {label_of(span, day) for day in days for span in ("day", *PERIODS)}  # type: ignore[arg-type]
    ids = {digest(namespace, label) for label in labels} | set(tx[DiaryEntry].ids(namespace=namespace, label=[*labels]))
    tx[Change].delete(*(change.id for change in tx[Change].find(item_id=list(ids)) if change.earlier is not None))


def _entry(
    ctx: Context, old: DiaryEntry | None, namespace: str, span: Span, day: date, writing: Writing | None
) -> DiaryEntry:
    label = label_of(span, day)
    return DiaryEntry(
        id=old.id if old else digest(namespace, label),
        namespace=namespace,
        span=span,
        label=label,
        updated_at=ctx.now(),
        hidden=writing is None,
        outlived=bool(old and old.outlived),
        **(writing or Writing("", "", "", ""))._asdict(),
    )
