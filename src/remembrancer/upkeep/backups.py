"""Backups of a SQLite store: taking them, listing them, and going back to one."""

import time
import uuid
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from remembrancer.context import Clock, Context, system_clock
from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.exporting import tables
from remembrancer.memory import lookup
from remembrancer.memory.lifecycle import states
from remembrancer.records.items import Item, Memory, Moment
from remembrancer.settings import Settings
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.sqlite import restoring
from remembrancer.storage.sqlite.restoring import Difference
from remembrancer.storage.sqlite.snapshots import Snapshot, Snapshots, damage_in
from remembrancer.storage.store import snapshots_of
from remembrancer.upkeep import backup_copies

_DAY = timedelta(days=1)
_RETRY_SECONDS = 900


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
    snapshots = ctx.store.engine.snapshots
    if snapshots is None or not ctx.settings.backups_kept:
        return None
    # An empty store, as after its file was deleted, must not push out the backups of a full one.
    if not _is_due(snapshots, ctx.now()) or not ctx.store.engine.users():
        return None
    with snapshots.turn():
        if not _is_due(snapshots, ctx.now()):
            return None
        # Copying a damaged store, or onto a full disk, is not worth trying at every round.
        attempt = snapshots.folder / ".attempt"
        if attempt.exists() and abs(time.time() - attempt.stat().st_mtime) < _RETRY_SECONDS:
            return None
        attempt.touch()
        snapshot = snapshots.take("daily", ctx.now())
        attempt.unlink()
        snapshots.keep_newest(ctx.settings.backups_kept, "daily", sparing=snapshot.path)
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
    snapshots = _snapshots(settings)
    path = snapshots.store
    _find(snapshots, name)
    damage = damage_in(path) if path.exists() else None
    with ExitStack() as stack:
        present = None
        with suppress(StorageError) if damage else nullcontext():
            present = stack.enter_context(backup_copies.opened(settings, clock))
        stack.enter_context(snapshots.turn())
        backup = _find(snapshots, name)
        if fault := damage_in(backup.path) if backup.size else "it is empty":
            raise StorageError(f"The backup {backup.name} is damaged ({fault}). Nothing was restored; choose another.")
        result = Restored(backup, dry_run)
        copy = stack.enter_context(backup_copies.working_copy(settings, snapshots, backup, clock))
        _Restore(snapshots, path, damage, present, copy, result).run()
    if not dry_run:
        # If this fails, the next upkeep does it.
        with suppress(StorageError), backup_copies.opened(settings, clock) as restored:
            restored.store.engine.scrub()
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
        return backup_copies.file_of(self.copy)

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
                backup_copies.erase_again(self.present, self.copy)
                self.result.still_forgotten += sum(map(self._keep_forgetting, self.present.every_user()))
                del unknown["forgotten"]
        if self.damage:
            damaged = f"The present store is damaged ({self.damage}), so more may be rolled back than is listed."
            self.result.notices = [damaged, *unknown.values()]

    def _keep_forgetting(self, user: Context) -> int:
        with user.read() as tx:
            items = [item for each in lookup.ITEM_TYPES for item in transfer_queries.forgotten(tx, each)]
        return sum(_forget_again(self.copy.acting_as(user.caller), item) for item in items)

    def _despite_damage(self) -> AbstractContextManager[None]:
        return suppress(StorageError) if self.damage else nullcontext()


def _snapshots(settings: Settings) -> Snapshots:
    if (snapshots := snapshots_of(settings)) is None:
        raise InvalidInput("On PostgreSQL, back up with its own tools, or with `remembrancer export --all-users`.")
    return snapshots


def _is_due(snapshots: Snapshots, now: datetime) -> bool:
    return not any(each.reason == "daily" and abs(now - each.taken_at) < _DAY for each in snapshots.newest_first())


def _find(snapshots: Snapshots, name: str) -> Snapshot:
    for snapshot in snapshots.newest_first():
        if name in (snapshot.name, snapshot.path.name, str(snapshot.path)):
            return snapshot
    raise NotFound(f"No backup is named {name[:100]!r}. `remembrancer backups` lists them.")


def _forget_again(copy: Context, item: Item) -> bool:
    """Even one that is newer than the backup, since it may hide messages that are older."""
    with copy.read() as tx:
        then = tx[type(item)].get(item.id)
    if then and then.status == item.status and then.is_forgotten:
        return False
    if then is None:
        if not isinstance(item, Memory | Moment):
            return False
        with copy.write() as tx:
            tx[type(item)].put(replace(item, status="active", forgotten=False))
    with copy.write() as tx:
        # The judges look for its other wordings once the copy has become the store.
        for each in tx[type(item)].find(id=item.id):
            states.put_away(
                tx, each, "trashed" if item.status == "trashed" else "archived", item.status_at or copy.now()
            )
    return True
