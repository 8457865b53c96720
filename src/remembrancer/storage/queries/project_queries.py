"""Queries on projects."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from remembrancer.records.base import Record
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message
from remembrancer.records.projects import Checkout
from remembrancer.storage.conditions import IN_A_PROJECT, equal, matching
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction


class Use(NamedTuple):
    project: str
    memories: int
    sessions: int
    last_at: datetime


def uses(tx: Transaction, wanted: Filter) -> list[Use]:
    """A row for each spelling's memories, and one for its sessions."""
    saved = tx[Memory].values(
        "project, count(*), 0, max(created_at)", matching(wanted) & IN_A_PROJECT, "GROUP BY project"
    )
    logged = tx[Message].values(
        "project, 0, count(DISTINCT conversation_id), max(created_at)",
        matching(wanted, "message") & IN_A_PROJECT,
        "GROUP BY project",
    )
    return [Use(project, memories, sessions, to_time(at)) for project, memories, sessions, at in saved + logged]


def messages_in(tx: Transaction, projects: Sequence[str], at_most: int) -> int:
    condition = equal(project=list(projects)) & IN_A_PROJECT
    sql = f"SELECT count(*) FROM (SELECT 1 FROM messages WHERE user_id = ? AND {condition.sql} LIMIT ?) AS found"
    return int(tx.connection.execute(sql, [tx.user, *condition.parameters, at_most])[0][0])


def names_in_use(tx: Transaction) -> list[str]:
    """Those of folders, then those of memories. It reads no more as the store grows."""
    sql = "SELECT DISTINCT value FROM tallies WHERE user_id = ? AND dimension = 'project' AND memories > 0 ORDER BY 1"
    return _names(tx, Checkout) + [name for (name,) in tx.connection.execute(sql, [tx.user]) if name]


def all_names(tx: Transaction) -> list[str]:
    """Those of messages and of hidden memories too."""
    return list(dict.fromkeys(name for each in (Checkout, Memory, Message) for name in _names(tx, each)))


def _names(tx: Transaction, record_type: type[Record]) -> list[str]:
    return [name for (name,) in tx[record_type].values("DISTINCT project", IN_A_PROJECT, "ORDER BY 1")]
