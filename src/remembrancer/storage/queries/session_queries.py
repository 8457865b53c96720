"""Queries on coding sessions."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from remembrancer.records.filters import Allowance, Filter
from remembrancer.records.items import Memory, Message
from remembrancer.records.turns import Turn
from remembrancer.storage.conditions import IN_A_PROJECT, Condition, allowed, equal, in_namespaces, matching, where
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

COMMIT = where("coalesce(source, '') = 'git'")
# Store format 1 kept no path with a document.
_DOCUMENT = where("origin IS NOT NULL AND (metadata LIKE ? OR length(content) > 1000)", '%"path":%')
# An assistant's own notes on a project. LIKE would ignore letter case in SQLite.
_MEMORY_FILE = where("""replace(metadata, 'MEMORY.md"', '') <> metadata""")
# Always true. Without these very words, as with those above, the partial index would not be used.
_RANKED = where("need + importance / 2 >= 0")
# What was written down to be remembered, unlike commits and documents, which are there to be looked up.
NO_REFERENCE = ~COMMIT & (~_DOCUMENT | _MEMORY_FILE)
NOTABLE = where("role = 'user' AND notable <> '[]'")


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


def pins(tx: Transaction, wanted: Filter, allowances: Sequence[Allowance], limit: int) -> list[Memory]:
    condition = matching(replace(wanted, pinned=True)) & allowed(allowances)
    return tx[Memory].select(condition, order="pin_priority, need DESC, id", limit=limit)


def most_needed(tx: Transaction, wanted: Filter, allowances: Sequence[Allowance], limit: int) -> list[Memory]:
    """Of those that are not pinned. A MEMORY.md comes first."""
    condition = matching(replace(wanted, pinned=False)) & allowed(allowances) & NO_REFERENCE
    order = "need + importance / 2 DESC, updated_at DESC, id"
    files = tx[Memory].select(condition & _MEMORY_FILE, order=order, limit=1)
    return files + tx[Memory].select(condition & _RANKED & ~_MEMORY_FILE, order=order, limit=limit)


def has_unjudged(tx: Transaction, wanted: Filter) -> bool:
    """Whether a memory that a briefing could hold is waiting for the judges."""
    waiting = where("judged = 0")
    # The first has an index of its own, and usually finds nothing. The second may read the whole project.
    return all(tx[Memory].values("1", each, "LIMIT 1") for each in (waiting, waiting & matching(wanted) & NO_REFERENCE))


def unlearned_lines(tx: Transaction, wanted: Filter, limit: int) -> list[Message]:
    """The person's latest lines that are more than talk, and that the nightly pass has yet to read."""
    condition = matching(wanted, "message") & where("digested = 0") & NOTABLE & IN_A_PROJECT
    return tx[Message].select(condition, order="created_at DESC", limit=limit)


def but_for(ids: Collection[str]) -> Condition:
    """Narrows a search."""
    return where("NOT (i.id = ANY(?))", list(ids)) if ids else Condition()


def reply_to(tx: Transaction, line: Message) -> Message | None:
    place = equal(conversation_id=line.conversation_id, position=line.position + 1, role="assistant")
    return next(iter(tx[Message].select(_spoken(Filter(namespaces=(line.namespace,))) & place, limit=1)), None)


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
