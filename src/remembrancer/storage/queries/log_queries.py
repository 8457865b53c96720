"""Queries on messages and moments."""

from datetime import datetime, timedelta
from itertools import dropwhile, takewhile
from typing import NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Message, Moment
from remembrancer.storage.conditions import Condition, equal, in_namespaces, matching, where
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

_LONGEST_TURN = 20
_SENT_IN_A_ROW = 3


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


def count_before(tx: Transaction, wanted: Filter, message: Message) -> int:
    """In the order of `messages`."""
    place = (message.created_at, message.conversation_id, message.position)
    earlier = where("(created_at, conversation_id, position) < (?, ?, ?)", *place)
    return tx[Message].count(matching(wanted, "message") & earlier)


def last_before(tx: Transaction, wanted: Filter, moment: datetime) -> datetime | None:
    return _first_time(tx, matching(wanted, "message") & where("created_at < ?", moment), "created_at DESC")


def first_from(tx: Transaction, wanted: Filter, moment: datetime) -> datetime | None:
    return _first_time(tx, matching(wanted, "message") & where("created_at >= ?", moment), "created_at")


def _first_time(tx: Transaction, condition: Condition, order: str) -> datetime | None:
    rows = tx[Message].values("created_at", condition, f"ORDER BY {order} LIMIT 1")
    return to_time(rows[0][0]) if rows else None


def count_newer_moments(tx: Transaction, wanted: Filter, moment: Moment) -> int:
    newer = where("(created_at > ? OR (created_at = ? AND id < ?))", moment.created_at, moment.created_at, moment.id)
    return tx[Moment].count(matching(wanted, "moment") & newer)


def newest_moments(tx: Transaction, wanted: Filter, limit: int, offset: int = 0) -> list[Moment]:
    return tx[Moment].select(matching(wanted, "moment"), order="created_at DESC, id", limit=limit, offset=offset)


def prompt_of(tx: Transaction, reply: Message) -> Message | None:
    """The person's last message before a reply."""
    before = where("role = 'user' AND position BETWEEN ? AND ?", reply.position - _LONGEST_TURN, reply.position)
    return next(iter(tx[Message].select(_beside(reply) & before, order="position DESC", limit=1)), None)


def replies_to(tx: Transaction, message: Message) -> list[Message]:
    after = _beside(message) & where("position > ?", message.position)
    later = tx[Message].select(after, order="position", limit=_LONGEST_TURN)
    # People often send several messages before the reply comes.
    return list(takewhile(lambda each: each.role != "user", dropwhile(lambda each: each.role == "user", later)))


def turn_before(tx: Transaction, message: Message) -> list[Message]:
    """What the person said last: one message, or a few that they sent with no reply in between."""
    return _first_turn(lines_beside(tx, message, after=False))


def turn_after(tx: Transaction, message: Message) -> list[Message]:
    return _first_turn(lines_beside(tx, message, after=True))


def lines_beside(tx: Transaction, message: Message, *, after: bool) -> list[Message]:
    """Nearest first."""
    condition = _beside(message) & where(f"position {'>' if after else '<'} ?", message.position)
    return tx[Message].select(condition, order="position" if after else "position DESC", limit=_LONGEST_TURN)


def last_said(tx: Transaction, message: Message, within: timedelta) -> list[Message]:
    """The person's latest message from just before this one, in another conversation of the same place."""
    condition = where("created_at BETWEEN ? AND ?", message.created_at - within, message.created_at)
    condition &= where("conversation_id <> ? AND logged_at <= ?", message.conversation_id, message.logged_at)
    condition &= equal(namespace=message.namespace, project=message.project, role="user")
    return tx[Message].select(condition, order="created_at DESC, position DESC", limit=1)


def _first_turn(lines: list[Message]) -> list[Message]:
    turn = takewhile(lambda each: each.role == "user", dropwhile(lambda each: each.role != "user", lines))
    return list(turn)[:_SENT_IN_A_ROW]


def _beside(message: Message) -> Condition:
    return equal(namespace=message.namespace, conversation_id=message.conversation_id)


def hidden(wanted: Filter) -> Condition:
    return in_namespaces(wanted) & where("hidden = 1")
