"""Which records a confined caller may export or import."""

from collections.abc import Iterable

from remembrancer.context import Context
from remembrancer.records.base import Record
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.transaction import Transaction


def out_of_reach(ctx: Context, tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Those of the ids that name something which the caller may not read."""
    if ctx.caller.namespaces is None:
        return set()
    places = transfer_queries.namespaces_of(tx, ids)
    return {each for each, namespace in places.items() if not ctx.caller.may_read(namespace)}


def may_hold(ctx: Context, record: Record) -> bool:
    """Whether the caller may have such a record, going by the record alone."""
    if namespace := getattr(record, "namespace", None):
        return ctx.caller.may_read(namespace)
    # Runs and their journals span namespaces.
    return ctx.caller.namespaces is None or record.depends_on is not None
