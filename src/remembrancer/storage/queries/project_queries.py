"""Queries on projects and their sessions."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message
from remembrancer.storage.conditions import Condition, equal, in_namespaces, matching, where
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

# Without these very words SQLite would not use the partial index.
_IN_A_PROJECT = where("project <> ''")


class Use(NamedTuple):
    project: str
    memories: int
    sessions: int
    last_at: datetime


def uses(tx: Transaction, wanted: Filter) -> list[Use]:
    """A row for each spelling's memories, and one for its sessions."""
    saved = tx[Memory].values(
        "project, count(*), 0, max(created_at)", matching(wanted) & _IN_A_PROJECT, "GROUP BY project"
    )
    logged = tx[Message].values(
        "project, 0, count(DISTINCT conversation_id), max(created_at)",
        matching(wanted, "message") & _IN_A_PROJECT,
        "GROUP BY project",
    )
    return [Use(project, memories, sessions, to_time(at)) for project, memories, sessions, at in saved + logged]


def names_of_memories(tx: Transaction) -> list[str]:
    sql = "SELECT DISTINCT value FROM tallies WHERE user_id = ? AND dimension = 'project' AND memories > 0 ORDER BY 1"
    return [name for (name,) in tx.connection.execute(sql, [tx.user]) if name]


def all_names(tx: Transaction) -> list[str]:
    """Those of forgotten and hidden items too."""
    found = [tx[each].values("DISTINCT project", _IN_A_PROJECT, "ORDER BY 1") for each in (Memory, Message)]
    return [name for rows in found for (name,) in rows]


def has_lines(tx: Transaction, wanted: Filter, conversation_id: str) -> bool:
    return bool(tx[Message].values("1", in_namespaces(wanted) & equal(conversation_id=conversation_id), "LIMIT 1"))


def last_line_at(tx: Transaction, namespace: str, conversation_id: str) -> datetime | None:
    here = equal(namespace=namespace, conversation_id=conversation_id)
    rows = tx[Message].values("created_at", here, "ORDER BY position DESC LIMIT 1")
    return to_time(rows[0][0]) if rows else None


def ends_of_last_session(tx: Transaction, wanted: Filter, count: int) -> tuple[list[Message], list[Message]]:
    """The first and the last lines of the conversation that was last spoken in, each in the order of the log."""
    latest = [
        message
        for project in wanted.projects
        for message in tx[Message].select(
            _spoken(replace(wanted, projects=(project,))) & _IN_A_PROJECT, order="created_at DESC", limit=1
        )
    ]
    if not latest:
        return [], []
    last = max(latest, key=lambda message: message.created_at)
    session = _spoken(wanted) & equal(conversation_id=last.conversation_id)
    opening = tx[Message].select(session, order="position", limit=count)
    return opening, tx[Message].select(session, order="position DESC", limit=count)[::-1]


def _spoken(wanted: Filter) -> Condition:
    return matching(wanted, "message") & equal(role=["user", "assistant"])
