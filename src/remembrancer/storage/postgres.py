"""The engine for many users and many servers: PostgreSQL with pgvector."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from remembrancer.errors import StorageError
from remembrancer.storage import migrations
from remembrancer.storage.engine import Mode, Row
from remembrancer.storage.postgres_index import PostgresTextIndex, PostgresVectorIndex

_MIGRATION_LOCK = int.from_bytes(b"Rmbr")
_BEGIN: dict[Mode, str] = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": "BEGIN ISOLATION LEVEL READ COMMITTED",
    "note": "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = 250",
}


class PostgresConnection:
    def __init__(self, database: psycopg.Connection[Row], user: str) -> None:
        self._database = database
        self._user = user
        self.text = PostgresTextIndex(self, user)
        self.vectors = PostgresVectorIndex(self, user)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        cursor = self._database.execute(_translate(sql), parameters)
        return cursor.fetchall() if cursor.description else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._database.cursor().executemany(_translate(sql), rows)

    def reserve(self, count: int) -> range:
        sql = "UPDATE users SET counter = counter + ? WHERE user_id = ? RETURNING counter"
        [(last,)] = self.execute(sql, [count, self._user])
        return range(last - count + 1, last + 1)

    def note_erasure(self) -> None:
        pass


class PostgresEngine:
    name = "postgres"

    def __init__(self, url: str) -> None:
        parts = conninfo_to_dict(url)
        self.location = f"postgresql://{parts.get('host', '')}:{parts.get('port', 5432)}/{parts.get('dbname', '')}"
        options = {"autocommit": True, "prepare_threshold": None}
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            url, min_size=1, max_size=10, kwargs=options, open=True
        )
        self._migrate()

    @contextmanager
    def transaction(self, user: str, mode: Mode) -> Iterator[PostgresConnection]:
        with self._transaction(mode) as database:
            connection = PostgresConnection(database, user)
            if mode != "read":
                # Locking the user's row makes their writers take turns, as they do on SQLite.
                sql = (
                    "INSERT INTO users (user_id) VALUES (?) ON CONFLICT (user_id) DO UPDATE SET counter = 0 WHERE false"
                )
                connection.execute(sql, [user])
            yield connection

    def users(self) -> list[str]:
        with self._transaction("read") as database:
            return sorted(user for (user,) in database.execute("SELECT user_id FROM users"))

    def scrub(self) -> None:
        """Dead tuples, the WAL and backups follow the operator's settings."""

    def reset_indexes(self) -> None:
        with self._transaction("write") as database:
            database.execute(migrations.index_script(self.name))

    def problems(self) -> list[str]:
        return []

    def close(self) -> None:
        self._pool.close()

    def _migrate(self) -> None:
        with self._transaction("write") as database:
            database.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            database.execute("CREATE EXTENSION IF NOT EXISTS vector")
            database.execute("CREATE TABLE IF NOT EXISTS remembrancer_format (version INTEGER NOT NULL)")
            [(found,)] = database.execute("SELECT coalesce(max(version), 0) FROM remembrancer_format").fetchall()
            if found != migrations.FORMAT_VERSION:
                database.execute(migrations.upgrade_script(self.name, found, self.location))
                database.execute("INSERT INTO remembrancer_format VALUES (%s)", [migrations.FORMAT_VERSION])

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[psycopg.Connection[Row]]:
        try:
            # Leaving the pool's block commits, or rolls back after an error.
            with self._pool.connection() as database:
                database.execute(_BEGIN[mode])
                yield database
        except psycopg.Error as error:
            raise StorageError(f"The database at {self.location} failed: {error}") from error


@lru_cache(maxsize=512)
def _translate(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
