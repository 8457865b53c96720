"""What the judges have yet to read. The flag is written out in the SQL, so that the partial indexes apply."""

from remembrancer.records.forgetting import Fingerprint, Watch
from remembrancer.records.items import Memory, Message
from remembrancer.storage.conditions import Condition, where
from remembrancer.storage.transaction import Transaction

_UNJUDGED = where("judged = 0")


def backlog(tx: Transaction) -> bool:
    sql = """SELECT 1 WHERE EXISTS (SELECT 1 FROM memories WHERE user_id = ? AND judged = 0)
             OR EXISTS (SELECT 1 FROM messages WHERE user_id = ? AND judged = 0)
             OR EXISTS (SELECT 1 FROM watches WHERE user_id = ? AND searched = 0)"""
    return bool(tx.connection.execute(sql, [tx.user] * 3))


def newest_watches(tx: Transaction, limit: int) -> list[Watch]:
    return tx[Watch].select(where("searched = 0"), order="created_at DESC", limit=limit)


def newest_memories(tx: Transaction, limit: int) -> list[Memory]:
    return tx[Memory].select(_UNJUDGED, order="created_at DESC", limit=limit)


def newest_messages(tx: Transaction, limit: int) -> list[Message]:
    return tx[Message].select(_UNJUDGED, order="created_at DESC, position DESC", limit=limit)


def users_with_backlog(tx: Transaction) -> list[str]:
    sql = """SELECT user_id FROM memories WHERE judged = 0 UNION SELECT user_id FROM messages WHERE judged = 0
             UNION SELECT user_id FROM watches WHERE searched = 0"""
    return [user for (user,) in tx.connection.execute(sql)]


def screened_lines(tx: Transaction) -> Condition | None:
    """Narrows a search to judged messages. None if no line is waiting, or if nothing is forgotten."""
    is_needed = newest_messages(tx, 1) and (tx[Watch].first() or tx[Fingerprint].first())
    return where("i.judged = 1") if is_needed else None
