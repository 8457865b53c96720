"""Backups of a SQLite store: taking them, listing them, and going back to one."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from remembrancer.context import Clock, Context, system_clock
from remembrancer.embeddings import Embeddings
from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.memory import conversations, forgetting, health, lookup
from remembrancer.records.caller import Caller
from remembrancer.records.items import Erasure, Item, Memory, Message, Moment
from remembrancer.settings import Settings
from remembrancer.storage import restoring, transfer_queries
from remembrancer.storage.restoring import Difference
from remembrancer.storage.snapshots import Reason, Snapshot, Snapshots, damage_in
from remembrancer.storage.sqlite import FILE_NAME
from remembrancer.storage.store import Store
from remembrancer.transfer import tables

_DAILY: tuple[Reason, ...] = ("daily", "after-erase")
_DAY = timedelta(days=1)


@dataclass
class Restored:
    backup: Snapshot
    dry_run: bool
    # For each kind of item, what has happened since the backup, and is rolled back.
    rolled_back: dict[str, Difference] = field(default_factory=dict)
    still_forgotten: int = 0
    # The store as it was just before: a backup, or a copy of the damaged file.
    kept: Path | None = None
    notices: list[str] = field(default_factory=list)


def daily(ctx: Context) -> Snapshot | None:
    """Take the day's snapshot if it is due, and drop the oldest."""
    if ctx.settings.database_url or not ctx.settings.backups_kept:
        return None
    snapshots = _snapshots(ctx.settings)
    # An empty store, as after its file was deleted, must not push out the backups of a full one.
    if not _is_due(snapshots, ctx.now()) or not ctx.store.engine.users():
        return None
    with snapshots.turn():
        if not _is_due(snapshots, ctx.now()):
            return None
        snapshot = snapshots.take("daily", ctx.now())
        snapshots.keep_newest(ctx.settings.backups_kept, *_DAILY, sparing=snapshot.path)
    return snapshot


def create(ctx: Context) -> Snapshot:
    snapshots = _snapshots(ctx.settings)
    with snapshots.turn():
        return snapshots.take("manual", ctx.now())


def newest_first(settings: Settings) -> list[Snapshot]:
    return _snapshots(settings).newest_first()


def damaged_files(settings: Settings) -> list[Path]:
    """What restores have kept. Nothing here ever changes or removes these."""
    return sorted(_snapshots(settings).folder.glob("damaged-*.db"))


def restore(settings: Settings, name: str, *, dry_run: bool = False, clock: Clock = system_clock) -> Restored:
    """Go back to a backup, for all users. It needs no open store, since the present one may be past opening."""
    snapshots, path = _snapshots(settings), settings.home / FILE_NAME
    _find(snapshots, name)
    damage = damage_in(path) if path.exists() else None
    with ExitStack() as stack:
        present = None
        with suppress(StorageError) if damage else nullcontext():
            present = stack.enter_context(_opened(settings, clock))
        if present and not damage:
            present.store.engine.scrub()
        stack.enter_context(snapshots.turn())
        result = Restored(_find(snapshots, name), dry_run)
        copy = stack.enter_context(_working_copy(settings, snapshots, result.backup, clock))
        _Restore(snapshots, path, damage, present, copy, result).run()
    return result


