"""What the admin page shows of a whole namespace. None of these reads more as the store grows."""

from collections import Counter
from typing import Literal

from remembrancer.records.diary import DiaryEntry
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Moment, Page, Status, Word
from remembrancer.storage.conditions import Condition, equal, in_namespaces, where
from remembrancer.storage.transaction import Transaction

Dimension = Literal["type", "project", "day", "about", "recalls"]


def tally(tx: Transaction, wanted: Filter, dimension: Dimension) -> Counter[str]:
    """Heeds only the filter's namespaces and statuses."""
    return _sum_by(tx, "value", in_namespaces(wanted) & equal(status=list(wanted.statuses), dimension=dimension))


def by_status(tx: Transaction, wanted: Filter, statuses: list[Status]) -> Counter[str]:
    return _sum_by(tx, "status", in_namespaces(wanted) & equal(status=statuses, dimension="recalls"))


def used_namespaces(tx: Transaction) -> set[str]:
    """Steps from one name to the next along an index, where DISTINCT would read every row."""
    found = set()
    for record_type in (Memory, Message, Moment, Word, Page, DiaryEntry):
        name = ""
        while name := tx[record_type].values("min(namespace)", where("namespace > ?", name))[0][0]:
            found.add(name)
    return found


def has_messages_in(tx: Transaction, wanted: Filter, project: str) -> bool:
    in_project = equal(project=project) & where("project <> ''")
    return bool(tx[Message].values("1", in_namespaces(wanted) & in_project, "LIMIT 1"))


def _sum_by(tx: Transaction, column: str, condition: Condition) -> Counter[str]:
    sql = f"SELECT {column}, sum(memories) FROM tallies WHERE user_id = ? AND {condition.sql} GROUP BY 1 ORDER BY 1"
    return Counter({key: int(total) for key, total in tx.connection.execute(sql, [tx.user, *condition.parameters])})
