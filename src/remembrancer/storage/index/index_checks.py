"""Whether the indexes agree with the text, and mending them when they do not."""

from remembrancer.storage.conditions import Condition, where
from remembrancer.storage.index.indexer import SEARCHABLE
from remembrancer.storage.transaction import Transaction

_BATCH = 500


def index_problems(tx: Transaction) -> list[str]:
    def count(sql: str, *parameters: object) -> int:
        return int(tx.connection.execute(sql, [tx.user, *parameters])[0][0] or 0)

    problems = []
    for record_type in SEARCHABLE.values():
        if missing := tx[record_type].count(_unindexed(record_type.table)):
            problems.append(f"{missing} {record_type.table} are missing from the index")
    items = sum(tx[record_type].count() for record_type in SEARCHABLE.values())
    if count("SELECT count(DISTINCT item_id) FROM passages WHERE user_id = ?") > items:
        problems.append("the index holds passages of items that are gone")
    for partition in tx.index.partitions():
        passages = count("SELECT count(*) FROM passages WHERE user_id = ? AND shelf = ?", partition.number)
        postings = count("SELECT sum(passages) FROM term_counts WHERE user_id = ? AND shelf = ?", partition.number)
        if passages != partition.passages or postings != tx.connection.text.size(partition.number):
            problems.append(
                f"the keyword index of {partition.namespace!r} disagrees with its {partition.kind} passages"
            )
    if count("SELECT count(*) FROM passages WHERE user_id = ? AND embedded = 1") != tx.connection.vectors.size():
        problems.append("the vectors disagree with the passages")
    return problems


def unindexed_batches(tx: Transaction) -> list[tuple[str, list[str]]]:
    """Ids of the items that have no passages, by kind, in the order that they were saved."""
    batches = []
    for kind, record_type in SEARCHABLE.items():
        order = "ORDER BY conversation_id, position" if kind == "message" else "ORDER BY created_at"
        ids = [row[0] for row in tx[record_type].values("id", _unindexed(record_type.table), order)]
        batches += [(str(kind), ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH)]
    return batches


def index_batch(tx: Transaction, kind: str, ids: list[str]) -> None:
    [record_type] = [each for each in SEARCHABLE.values() if each.kind == kind]
    found = tx[record_type].select(where("id = ANY(?)", ids) & _unindexed(record_type.table))
    items = {item.id: item for item in found}
    tx.index.update([(None, items[item_id]) for item_id in ids if item_id in items])


def _unindexed(table: str) -> Condition:
    return where(f"NOT EXISTS (SELECT 1 FROM passages p WHERE p.user_id = {table}.user_id AND p.item_id = {table}.id)")
