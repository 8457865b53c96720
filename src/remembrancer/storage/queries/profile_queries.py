"""What the profile and the agenda are chosen from. Each query reads a bounded stretch of an index."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Type
from remembrancer.storage.conditions import Condition, matching, where
from remembrancer.storage.transaction import Transaction

# Of the memory `m`: that a current memory seems to have taken its place.
OUTDATED = """EXISTS (SELECT 1 FROM proposals p CROSS JOIN memories later
    WHERE p.user_id = m.user_id AND p.other_id = m.id AND p.kind || p.status = 'outdatedpending'
      AND later.user_id = p.user_id AND later.id = p.memory_id AND later.status || later.hidden = 'active0')"""
# Written as in the index `memories_by_need`. What belongs to a project is work, unless it is as delicate as health.
_PERSONAL = "(project = '' OR sensitive >= 0.5)"


class Candidate(NamedTuple):
    id: str
    type: Type
    memory_type: str
    topic: str | None
    judged: int
    need: float
    importance: float
    derived: int
    about_at: int
    source: str | None
    characters: int
    is_personal: int


_COLUMNS = f"{', '.join(Candidate._fields[:-2])}, length(content), {_PERSONAL}"


def candidates(tx: Transaction, namespace: str, topics: Sequence[str], each: int, latest: int) -> list[Candidate]:
    """The most needed of each topic, the boundaries, the latest, and those that were saved as most important."""
    active = "status = 'active'"
    parts = [
        (where(f"{active} AND {_PERSONAL} AND topic = ?", name), "need DESC, about_at DESC", each) for name in topics
    ]
    parts += [
        (where(f"{active} AND {_PERSONAL} AND topic IS NULL"), "need DESC, about_at DESC", latest),
        (where(f"{active} AND type = 'boundary'"), "about_at DESC", 10 * latest),
        (where(active), "about_at DESC", latest),
        (where(f"{active} AND importance > 0.6"), "importance DESC", latest),
    ]
    selects = [
        f"""SELECT * FROM (SELECT {_COLUMNS} FROM memories WHERE user_id = ? AND namespace = ? AND hidden = 0
                           AND {condition.sql} ORDER BY {order} LIMIT {int(limit)}) AS part"""
        for condition, order, limit in parts
    ]
    parameters = [value for condition, _, _ in parts for value in (tx.user, namespace, *condition.parameters)]
    return list(map(Candidate._make, dict.fromkeys(tx.connection.execute(" UNION ALL ".join(selects), parameters))))


def successors(tx: Transaction, ids: Collection[str]) -> list[tuple[str, str]]:
    """(id, the current memory that seems to outdate or repeat it), the latest successor last."""
    sql = """SELECT p.other_id, p.memory_id, p.status, m.status, m.hidden FROM proposals p CROSS JOIN memories m
             WHERE p.user_id = ? AND p.other_id = ANY(?) AND m.user_id = p.user_id AND m.id = p.memory_id
             ORDER BY m.about_at, m.id"""
    rows = tx.connection.execute(sql, [tx.user, list(ids)]) if ids else []
    return [row[:2] for row in rows if row[2:] == ("pending", "active", 0)]


def occasions(
    tx: Transaction, wanted: Filter, first: date, last: date, until: date, limit: int
) -> list[tuple[str, str, str]]:
    """(memory id, first day, last day) of those that touch these days and are over by `until`, the soonest first."""
    condition = where("e.last_day BETWEEN ? AND ? AND e.first_day <= ?", *map(date.isoformat, (first, until, last)))
    condition &= where("e.is_sure = 1 OR m.memory_type = 'prospective' OR m.topic = 'plans'") & matching(wanted)
    sql = f"""SELECT e.memory_id, e.first_day, e.last_day FROM occasions e CROSS JOIN memories m
              WHERE e.user_id = ? AND m.user_id = e.user_id AND m.id = e.memory_id AND {condition.sql}
              ORDER BY e.last_day LIMIT {int(limit)}"""
    return tx.connection.execute(sql, [tx.user, *condition.parameters])


def dated_ahead(wanted: Filter, start: datetime, end: datetime) -> Condition:
    """Memories that were saved as being about a later time, which lies in this stretch."""
    # Written as in the index `memories_ahead`.
    is_plan = "occurred_at > created_at OR (occurred_on IS NOT NULL AND memory_type = 'prospective')"
    return matching(wanted) & where("about_at >= ? AND about_at < ?", start, end) & where(is_plan)
