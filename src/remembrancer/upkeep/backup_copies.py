"""Opens a copy of a backup as a store, and erases in it what was erased since, by the same rules."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from remembrancer.context import Clock, Context
from remembrancer.errors import StorageError
from remembrancer.memory import lookup
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import citations, hiding
from remembrancer.memory.lifecycle import erasing, erasures, following, in_bulk
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation, Fingerprint, Hiding, RecentErasure
from remembrancer.records.items import Erasure, Item, Memory, Message
from remembrancer.records.runs import Change
from remembrancer.settings import Settings
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.sqlite.engine import FILE_NAME
from remembrancer.storage.sqlite.snapshots import Snapshot, Snapshots, damage_in
from remembrancer.storage.transaction import Transaction
from remembrancer.text import sources
from remembrancer.upkeep.opening import open_context

_BATCH = 200


@contextmanager
def opened(settings: Settings, clock: Clock) -> Iterator[Context]:
    ctx = open_context(settings, Caller(), clock, download=False)
    with closing(ctx.store):
        yield ctx


@contextmanager
def working_copy(settings: Settings, snapshots: Snapshots, backup: Snapshot, clock: Clock) -> Iterator[Context]:
    """For the holder of the snapshots' turn. Opening the copy also brings an older format up to date."""
    home = snapshots.scratch / backup.name
    home.mkdir()
    try:
        shutil.copyfile(backup.path, home / FILE_NAME)
        with opened(settings.model_copy(update={"home": home}), clock) as copy:
            yield copy
    finally:
        shutil.rmtree(home, ignore_errors=True)


def file_of(copy: Context) -> Path:
    return copy.settings.home / FILE_NAME


def erase_in_backups(ctx: Context, snapshots: Snapshots) -> None:
    """Each backup is replaced whole or not at all, so after a crash doing it again finishes the job."""
    backups = snapshots.newest_first()
    for backup in backups:
        try:
            if snapshots.holds_word_digests(backup):
                snapshots.rewrite(backup, backup.path)
            with working_copy(ctx.settings, snapshots, backup, ctx.now) as copy:
                if erase_again(ctx, copy):
                    snapshots.rewrite(backup, file_of(copy))
        except StorageError:
            # It cannot be restored, but its bytes may still hold what was erased.
            if not damage_in(backup.path):
                raise
            backup.path.unlink()
    if backups and not snapshots.newest_first():
        snapshots.take("daily", ctx.now())


def erase_again(present: Context, copy: Context) -> bool:
    """Whether any text went."""
    has_erased = False
    for user in present.every_user():
        with user.read() as now, (earlier := copy.acting_as(user.caller)).write() as then:
            known = set(then[Erasure].scan())
            if fresh := [erasure for erasure in now[Erasure].scan() if erasure not in known]:
                has_erased |= _Replay(earlier, now, then, fresh).run()
                # Only the present says what is erased: a memory that went here may have been made one's own there.
                kept = {erasure.id for erasure in (*known, *fresh)}
                then[Erasure].delete(*(set(then[Erasure].ids()) - kept))
                then[Erasure].put(*fresh)
    return has_erased


def _told(entry: DiaryEntry) -> tuple[object, ...]:
    return entry.title, entry.summary, entry.highlight, entry.quotes


