"""Where and when the things lie that a run touched."""

from datetime import datetime

from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory, Message, Moment, Page, Word
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

# Every time zone's day begins on a quarter of an hour.
_QUARTER = 900_000_000


def namespaces(tx: Transaction, run_id: str) -> list[str]:
    tables = [each.table for each in (Memory, Message, Moment, Word, Page, DiaryEntry)]
    sql = " UNION ".join(f"SELECT i.namespace {_touched(table)}" for table in tables)
    return sorted(name for (name,) in tx.connection.execute(sql, [tx.user, run_id] * len(tables)))


def times_of_talk(tx: Transaction, run_id: str) -> list[tuple[str, datetime, int]]:
    """(namespace, a quarter of an hour, how many of the messages that the run added were said in it)"""
    sql = f"""SELECT i.namespace, i.created_at / {_QUARTER}, count(*) {_touched(Message.table)}
              AND c.earlier IS NULL AND i.status || i.hidden = 'active0' GROUP BY 1, 2"""
    rows = tx.connection.execute(sql, [tx.user, run_id])
    return [(namespace, to_time(quarter * _QUARTER), count) for namespace, quarter, count in rows]


def _touched(table: str) -> str:
    return f"""FROM changes c CROSS JOIN {table} i
               WHERE c.user_id = ? AND c.run_id = ? AND c.item_table = '{table}'
                 AND i.user_id = c.user_id AND i.id = c.item_id"""
