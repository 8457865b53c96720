"""Queries of the nightly pass and the diary. Flags are written out in the SQL, so that partial indexes apply."""

from datetime import datetime
from typing import NamedTuple

from remembrancer.records.base import Record, digest
from remembrancer.records.diary import AWAITS_JUDGES, DiaryEntry
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Moment, Searchable
from remembrancer.storage.conditions import Condition, equal, in_namespaces, where
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

UNREAD = where("digested = 0")
UNJUDGED = where("judged = 0")
LEARNED = where("derived = 1 AND status = 'active'")
_SAVED = where("derived = 0")
# Notes tell nothing of the day on which their files were read. Only their origin has two digests: file and version.
_NOT_A_NOTE = where("coalesce(length(origin), 0) <= ?", len(digest()))
_NOT_A_COMMIT = where("coalesce(source, '') <> 'git'")
AWAITING_JUDGES = where(f"basis = '{AWAITS_JUDGES}'")
_VISIBLE = where("hidden = 0 AND status = 'active'")
_SOURCES: dict[type[Searchable], Condition] = {Message: Condition(), Memory: _SAVED, Moment: Condition()}


class Stretch(NamedTuple):
    """A stretch of time in one namespace."""

    namespace: str
    start: datetime
    end: datetime

    @property
    def condition(self) -> Condition:
        return where("namespace = ? AND created_at >= ? AND created_at < ?", *self)


def unread_namespaces(tx: Transaction, reach: Filter, start: datetime, end: datetime) -> list[str]:
    unread = UNREAD & in_namespaces(reach) & where("created_at >= ? AND created_at < ?", start, end)
    return sorted({name for each in _SOURCES for (name,) in tx[each].values("DISTINCT namespace", unread)})


def namespaces_awaiting_judges(tx: Transaction, reach: Filter) -> list[str]:
    return [name for (name,) in tx[DiaryEntry].values("DISTINCT namespace", AWAITING_JUDGES & in_namespaces(reach))]


def unread_learned(tx: Transaction, namespace: str) -> list[str]:
    return tx[Memory].ids(UNREAD & where("derived = 1"), namespace=namespace)


def exists(tx: Transaction, record_type: type[Record], condition: Condition) -> bool:
    return bool(tx[record_type].values("1", condition, "LIMIT 1"))


def first_unread(tx: Transaction, within: Stretch) -> datetime | None:
    """The time of the oldest message or save that the pass has not read."""
    times = [
        at
        for each, condition in _SOURCES.items()
        for (at,) in tx[each].values("created_at", UNREAD & condition & within.condition, "ORDER BY created_at LIMIT 1")
    ]
    return to_time(min(times)) if times else None


def unread_ids(tx: Transaction, record_type: type[Searchable], within: Stretch) -> list[str]:
    order = "created_at, conversation_id, position" if record_type is Message else "created_at, id"
    rows = tx[record_type].values("id", UNREAD & _SOURCES[record_type] & within.condition, f"ORDER BY {order}")
    return [item_id for (item_id,) in rows]


def spoken_ids(tx: Transaction, day: Stretch, limit: int) -> list[str]:
    tail = f"ORDER BY created_at, conversation_id, position LIMIT {int(limit)}"
    return [row[0] for row in tx[Message].values("id", day.condition & _VISIBLE & equal(role="user"), tail)]


def saves(tx: Transaction, day: Stretch, limit: int) -> list[Memory]:
    """The day's most important saves, without those that were corrected before it was over."""
    standing = _NOT_A_NOTE & _NOT_A_COMMIT & where("hidden = 0 AND forgotten = 0 AND status <> 'trashed'")
    standing &= where("(status <> 'superseded' OR coalesce(status_at, 0) >= ?)", day.end)
    return tx[Memory].select(day.condition & _SAVED & standing, order="importance DESC, created_at, id", limit=limit)


def moments(tx: Transaction, day: Stretch, limit: int) -> list[Moment]:
    return tx[Moment].select(day.condition & _VISIBLE, order="created_at, id", limit=limit)


