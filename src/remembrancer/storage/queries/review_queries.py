"""Queries on proposals."""

from remembrancer.records.filters import Filter
from remembrancer.records.review import Decision, Proposal
from remembrancer.storage.conditions import Condition, equal, in_namespaces, where
from remembrancer.storage.transaction import Transaction


def proposals(tx: Transaction, wanted: Filter, status: Decision, limit: int, offset: int) -> list[Proposal]:
    return tx[Proposal].select(_standing(wanted, status), order="created_at DESC, id", limit=limit, offset=offset)


def count(tx: Transaction, wanted: Filter, status: Decision, at_most: int | None) -> int:
    return len(tx[Proposal].values("1", _standing(wanted, status), f"LIMIT {int(at_most)}" if at_most else ""))


def _standing(wanted: Filter, status: Decision) -> Condition:
    condition = in_namespaces(wanted) & equal(status=status)
    state = "m.status = 'active'" if status == "pending" else "m.forgotten = 0"
    for end in ("memory_id", "other_id"):
        condition &= where(
            f"""EXISTS (SELECT 1 FROM memories m WHERE m.user_id = proposals.user_id AND m.id = proposals.{end}
                        AND m.namespace = proposals.namespace AND m.hidden = 0 AND {state})"""
        )
    return condition
