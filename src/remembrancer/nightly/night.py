"""The nightly pass. Every step is a short transaction that marks what it has read, so a pass can stop anywhere."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import date, datetime

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import ModelError, StorageError
from remembrancer.memory import lookup, runs
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_writing import Day
from remembrancer.memory.graph import entity_graph
from remembrancer.models.chat import Chat
from remembrancer.nightly import chat_writing, expiry, facts, judging, learning, relearning
from remembrancer.nightly.facts import Fact
from remembrancer.nightly.outcome import Night
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory, Message, Moment
from remembrancer.storage.conditions import equal
from remembrancer.storage.leases import TERM, Lease
from remembrancer.storage.queries import night_queries
from remembrancer.storage.queries.night_queries import Stretch
from remembrancer.storage.transaction import Transaction

_MESSAGES_PER_STEP = 200
_MEMORIES_PER_STEP = 50


def run(ctx: Context, *, dry_run: bool = False, progress: Progress = no_progress) -> Night:
    """Do all pending work within the caller's reach, today's so far included. Waits for another pass to end."""
    ctx.caller.require_write()
    today = diary_writing.day_of("", ctx.now(), ctx.zone())
    work = _Pass(ctx, today.stretch.end, dry_run=dry_run, progress=progress)
    if dry_run:
        return work.run()
    if work.is_due():
        with ctx.lease(runs.NIGHTLY) as lease:
            lease.wait()
            work.run_holding(lease)
    ctx.store.engine.scrub()
    return work.night


def run_if_free(ctx: Context, should_stop: Callable[[], bool]) -> None:
    """In the background: the days that are over, unless another process is already at them."""
    today = diary_writing.day_of("", ctx.now(), ctx.zone())
    work = _Pass(ctx, today.stretch.start, should_stop=should_stop)
    if work.is_due():
        with ctx.lease(runs.NIGHTLY) as lease:
            if lease.take():
                work.run_holding(lease)


@contextmanager
def _kept(lease: Lease) -> Iterator[None]:
    """Renews the lease from the side, since one call to a chat model can outlast it."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(TERM.total_seconds() / 6):
            with suppress(StorageError):
                lease.take()

    thread = threading.Thread(target=renew, daemon=True, name="remembrancer-lease")
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