@dataclass(frozen=True)
class _Restore:
    snapshots: Snapshots
    path: Path
    damage: str | None
    # None when the damage keeps it from opening.
    present: Context | None
    # The backup, as a store of its own, which is prepared and then takes the present one's place.
    copy: Context
    result: Restored

    @property
    def copy_path(self) -> Path:
        return self.copy.settings.home / FILE_NAME

    def run(self) -> None:
        restoring.renumber(self.copy_path, self.path)
        # Most of the work is done before the lock is taken, so that others wait only for the last changes.
        self._carry_over()
        with self._despite_damage():
            for record_type in transfer_queries.NAMED_TYPES:
                if (found := restoring.difference(self.copy_path, self.path, record_type)) != Difference(0, 0, 0):
                    self.result.rolled_back[record_type.table] = found
        if self.result.dry_run:
            return
        if self.damage and restoring.has_lost_its_header(self.path):
            self._keep_damaged()
            restoring.mend_header(self.copy_path, self.path)
        restoring.swap_in(self.copy_path, self.path, self._once_locked, damaged=bool(self.damage))

    def _once_locked(self) -> None:
        if self.result.kept:
            return
        self._carry_over()
        if self.damage:
            self._keep_damaged()
        elif restoring.is_erasing(self.path):
            raise StorageError("Something is being erased, and the backups with it. Nothing was restored.")
        else:
            self.result.kept = self.snapshots.take("before-restore", self.copy.now()).path

    def _keep_damaged(self) -> None:
        name = f"damaged-{self.copy.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}.db"
        self.result.kept = self.snapshots.folder / name
        restoring.keep_damaged(self.path, self.result.kept)

    def _carry_over(self) -> None:
        """What must not be rolled back: who has access, and what was forgotten."""
        unknown = {
            "keys": "The damage hides which keys were revoked, so all of them are. Create new ones.",
            "forgotten": "The damage hides what was forgotten since the backup. Forget it again.",
        }
        with self._despite_damage():
            restoring.keep_present_rows(self.copy_path, self.path, (*tables.ACCESS, "leases"))
            del unknown["keys"]
        with self._despite_damage():
            if self.present:
                self.result.still_forgotten += sum(map(self._keep_forgetting, health.every_user(self.present)))
                del unknown["forgotten"]
        if self.damage:
            damaged = f"The present store is damaged ({self.damage}), so more may be rolled back than is listed."
            self.result.notices = [damaged, *unknown.values()]

    def _keep_forgetting(self, user: Context) -> int:
        with user.read() as tx:
            erasures = list(tx[Erasure].scan())
            items = [item for each in lookup.ITEM_TYPES for item in transfer_queries.forgotten(tx, each)]
        copy = self.copy.acting_as(user.caller)
        _erase_again(copy, erasures)
        return sum(_forget_again(copy, item) for item in items)

    def _despite_damage(self) -> AbstractContextManager[None]:
        return suppress(StorageError) if self.damage else nullcontext()


def _snapshots(settings: Settings) -> Snapshots:
    if settings.database_url:
        raise InvalidInput("On PostgreSQL, back up with its own tools, or with `remembrancer export --all-users`.")
    return Snapshots(settings.home / FILE_NAME)


def _is_due(snapshots: Snapshots, now: datetime) -> bool:
    return not any(each.reason in _DAILY and abs(now - each.taken_at) < _DAY for each in snapshots.newest_first())


def _find(snapshots: Snapshots, name: str) -> Snapshot:
    for snapshot in snapshots.newest_first():
        if name in (snapshot.name, snapshot.path.name, str(snapshot.path)):
            return snapshot
    raise NotFound(f"No backup is named {name[:100]!r}. `remembrancer backups` lists them.")


@contextmanager
def _opened(settings: Settings, clock: Clock) -> Iterator[Context]:
    with closing(Store(settings)) as store:
        yield Context(store, Embeddings(store, settings, download=False), settings, Caller(), clock)


@contextmanager
def _working_copy(settings: Settings, snapshots: Snapshots, backup: Snapshot, clock: Clock) -> Iterator[Context]:
    """A store of its own, so opening it also brings an older format up to date."""
    path = snapshots.scratch / FILE_NAME
    shutil.copyfile(backup.path, path)
    if fault := damage_in(path) if backup.size else "it is empty":
        raise StorageError(f"The backup {backup.name} is damaged ({fault}). Nothing was restored; choose another.")
    with _opened(settings.model_copy(update={"home": snapshots.scratch}), clock) as copy:
        yield copy


def _erase_again(copy: Context, erasures: list[Erasure]) -> None:
    """Our own backups hold nothing erased, but one that was kept elsewhere and put back may."""
    with copy.read() as tx:
        ids = {erasure.id for erasure in erasures}
        items = [each for record_type in lookup.ITEM_TYPES for each in tx[record_type].find(id=list(ids))]
    # Retention leaves the id of a message too, but only erasing leaves its words.
    back = [each.id for each in items if not isinstance(each, Message) or _line_key(each) in ids]
    for item_id in back:
        # An earlier version goes with its successor.
        with suppress(NotFound):
            forgetting.erase(copy, item_id)
    with copy.write() as tx:
        tx[Erasure].put(*erasures)


def _line_key(message: Message) -> str:
    return conversations.erasure_key(message.namespace, message.conversation_id, message.line_digest)


def _forget_again(copy: Context, item: Item) -> bool:
    """Even one that is newer than the backup, since it may hide messages that are older."""
    with copy.read() as tx:
        then = tx[type(item)].get(item.id)
    if then and then.status == item.status and getattr(then, "forgotten", True):
        return False
    if then is None:
        if not isinstance(item, Memory | Moment):
            return False
        saved = replace(item, forgotten=False) if isinstance(item, Memory) else item
        with copy.write() as tx:
            tx[type(saved)].put(replace(saved, status="active"))
    at_that_time = replace(copy, now=lambda: item.status_at or copy.now())
    forgetting.forget(at_that_time, item.id, "trashed" if item.status == "trashed" else "archived")
    return True
