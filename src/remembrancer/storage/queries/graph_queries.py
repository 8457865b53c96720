"""The graph as seen through a filter: only edges whose memory the filter lets through."""

from collections.abc import Sequence
from typing import Any

from remembrancer.records.filters import Filter
from remembrancer.records.graph import Edge, Mention, Relation
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import Condition, equal, matching, where
from remembrancer.storage.engine import Row
from remembrancer.storage.transaction import Transaction

CO_OCCURS = "co_occurs"

# `m` is the memory behind the edge `e`. CROSS JOIN makes SQLite read the tables in this order.
_MENTIONS = "mentions e CROSS JOIN memories m"
_RELATIONS = "relations e CROSS JOIN memories m"
_LINKS = "links e CROSS JOIN memories m"
_PAIRS = "mentions e CROSS JOIN memories m CROSS JOIN mentions other"
_SAME_MEMORY = "other.user_id = e.user_id AND other.memory_id = e.memory_id"


def _query(tx: Transaction, columns: str, tables: str, wanted: Filter, extra: Condition) -> tuple[str, list[Any]]:
    condition = extra & matching(wanted)
    sql = f"""SELECT {columns} FROM {tables}
              WHERE e.user_id = ? AND m.user_id = e.user_id AND m.id = e.memory_id AND {condition.sql}"""
    return sql, [tx.user, *condition.parameters]


def _rows(tx: Transaction, columns: str, tables: str, wanted: Filter, extra: Condition, tail: str = "") -> list[Row]:
    sql, parameters = _query(tx, columns, tables, wanted, extra)
    return tx.connection.execute(f"{sql} {tail}", parameters)


def _count_distinct(tx: Transaction, columns: str, tables: str, wanted: Filter, extra: Condition) -> int:
    sql, parameters = _query(tx, f"DISTINCT {columns}", tables, wanted, extra)
    return int(tx.connection.execute(f"SELECT count(*) FROM ({sql}) AS found", parameters)[0][0])


def entity_count(tx: Transaction, wanted: Filter) -> int:
    return _count_distinct(tx, "e.entity", _MENTIONS, wanted, Condition())


def edge_count(tx: Transaction, wanted: Filter) -> int:
    asserted = _count_distinct(tx, "e.subject, e.predicate, e.object", _RELATIONS, wanted, Condition())
    pairs = where(f"{_SAME_MEMORY} AND other.entity > e.entity")
    return asserted + _count_distinct(tx, "e.entity, other.entity AS second", _PAIRS, wanted, pairs)


def asserted(tx: Transaction, wanted: Filter, entities: Sequence[str], limit: int) -> list[Edge]:
    """Asserted triples with one of these entities at either end."""
    columns = "e.subject, e.predicate, e.object, count(*)"
    # Grouping by subject first would have SQLite read every relation in that index's order.
    tail = f"GROUP BY 2, 1, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT {int(limit)}"
    ends = [equal(**{end: list(entities)}) for end in ("e.subject", "e.object")]
    return list(dict.fromkeys(Edge(*row) for end in ends for row in _rows(tx, columns, _RELATIONS, wanted, end, tail)))


def co_occurring(tx: Transaction, wanted: Filter, entities: Sequence[str], limit: int, sample: int) -> list[Edge]:
    """What is named beside these entities, in the first `sample` such pairs."""
    extra = equal(**{"e.entity": list(entities)}) & where(f"{_SAME_MEMORY} AND other.entity <> e.entity")
    sql, parameters = _query(tx, "e.entity AS one, other.entity AS two", _PAIRS, wanted, extra)
    rows = tx.connection.execute(
        f"SELECT one, two, count(*) FROM ({sql} LIMIT ?) AS pairs GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ?",
        [*parameters, sample, limit],
    )
    return [Edge(one, CO_OCCURS, two, memories) for one, two, memories in rows]


def names(tx: Transaction, wanted: Filter, entities: Sequence[str]) -> dict[str, str]:
    """How each entity is written."""
    extra = equal(**{"e.entity": list(entities)})
    return dict(_rows(tx, "e.entity, min(e.name)", _MENTIONS, wanted, extra, "GROUP BY 1"))


def link_strengths(tx: Transaction, wanted: Filter) -> list[int]:
    return [strength for (strength,) in _rows(tx, "e.strength", _LINKS, wanted, Condition())]


def naming(tx: Transaction, wanted: Filter, entity: str, after_id: str, limit: int) -> list[str]:
    """Ids of memories that name the entity, in order of id."""
    extra = equal(**{"e.entity": entity}) & where("e.memory_id > ?", after_id)
    tail = f"ORDER BY e.memory_id LIMIT {int(limit)}"
    return [memory_id for (memory_id,) in _rows(tx, "e.memory_id", _MENTIONS, wanted, extra, tail)]


def latest_ids(tx: Transaction, wanted: Filter, limit: int) -> list[str]:
    rows = tx[Memory].values("id", matching(wanted), f"ORDER BY about_at DESC, id DESC LIMIT {int(limit)}")
    return [memory_id for (memory_id,) in rows]


def mentions_in(tx: Transaction, memory_ids: list[str]) -> list[Row]:
    """(memory id, entity, name)"""
    return tx[Mention].values("memory_id, entity, name", equal(memory_id=memory_ids))


def triples_in(tx: Transaction, memory_ids: list[str]) -> list[Row]:
    """(subject, predicate, object)"""
    return tx[Relation].values("subject, predicate, object", equal(memory_id=memory_ids))


def passage_numbers(tx: Transaction, item_ids: list[str]) -> list[int]:
    sql = "SELECT number FROM passages WHERE user_id = ? AND item_id = ANY(?)"
    return sorted(number for (number,) in tx.connection.execute(sql, [tx.user, item_ids])) if item_ids else []
