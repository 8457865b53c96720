"""The one way to open a store. It imports little, so that the model can start loading early."""

from contextlib import suppress
from functools import partial

from remembrancer.context import Clock, Context, system_clock
from remembrancer.embeddings import Embeddings
from remembrancer.errors import StorageError
from remembrancer.records.caller import Caller
from remembrancer.records.forgetting import FINGERPRINT_LIFE
from remembrancer.settings import Settings
from remembrancer.storage.queries import judging_queries, lifecycle_queries
from remembrancer.storage.sqlite.snapshots import Snapshots
from remembrancer.storage.store import Store
from remembrancer.storage.transaction import Transaction


def open_context(settings: Settings, caller: Caller, clock: Clock = system_clock, *, download: bool = True) -> Context:
    """The model is not loaded until it is needed. Every erase goes through the store's backups too."""
    store = Store(settings)
    ctx = Context(store, Embeddings(store, settings, download=download), settings, caller, _follow, _catch_up, clock)
    if snapshots := store.engine.snapshots:
        snapshots.erase_in_all = partial(_erase_in_backups, ctx, snapshots)
    # A store that cannot be written just now can still be read, examined or restored. The next opening tries again.
    with suppress(StorageError):
        _settle(ctx)
    return ctx


def _settle(ctx: Context) -> None:
    with ctx.read() as tx:
        users = lifecycle_queries.users_to_settle(tx, ctx.now() - FINGERPRINT_LIFE)
    if users:
        from remembrancer.upkeep import settling

        settling.settle(ctx, users)


def _follow(ctx: Context, tx: Transaction) -> None:
    if tx.consequences.changed or tx.consequences.stale_diary_ids:
        from remembrancer.memory.lifecycle import following

        following.follow(ctx, tx)


def _catch_up(ctx: Context, deadline: float) -> None:
    with ctx.read() as tx:
        waiting = judging_queries.backlog(tx)
    if waiting:
        from remembrancer.memory.judging import backlog

        backlog.catch_up(ctx, deadline)


def _erase_in_backups(ctx: Context, snapshots: Snapshots) -> None:
    from remembrancer.upkeep import backup_copies

    backup_copies.erase_in_backups(ctx, snapshots)
