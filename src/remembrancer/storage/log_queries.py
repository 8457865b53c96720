"""Queries on messages and moments."""

from datetime import datetime
from typing import NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Message, Moment
from remembrancer.storage.conditions import equal, matching, where
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction


class LoggedLine(NamedTuple):
    position: int
    line_digest: str
    # None unless the sender gave it.
    said_at: datetime | None


def logged_lines(tx: Transaction, namespace: str, conversation_id: str, limit: int) -> list[LoggedLine]:
    """The end of a conversation, oldest first, forgotten lines included."""
    rows = tx[Message].values(
        "position, line_digest, dated, created_at",
        equal(namespace=namespace, conversation_id=conversation_id),
        f"ORDER BY position DESC LIMIT {int(limit)}",
    )
    return [LoggedLine(position, line, to_time(at) if dated else None) for position, line, dated, at in reversed(rows)]


def openings(tx: Transaction, namespace: str, line_digest: str, limit: int) -> list[Message]:
    """The latest conversations that began with this line."""
    condition = where("position = 0") & equal(namespace=namespace, line_digest=line_digest)
    return tx[Message].select(condition, order="logged_at DESC", limit=limit)


def messages(tx: Transaction, wanted: Filter, limit: int, offset: int = 0) -> list[Message]:
    order = "created_at, conversation_id, position"
    return tx[Message].select(matching(wanted, "message"), order=order, limit=limit, offset=offset)


def newest_moments(tx: Transaction, wanted: Filter, limit: int, offset: int = 0) -> list[Moment]:
    return tx[Moment].select(matching(wanted, "moment"), order="created_at DESC, id", limit=limit, offset=offset)
