"""The one way to open a store. It imports little, so that the model can start loading early."""

from functools import partial

from remembrancer.context import Clock, Context, system_clock
from remembrancer.embeddings import Embeddings
from remembrancer.records.caller import Caller
from remembrancer.settings import Settings
from remembrancer.storage.sqlite.snapshots import Snapshots
from remembrancer.storage.store import Store


def open_context(settings: Settings, caller: Caller, clock: Clock = system_clock, *, download: bool = True) -> Context:
    """The model is not loaded until it is needed. Every erase goes through the store's backups too."""
    store = Store(settings)
    ctx = Context(store, Embeddings(store, settings, download=download), settings, caller, clock)
    if snapshots := store.engine.snapshots:
        snapshots.erase_in_all = partial(_erase_in_backups, ctx, snapshots)
    return ctx


def _erase_in_backups(ctx: Context, snapshots: Snapshots) -> None:
    from remembrancer.upkeep import backup_copies

    backup_copies.erase_in_backups(ctx, snapshots)