class _Replay:
    """One user's erasures, applied to an earlier state of their memory. What the present store has is never taken."""

    def __init__(self, ctx: Context, now: Transaction, then: Transaction, fresh: list[Erasure]) -> None:
        self._ctx = ctx
        self._now = now
        self._then = then
        self._recent = list(now[RecentErasure].scan())
        self._keys = {each.id for each in fresh if not each.by_retention} | {each.id for each in self._recent}
        self._namespaces = list({each.namespace for each in fresh} | {each.namespace for each in self._recent})

    def run(self) -> bool:
        diary, changed = self._diary(), self._then.consequences.changed
        for namespace in filter(self._was_erased_whole, self._namespaces):
            in_bulk.erase_all_in(self._ctx, self._then, namespace)
        self._hide_as_now()
        self._cut_as_now()
        self._erase_undone_runs()
        for items in self._gone_since():
            for item in items:
                self._erase_if_erased(item)
        has_erased = bool(changed)
        hiding.hide_new_repeats(self._ctx, self._then, self._told_otherwise())
        following.follow(self._ctx, self._then)
        return has_erased or self._diary() != diary

    def _erase_if_erased(self, found: Item) -> None:
        # It may have gone with another already.
        if (item := self._then[type(found)].get(found.id)) is None:
            return
        if item.id in self._keys or erasures.cut_key(item.id) in self._keys or self._has_erased_words(item, item.text):
            self._erase(item)
        elif isinstance(item, Message):
            spans = sources.bare_spans(item.content)
            if erased := [span for span in spans if self._has_erased_words(item, item.content[slice(*span)])]:
                erasing.take_out(self._ctx, self._then, erasing.Cut(item, erased))

    def _erase(self, item: Item) -> None:
        planned = erasing.plan(self._ctx, self._then, item)
        gone = [each for each in (*planned.earlier, *planned.learned) if not self._now[Memory].count(id=each.id)]
        erasing.erase_items(self._ctx, self._then, [item, *gone])
        for cut in planned.cuts:
            if not self._now[Message].count(id=cut.message.id):
                erasing.take_out(self._ctx, self._then, cut)

    def _has_erased_words(self, item: Item, text: str) -> bool:
        """For what an undo or retention had removed before the very same words were erased."""
        return erasures.words_key(item.namespace, text) in self._keys

    def _diary(self) -> list[DiaryEntry]:
        return list(self._then[DiaryEntry].scan(namespace=self._namespaces))

    def _was_erased_whole(self, namespace: str) -> bool:
        # An archive can bring the mark of another store's erasure.
        return erasures.namespace_key(namespace) in self._keys and not any(
            self._now[each].count(id=self._then[each].ids(namespace=namespace), namespace=namespace)
            for each in lookup.ITEM_TYPES
        )

    def _told_otherwise(self) -> list[DiaryEntry]:
        """The erase has already screened the present diary, so an entry that it still has word for word is clear."""
        present = {each.id: _told(each) for each in self._now[DiaryEntry].scan(namespace=self._namespaces)}
        return [each for each in self._diary() if present.get(each.id) != _told(each)]

    def _hide_as_now(self) -> None:
        """What was saved and erased after the backup can still hide messages that are in it."""
        causes = list(self._keys)
        # A snapshot is written without these. A restored store keeps them for the rest of their two days.
        self._then[Fingerprint].put(*self._now[Fingerprint].scan())
        self._then[RecentErasure].put(*self._recent)
        hidings = self._now[Hiding].find(cause_id=causes)
        for record_type in (Message, Memory):
            items = self._then[record_type].get_many(each.item_id for each in hidings)
            self._then[Hiding].put(*(each for each in hidings if each.item_id in items))
            self._then[record_type].mark(items, hidden=True)
            diary_writing.invalidate(self._ctx, self._then, [each for each in items.values() if not each.hidden])

    def _cut_as_now(self) -> None:
        ids = [
            each for each in self._then[Message].ids(namespace=self._namespaces) if erasures.cut_key(each) in self._keys
        ]
        for message in self._now[Message].find(id=ids):
            erasing.rewrite(self._then, message, message.content)
            for citation in self._then[Citation].find(message_id=message.id):
                present = self._now[Citation].get(citation.id)
                self._then[Citation].mark([citation.id], spans=present.spans if present else ())

    def _erase_undone_runs(self) -> None:
        """The backup's own journal knows what such a run added."""
        for run_id in (key for key in self._keys if key.startswith("run_")):
            for record_type in lookup.ITEM_TYPES:
                changes = self._then[Change].find(run_id=run_id, item_table=record_type.table, earlier=None)
                for items in self._absent(record_type, [each.item_id for each in changes]):
                    learned = citations.citing(self._then, [each.id for each in items])
                    gone = [each for each in learned if not self._now[Memory].count(id=each.id)]
                    erasing.erase_items(self._ctx, self._then, [*items, *gone])
            self._take_back_edits(run_id)

    def _take_back_edits(self, run_id: str) -> None:
        """The run may also have written into records that were there before it, such as the diary."""
        owner = ""
        while changes := journal.next_changes(self._then, run_id, owner):
            kept = {each.item_id for each in self._now[Change].find(id=[change.id for change in changes])}
            # What it added may have been imported again since.
            added = [each.item_id for each in changes if each.earlier is None]
            kept |= transfer_queries.namespaces_of(self._now, added).keys()
            journal.revert(self._then, [each for each in changes if kept.isdisjoint((each.item_id, each.owner_id))])
            owner = changes[-1].owner_id

    def _gone_since(self) -> Iterator[list[Item]]:
        """Erased, undone or past retention."""
        for record_type in lookup.ITEM_TYPES:
            earlier, current = self._then[record_type], self._now[record_type]
            ids = set(earlier.ids(namespace=self._namespaces)) - set(current.ids(namespace=self._namespaces))
            yield from self._absent(record_type, sorted(ids.union(earlier.ids(id=list(self._keys)))))

    def _absent(self, record_type: type[Item], ids: list[str]) -> Iterator[list[Item]]:
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            yield self._then[record_type].find(id=list(set(batch) - set(self._now[record_type].ids(id=batch))))
