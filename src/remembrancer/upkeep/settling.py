"""What is found waiting when a store is opened: an upgrade, a new time zone, or fingerprints that have run out."""

from contextlib import suppress

from remembrancer.context import Context
from remembrancer.errors import StorageError
from remembrancer.memory import lookup, zones
from remembrancer.memory.forgetting import credentials, fingerprints
from remembrancer.memory.lifecycle import erasures, versions
from remembrancer.records.caller import Caller
from remembrancer.records.items import Erasure, Memory, Message, Moment
from remembrancer.storage.format_1 import WordDigests
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.storage.transaction import Transaction


def settle(ctx: Context, users: list[str]) -> None:
    for user in (ctx.acting_as(Caller(name)) for name in users):
        with user.write() as tx:
            if lifecycle_queries.days_zone(tx) == lifecycle_queries.NOT_UPGRADED:
                _upgrade_from_format_1(user, tx)
            zones.follow(user, tx)
            erasures.drop_expired(user, tx)


def finish(ctx: Context) -> None:
    """Clear the disk of what settling removed, or a killed process left. A server does this in the background."""
    # If this fails, the next upkeep does it.
    with suppress(StorageError):
        if ctx.store.engine.needs_scrub():
            ctx.store.engine.scrub(wait=False)


def _upgrade_from_format_1(ctx: Context, tx: Transaction) -> None:
    zone = ctx.zone(tx)
    tx[Erasure].delete(*WordDigests().among((each.id, each.namespace) for each in tx[Erasure].scan()))
    # The fingerprints are gone too, and the backups hold both.
    tx.note_erasure()
    for memory in tx[Memory].scan():
        if day := zones.likely_date(memory, zone):
            tx[Memory].mark([memory.id], occurred_on=day)
    for memory in tx[Memory].select(lifecycle_queries.FORGOTTEN):
        versions.forget_earlier(ctx, tx, memory)
    for record_type in (Memory, Moment, Message):
        for item in tx[record_type].select(lifecycle_queries.FORGOTTEN):
            fingerprints.watch(tx, item, fingerprints.stated(ctx, tx, [item], item.id))
    for kind in lookup.ITEM_TYPES:
        credentials.note(tx, tx[kind].scan())
    lifecycle_queries.rename_periods(tx, zone)
    lifecycle_queries.set_days_zone(tx, zone)
