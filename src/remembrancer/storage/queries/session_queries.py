"""Queries on coding sessions."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Message
from remembrancer.records.turns import Turn
from remembrancer.storage.conditions import Condition, equal, in_namespaces, matching
from remembrancer.storage.queries.project_queries import IN_A_PROJECT
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction


class TurnInBrief(NamedTuple):
    id: str
    is_briefing: bool
    prompt_id: str | None
    reply_ids: dict[str, str]
    given: list[dict[str, Any]]


def newest_turns(tx: Transaction, limit: int, namespace: str, conversation_id: str) -> list[TurnInBrief]:
    """Each prompt reads these, and making whole records of them would take longer than its search."""
    here = equal(namespace=namespace, conversation_id=conversation_id)
    columns = "id, surface, prompt_id, '[' || reply_ids || ',' || given || ']'"
    rows = tx[Turn].values(columns, here, f"ORDER BY created_at DESC LIMIT {limit:d}")
    return [TurnInBrief(turn, surface == "briefing", prompt, *json.loads(rest)) for turn, surface, prompt, rest in rows]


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
            _spoken(replace(wanted, projects=(project,))) & IN_A_PROJECT, order="created_at DESC", limit=1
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
