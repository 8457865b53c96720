"""PostgreSQL's two indexes: a table of postings, and pgvector."""

from collections.abc import Sequence

import numpy as np

from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.engine import Code, Connection, Numbers, Partition, PassageTerms, Row
from remembrancer.storage.postgres import hnsw as postgres_hnsw

# How many candidates a search of an approximate index keeps, and the most that pgvector allows.
_SEARCH_BREADTH = 400
_WIDEST_SEARCH = 1_000


def _columns(entries: Sequence[PassageTerms]) -> list[list[object]]:
    rows = [(entry.partition, term, entry.passage) for entry in entries for term in entry.terms]
    return [[row[at] for row in rows] for at in range(3)]


def _literal(code: Code) -> str:
    return str(code.tolist())


class PostgresTextIndex:
    def __init__(self, connection: Connection, user: str) -> None:
        self._execute = connection.execute
        self._user = user

    def add(self, entries: Sequence[PassageTerms]) -> None:
        sql = "INSERT INTO postings SELECT ?, * FROM unnest(?::bigint[], ?::text[], ?::bigint[])"
        self._execute(sql, [self._user, *_columns(entries)])

    def remove(self, entries: Sequence[PassageTerms]) -> None:
        sql = """DELETE FROM postings WHERE user_id = ?
                 AND (shelf, term, passage) IN (SELECT * FROM unnest(?::bigint[], ?::text[], ?::bigint[]))"""
        self._execute(sql, [self._user, *_columns(entries)])

    def postings(self, partition: int, terms: Sequence[str], limit: int | None) -> list[Numbers]:
        sql = """SELECT ARRAY(SELECT passage FROM postings WHERE user_id = ? AND shelf = ? AND term = wanted.term
                              ORDER BY passage DESC LIMIT ?)
                 FROM unnest(?::text[]) WITH ORDINALITY AS wanted (term, place) ORDER BY place"""
        return [
            np.array(found, np.int64) for (found,) in self._execute(sql, [self._user, partition, limit, list(terms)])
        ]

    def size(self, partition: int) -> int:
        sql = "SELECT count(*) FROM postings WHERE user_id = ? AND shelf = ?"
        return int(self._execute(sql, [self._user, partition])[0][0])


class PostgresVectorIndex:
    def __init__(self, connection: Connection, user: str) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._user = user

    def add(self, rows: Sequence[tuple[int, int, Code]]) -> None:
        self._connection.execute_many(
            "INSERT INTO vectors (user_id, shelf, passage, vector) VALUES (?, ?, ?, ?::halfvec)",
            [(self._user, partition, passage, _literal(code)) for partition, passage, code in rows],
        )

    def remove(self, passages: Sequence[int]) -> None:
        self._execute("DELETE FROM vectors WHERE user_id = ? AND passage = ANY(?)", [self._user, list(passages)])

    def clear(self) -> None:
        self._execute("DELETE FROM vectors WHERE user_id = ?", [self._user])

    def fetch(self, passages: Sequence[int]) -> dict[int, Code]:
        sql = "SELECT passage, halfvec_send(vector) FROM vectors WHERE user_id = ? AND passage = ANY(?)"
        rows = self._execute(sql, [self._user, list(passages)])
        return {passage: np.frombuffer(sent, ">f2", offset=4).astype(np.int8) for passage, sent in rows}

    def nearest(
        self, partitions: Sequence[Partition], code: Code, limit: int, among: Sequence[int] | None
    ) -> list[int]:
        found: list[Row] = []
        to_scan = []
        for partition in partitions:
            is_large = (
                partition.passages >= postgres_hnsw.LARGE_PARTITION and len(code) <= postgres_hnsw.MOST_DIMENSIONS
            )
            near = self._approximate(partition, code, limit) if is_large and among is None else []
            if len(near) == limit:
                found += near
            else:
                to_scan.append(partition.number)
        if to_scan:
            found += self._exact(to_scan, code, limit, among)
        return [passage for _, passage in sorted(found)[:limit]]

    def size(self) -> int:
        return int(self._execute("SELECT count(*) FROM vectors WHERE user_id = ?", [self._user])[0][0])

    def _exact(self, partitions: list[int], code: Code, limit: int, among: Sequence[int] | None) -> list[Row]:
        condition = equal(shelf=partitions) & (Condition() if among is None else equal(passage=list(among)))
        return self._execute(
            f"""SELECT vector <=> ?::halfvec, passage FROM vectors
                WHERE user_id = ? AND {condition.sql} ORDER BY 1, 2 LIMIT ?""",
            [_literal(code), self._user, *condition.parameters, limit],
        )

    def _approximate(self, partition: Partition, code: Code, limit: int) -> list[Row]:
        """Through the partition's own index. Until that is built, the same query scans the partition."""
        # The iterative scan goes on past rows that were deleted and not yet vacuumed.
        self._execute(
            """SELECT set_config('hnsw.ef_search', ?, true), set_config('hnsw.iterative_scan', 'relaxed_order', true),
                      set_config('enable_sort', 'off', true)""",
            [str(min(max(_SEARCH_BREADTH, 2 * limit), _WIDEST_SEARCH))],
        )
        found = self._execute(
            f"""SELECT {postgres_hnsw.indexed_vector(len(code))} <=> ?::halfvec, passage FROM vectors
                WHERE user_id = ? AND shelf = ? AND vector_dims(vector) = {len(code)} ORDER BY 1 LIMIT ?""",
            [_literal(code), self._user, partition.number, limit],
        )
        self._execute("SET LOCAL enable_sort = on")
        return found
