"""Runs the shared SQL on PostgreSQL."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count, islice
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader

from remembrancer.storage.engine import Row
from remembrancer.storage.postgres.index import PostgresTextIndex, PostgresVectorIndex

_ROWS_PER_INSERT = 250
_INSERT = re.compile(r"(\s*INSERT\b[^?]*\bVALUES\s*)(\([^()]*\))([^?]*)")
_MARK_OR_STRING = re.compile(r"\?|'[^']*'")


class _NumberLoader(Loader):
    """Sums and averages come as plain numbers, as they do from SQLite."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


class PostgresConnection:
    def __init__(self, session: psycopg.Connection[Row], user: str) -> None:
        self._cursor = session.cursor()
        self._cursor.adapters.register_loader("numeric", _NumberLoader)
        self._user = user
        self.text = PostgresTextIndex(self, user)
        self.vectors = PostgresVectorIndex(self, user)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        self._cursor.execute(_translate(sql), [_bound(value) for value in parameters])
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """An INSERT takes many rows at once, so no two of them may have the same key."""
        if not (insert := _INSERT.fullmatch(sql)):
            self._cursor.executemany(_translate(sql), rows)
            return
        head, marks, tail = insert.groups()
        remaining = iter(rows)
        while batch := list(islice(remaining, _ROWS_PER_INSERT)):
            self.execute(head + ", ".join([marks] * len(batch)) + tail, [value for row in batch for value in row])

    def reserve(self, count: int) -> range:
        sql = "UPDATE users SET counter = counter + ? WHERE user_id = ? RETURNING counter"
        [(last,)] = self.execute(sql, [count, self._user])
        return range(last - count + 1, last + 1)

    def note_erasure(self) -> None:
        """There is nothing to note: see `PostgresEngine.scrub`."""


def _bound(value: Any) -> Any:
    # Left untyped, the array takes its column's type, and only then can PostgreSQL hash it.
    if isinstance(value, list) and value and isinstance(value[0], int):
        return "{" + ",".join(map(str, value)) + "}"
    return value


@lru_cache(maxsize=512)
def _translate(sql: str) -> str:
    numbers = count(1)
    return _MARK_OR_STRING.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)
