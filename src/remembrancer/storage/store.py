"""The way into storage: picks the engine and opens transactions."""

from collections.abc import Iterator
from contextlib import contextmanager

from remembrancer.errors import StorageError
from remembrancer.settings import Settings
from remembrancer.storage.engine import Engine, Mode
from remembrancer.storage.sqlite import SqliteEngine
from remembrancer.storage.transaction import Transaction


class Store:
    def __init__(self, settings: Settings) -> None:
        self.engine = _open_engine(settings)

    @contextmanager
    def transaction(self, user: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        """Commits when the block ends, and changes nothing if it raises. Never open a write inside another."""
        with self.engine.transaction(user, mode) as connection:
            yield Transaction(connection, user, run_id)

    def tune_indexes(self, *, wait: bool = True) -> None:
        """Give approximate vector indexes to the users who have grown to need them, if the engine has such."""
        if indexes := getattr(self.engine, "approximate_indexes", None):
            update = indexes.update if wait else indexes.update_in_background
            update()

    def close(self) -> None:
        self.engine.close()


def _open_engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        return SqliteEngine(settings.home)
    try:
        from remembrancer.storage.postgres import PostgresEngine
    except ImportError:
        raise StorageError(
            "DATABASE_URL is set, but PostgreSQL support is missing. "
            "Install Remembrancer with its `postgres` extra: remembrancer[postgres]."
        ) from None
    return PostgresEngine(settings.database_url.get_secret_value())