def has_anything(tx: Transaction, day: Stretch) -> bool:
    """Whether in sight or not."""
    return any(exists(tx, each, condition & day.condition) for each, condition in _SOURCES.items())


def line_before(tx: Transaction, message: Message) -> Message | None:
    """What a person or the assistant last said before it in its conversation, whether in sight or not."""
    earlier = _beside(message, -20, -1) & where("role IN ('user', 'assistant')")
    return next(iter(tx[Message].select(earlier, order="position DESC", limit=1)), None)


def has_long_reply_near(tx: Transaction, message: Message, lines: int, characters: int) -> bool:
    is_long = where("role = 'assistant' AND length(content) > ?", characters)
    return exists(tx, Message, _beside(message, -lines, lines) & is_long)


def notable_near(tx: Transaction, message: Message, lines: int) -> list[Message]:
    """Lines that may state a fact, whether in sight or not."""
    return tx[Message].select(_beside(message, -lines, lines) & where("notable LIKE ?", "%fact%"))


def turns_of_pretence(tx: Transaction, message: Message, lines: int, since: datetime) -> list[Message]:
    """The person's lines shortly before it that may open or end a role-play, latest first."""
    earlier = _beside(message, -lines, -1) & where("created_at >= ? AND notable LIKE ?", since, "%pretence%")
    return tx[Message].select(earlier, order="position DESC")


def _beside(message: Message, first: int, last: int) -> Condition:
    """The lines of its conversation between these distances from it."""
    places = where("position BETWEEN ? AND ?", message.position + first, message.position + last)
    return equal(namespace=message.namespace, conversation_id=message.conversation_id) & places


def relearning(tx: Transaction) -> str | None:
    """Empty while what format 1 learned waits to be judged again, then the id of the run at it, and then None."""
    rows = tx.connection.execute("SELECT relearning FROM users WHERE user_id = ?", [tx.user])
    return rows[0][0] if rows else None


def set_relearning(tx: Transaction, state: str | None) -> None:
    tx.connection.execute("UPDATE users SET relearning = ? WHERE user_id = ?", [state, tx.user])


def trashed_before(moment: datetime) -> Condition:
    return where("status = 'trashed' AND status_at <= ?", moment)


def created_before(moment: datetime) -> Condition:
    return where("created_at <= ?", moment)


def unused_since(moment: datetime) -> Condition:
    return where("status = 'active' AND used_at <= ?", moment)


# The rest look across users, so that a worker pays for those with work and not for the idle.


def users_with_backlog(tx: Transaction) -> list[str]:
    return [user for (user,) in tx.connection.execute("SELECT DISTINCT user_id FROM passages WHERE embedded = 0")]


def users_with_vectors_of(tx: Transaction, models: list[str]) -> list[str]:
    return [
        user for (user,) in tx.connection.execute("SELECT user_id FROM users WHERE embedding_model = ANY(?)", [models])
    ]


def users_relearning(tx: Transaction) -> list[str]:
    return [user for (user,) in tx.connection.execute("SELECT user_id FROM users WHERE relearning IS NOT NULL")]


def oldest_unread(tx: Transaction) -> list[tuple[str, str | None, datetime]]:
    """Each user with something unread, their own time zone if they have one, and the time of the oldest."""
    unread = " UNION ALL ".join(f"SELECT user_id, created_at FROM {each.table} WHERE digested = 0" for each in _SOURCES)
    sql = f"""SELECT u.user_id, u.timezone, oldest.at
              FROM (SELECT user_id, min(created_at) AS at FROM ({unread}) AS unread GROUP BY user_id) AS oldest
              JOIN users u ON u.user_id = oldest.user_id"""
    return [(user, zone, to_time(at)) for user, zone, at in tx.connection.execute(sql)]


def users_with(tx: Transaction, record_type: type[Record], condition: Condition) -> list[str]:
    sql = f"SELECT DISTINCT user_id FROM {record_type.table} WHERE {condition.sql}"
    return [user for (user,) in tx.connection.execute(sql, condition.parameters)]
