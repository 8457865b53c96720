"""The way into storage: picks the engine and opens transactions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from remembrancer.errors import StorageError
from remembrancer.settings import Settings
from remembrancer.storage.engine import Engine, Mode
from remembrancer.storage.sqlite.engine import FILE_NAME, SqliteEngine
from remembrancer.storage.sqlite.snapshots import Snapshots
from remembrancer.storage.transaction import Transaction

if TYPE_CHECKING:
    from remembrancer.storage.postgres.engine import PostgresEngine


def snapshots_of(settings: Settings) -> Snapshots | None:
    """As `Engine.snapshots`, for a store that may be past opening."""
    return None if settings.database_url else Snapshots(settings.home / FILE_NAME)


class Store:
    def __init__(self, settings: Settings) -> None:
        url, self._usual_zone = settings.database_url, settings.timezone
        self._postgres = None if url is None else _open_postgres(url.get_secret_value())
        self.engine: Engine = self._postgres or SqliteEngine(settings.home)
        # Set by a process that clears the backups after its reply. It is called when they need it.
        self.clear_backups_soon: Callable[[], None] | None = None

    @contextmanager
    def transaction(self, user: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        """Commits when the block ends, and changes nothing if it raises. Never open a write inside another."""
        with self.engine.transaction(user, mode) as connection:
            yield Transaction(connection, user, self._usual_zone, run_id)

    def clear_erased(self) -> None:
        """The last step of an erase. It waits for the backups too, unless this process sees to them afterwards."""
        soon = self.clear_backups_soon
        try:
            self.engine.scrub(backups=soon is None)
        finally:
            if soon:
                soon()

    def emptied_indexes(self, users: Sequence[str]) -> Iterator[str]:
        """Empty the indexes of at least these users, and yield each user whose index must now be filled again.

        Where it can, it empties the next only when asked for them, so that all others can go on searching.
        """
        if self._postgres:
            yield from self._postgres.reset_one_by_one(users)
        else:
            self.engine.reset_indexes()
            yield from self.engine.users()

    def tune_indexes(self, *, wait: bool = True) -> None:
        """Give approximate vector indexes to the users who have grown to need them, if the engine has such."""
        if self._postgres and wait:
            self._postgres.approximate_indexes.update()
        elif self._postgres:
            self._postgres.approximate_indexes.update_in_background()

    def close(self) -> None:
        self.engine.close()


def _open_postgres(url: str) -> "PostgresEngine":
    try:
        from remembrancer.storage.postgres.engine import PostgresEngine
    except ImportError:
        raise StorageError(
            "DATABASE_URL is set, but PostgreSQL support is missing. "
            'Install Remembrancer again from its folder with the `postgres` extra, as in: uv tool install ".[postgres]"'
        ) from None
    return PostgresEngine(url)
