"""PostgreSQL's two indexes: a table of postings, and pgvector."""

from collections.abc import Sequence

import numpy as np

from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.engine import Code, Connection, Entry, Numbers, Shelf


def _columns(entries: Sequence[Entry]) -> list[list[object]]:
    rows = [(entry.shelf, term, entry.passage) for entry in entries for term in entry.terms]
    return [[row[at] for row in rows] for at in range(3)]


def _literal(code: Code) -> str:
    return str(code.tolist())


class PostgresTextIndex:
    def __init__(self, connection: Connection, user: str) -> None:
        self._execute = connection.execute
        self._user = user

    def add(self, entries: Sequence[Entry]) -> None:
        sql = "INSERT INTO postings SELECT ?, * FROM unnest(?::bigint[], ?::text[], ?::bigint[])"
        self._execute(sql, [self._user, *_columns(entries)])

    def remove(self, entries: Sequence[Entry]) -> None:
        sql = """DELETE FROM postings WHERE user_id = ?
                 AND (shelf, term, passage) IN (SELECT * FROM unnest(?::bigint[], ?::text[], ?::bigint[]))"""
        self._execute(sql, [self._user, *_columns(entries)])

    def postings(self, shelf: int, terms: Sequence[str], limit: int | None) -> list[Numbers]:
        sql = """SELECT ARRAY(SELECT passage FROM postings WHERE user_id = ? AND shelf = ? AND term = wanted.term
                              ORDER BY passage DESC LIMIT ?)
                 FROM unnest(?::text[]) WITH ORDINALITY AS wanted (term, place) ORDER BY place"""
        return [np.array(found, np.int64) for (found,) in self._execute(sql, [self._user, shelf, limit, list(terms)])]

    def size(self, shelf: int) -> int:
        sql = "SELECT count(*) FROM postings WHERE user_id = ? AND shelf = ?"
        return int(self._execute(sql, [self._user, shelf])[0][0])


class PostgresVectorIndex:
    def __init__(self, connection: Connection, user: str) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._user = user

    def add(self, rows: Sequence[tuple[int, int, Code]]) -> None:
        self._connection.execute_many(
            "INSERT INTO vectors (user_id, shelf, passage, vector) VALUES (?, ?, ?, ?::halfvec)",
            [(self._user, shelf, passage, _literal(code)) for shelf, passage, code in rows],
        )

    def remove(self, passages: Sequence[int]) -> None:
        self._execute("DELETE FROM vectors WHERE user_id = ? AND passage = ANY(?)", [self._user, list(passages)])

    def clear(self) -> None:
        self._execute("DELETE FROM vectors WHERE user_id = ?", [self._user])

    def fetch(self, passages: Sequence[int]) -> dict[int, Code]:
        sql = "SELECT passage, halfvec_send(vector) FROM vectors WHERE user_id = ? AND passage = ANY(?)"
        rows = self._execute(sql, [self._user, list(passages)])
        return {passage: np.frombuffer(sent, ">f2", offset=4).astype(np.int8) for passage, sent in rows}

    def nearest(self, shelves: Sequence[Shelf], code: Code, limit: int, among: Sequence[int] | None) -> list[int]:
        condition = equal(shelf=[shelf.number for shelf in shelves])
        condition &= Condition() if among is None else equal(passage=list(among))
        rows = self._execute(
            f"""SELECT passage FROM vectors WHERE user_id = ? AND {condition.sql}
                ORDER BY vector <=> ?::halfvec, passage LIMIT ?""",
            [self._user, *condition.parameters, _literal(code), limit],
        )
        return [passage for (passage,) in rows]

    def size(self) -> int:
        return int(self._execute("SELECT count(*) FROM vectors WHERE user_id = ?", [self._user])[0][0])