class _Pass:
    def __init__(
        self,
        ctx: Context,
        until: datetime,
        *,
        dry_run: bool = False,
        progress: Progress = no_progress,
        should_stop: Callable[[], bool] = bool,
    ) -> None:
        self.night = Night()
        self._ctx = ctx
        self._zone = ctx.zone()
        self._until = until
        self._dry_run = dry_run
        self._progress = progress
        self._should_stop = should_stop
        self._chat = Chat(ctx.settings) if ctx.settings.chat_url and not dry_run else None

    def is_due(self) -> bool:
        with self._ctx.read() as tx:
            due = any(night_queries.exists(tx, *check) for check in expiry.checks(self._ctx))
            return due or self._has_reading(tx)

    def run_holding(self, lease: Lease) -> None:
        """Stops at the next step if the lease was lost, as after a long sleep. Its new holder does the rest."""
        with _kept(lease):
            self.run(may_go_on=lease.take)

    def run(self, may_go_on: Callable[[], bool] = lambda: True) -> Night:
        try:
            for _ in self._steps():
                if self._should_stop() or not may_go_on():
                    break
        finally:
            self._finish()
        return self.night

    def _steps(self) -> Iterator[None]:
        """Yields wherever the pass may stop."""
        with self._ctx.read() as tx:
            has_reading = self._has_reading(tx)
        try:
            yield from self._read_all() if has_reading else ()
        except ModelError as error:
            self.night.note(f"Learning and the diary wait for the model, and nothing is lost meanwhile. {error}")
        if self._dry_run:
            expiry.count(self._ctx, self.night)
        else:
            yield from expiry.carry_out(self._ctx, self.night, self._begin)

    def _has_reading(self, tx: Transaction) -> bool:
        return bool(self._namespaces(tx)) or relearning.is_due(self._ctx, tx)

    def _namespaces(self, tx: Transaction) -> list[str]:
        reach = lookup.reach(self._ctx)
        unread = night_queries.unread_namespaces(tx, reach, diary_writing.EARLIEST, self._until)
        return sorted({*unread, *night_queries.namespaces_awaiting_judges(tx, reach)})

    def _read_all(self) -> Iterator[None]:
        yield from judging.prepare(self._ctx)
        yield from relearning.run(self._ctx, self.night, dry_run=self._dry_run)
        with self._ctx.read() as tx:
            namespaces = self._namespaces(tx)
        for namespace in namespaces:
            periods: dict[str, tuple[DiaryEntry, date]] = {}
            for day in self._days_to_read(namespace):
                yield from self._read_day(day, periods)
            for entry, within in periods.values():
                self._finish_period(entry, within)
                yield
            with self._ctx.read() as tx:
                learned = night_queries.unread_learned(tx, namespace)
            yield from self._read_memories(learned)

    def _days_to_read(self, namespace: str) -> Iterator[Day]:
        start, read = diary_writing.EARLIEST, set()
        while True:
            with self._ctx.read() as tx:
                first = night_queries.first_unread(tx, Stretch(namespace, start, self._until))
            if first is None:
                break
            day = diary_writing.day_of(namespace, first, self._zone)
            yield day
            read.add(day)
            start = day.stretch.end
        with self._ctx.read() as tx:
            waiting = tx[DiaryEntry].select(night_queries.AWAITING_JUDGES & equal(namespace=namespace))
        yield from {Day(namespace, date.fromisoformat(each.label), self._zone) for each in waiting} - read

    def _read_day(self, day: Day, periods: dict[str, tuple[DiaryEntry, date]]) -> Iterator[None]:
        # Listed before the diary is written, so that what arrives in between stays unread.
        with self._ctx.read() as tx:
            messages, saves, moments = (
                night_queries.unread_ids(tx, each, day.stretch) for each in (Message, Memory, Moment)
            )
        yield from judging.have_judged(self._ctx, Message, day.stretch.condition)
        batches = [messages[at : at + _MESSAGES_PER_STEP] for at in range(0, len(messages), _MESSAGES_PER_STEP)]
        with self._ctx.read() as tx:
            old = diary_writing.stored(tx, day.namespace, "day", day.date)
            entry = diary_writing.draft_day(self._ctx, tx, day)
        is_news = old is None or old.basis != entry.basis
        entry, worded = self._ask(day, entry, batches, is_news)
        if is_news:
            periods |= {each.id: (each, day.date) for each in self._write_day(day, old, entry)}
        if moments and not self._dry_run:
            with self._write() as tx:
                tx[Moment].mark(moments, digested=True)
        for at, batch in enumerate(batches):
            learned = self._learn(batch, worded[at] if worded else facts.told(self._ctx, self._visible(batch)))
            yield
            # At once, so that the next day's lines meet these as current or outdated.
            yield from self._read_memories(learned)
        yield from self._read_memories(saves)

    def _ask(
        self, day: Day, plain: DiaryEntry, batches: list[list[str]], is_news: bool
    ) -> tuple[DiaryEntry, list[list[Fact]] | None]:
        """The chat model's entry and each batch's facts. If it fails at either, it is trusted with neither."""
        if self._chat is None:
            return plain, None
        with self._ctx.read() as tx:
            spoken = diary_writing.spoken(tx, day)
        try:
            entry = chat_writing.day_entry(self._chat, plain, spoken) if is_news and plain.quotes else plain
            found = [chat_writing.facts(self._ctx, self._chat, self._visible(batch)) for batch in batches]
        except ModelError as error:
            self.night.fell_back(error)
            return plain, None
        self.night.counts["facts_dropped"] += sum(dropped for _, dropped in found)
        return entry, [worded for worded, _ in found]

    def _write_day(self, day: Day, old: DiaryEntry | None, entry: DiaryEntry) -> list[DiaryEntry]:
        """Returns the week and month, if they changed with it."""
        periods = []
        if not self._dry_run:
            with self._write() as tx:
                now = diary_writing.stored(tx, day.namespace, "day", day.date)
                plain = diary_writing.draft_day(self._ctx, tx, day)
                if now != old or (plain.basis, plain.quotes) != (entry.basis, entry.quotes):
                    # Something was forgotten, edited or added meanwhile.
                    entry = plain
                tx[DiaryEntry].put(entry)
                periods = diary_writing.summarise(self._ctx, tx, day.namespace, day.date)
        self.night.add("diary_entries", self.night.entries, [] if entry.hidden else [entry])
        return periods

    def _finish_period(self, entry: DiaryEntry, within: date) -> None:
        if self._chat and entry.source_days > 1:
            with self._ctx.read() as tx:
                days = diary_writing.days_in(tx, entry.namespace, entry.span, within)
            try:
                written = chat_writing.period_entry(self._chat, entry, days) if days else entry
            except ModelError as error:
                self.night.fell_back(error)
            else:
                with self._write() as tx:
                    if tx[DiaryEntry].count(id=entry.id, basis=entry.basis):
                        tx[DiaryEntry].put(entry := written)
        self.night.add("diary_entries", self.night.entries, [entry])

    def _learn(self, message_ids: list[str], found: Sequence[Fact]) -> list[str]:
        """Returns the ids of the memories that it stored."""
        lessons = learning.sort_out(self._ctx, found, self.night.learned if self._dry_run else [])
        if self._dry_run:
            memories = [each.memory for each in lessons if each.is_new]
            judging.list_proposals(self._ctx, self.night, memories, foreseen=memories)
            if self.night.counts["learned"] + len(memories) > 1:
                self.night.note("A real pass may also make proposals between two of the memories that it learns.")
        else:
            with self._write() as tx:
                memories = learning.store(self._ctx, tx, lessons, message_ids)
        self.night.add("learned", self.night.learned, memories)
        self.night.counts["messages_read"] += len(message_ids)
        self._progress(self.night.counts["messages_read"], None)
        return [] if self._dry_run else [each.id for each in memories]

    def _read_memories(self, ids: list[str]) -> Iterator[None]:
        """Add them to the graph, and look for what they repeat or outdate."""
        for start in range(0, len(ids), _MEMORIES_PER_STEP):
            batch = ids[start : start + _MEMORIES_PER_STEP]
            with self._ctx.read() as tx:
                memories = tx[Memory].find(id=batch)
            unjudged = [each for each in memories if not each.judged]
            if not self._dry_run:
                for some in _by_size(memories):
                    with self._write() as tx:
                        entity_graph.refresh_mentions(tx, tx[Memory].find(id=some))
                yield from judging.have_judged(self._ctx, Memory, equal(id=batch))
                with self._write() as tx:
                    tx[Memory].mark(batch, digested=True)
            judging.list_proposals(self._ctx, self.night, memories, foreseen=unjudged if self._dry_run else [])
            yield

    def _visible(self, message_ids: list[str]) -> list[Message]:
        with self._ctx.read() as tx:
            found = tx[Message].get_many(message_ids)
        return [each for key in message_ids if (each := found.get(key)) and each.is_current]

    def _begin(self) -> str:
        if self.night.run_id is None:
            with self._ctx.write() as tx:
                self.night.run_id = runs.begin(self._ctx, tx, runs.NIGHTLY, self._ctx.caller.namespaces).id
        return self.night.run_id

    def _write(self) -> AbstractContextManager[Transaction]:
        return self._ctx.write(self._begin())

    def _finish(self) -> None:
        if self._chat:
            usage = self._chat.usage
            self.night.counts.update(chat_calls=usage.calls, chat_retries=usage.retries, chat_tokens=usage.tokens)
        if self.night.run_id:
            with self._ctx.write() as tx:
                runs.finish(self._ctx, tx, self.night.run_id, self.night.report())
            self._ctx.embeddings.work_waiting.set()


def _by_size(memories: Sequence[Memory]) -> list[list[str]]:
    """A long text takes a while to search for names, so it gets a transaction to itself."""
    short = [each.id for each in memories if len(each.content) <= 2_000]
    return [short, *([each.id] for each in memories if len(each.content) > 2_000)]
