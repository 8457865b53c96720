"""Connections, kept between calls."""

import logging
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from remembrancer.errors import StorageError
from remembrancer.storage.engine import Row
from remembrancer.storage.postgres.address import Address

T = TypeVar("T")

SIZE = 10
WAIT_SECONDS = 20.0
# How long a server may take over a statement that needs no work, and over any other.
PROMPT_SECONDS = 10.0
STATEMENT_SECONDS = 300.0
_IDLE_SECONDS = 60.0
_GLANCE_SECONDS = 0.05

# Failures reach the caller, so the pool need not print them too.
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)


class Session(psycopg.Connection[Row]):
    """A connection that does not wait for ever on a server that has stopped answering."""

    patience: float | None = STATEMENT_SECONDS

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        return super().wait(gen, interval, timeout or self.patience)

    def script(self, sql: str, patience: float | None) -> list[Row]:
        """Run several statements in one round trip, and return the rows of the last."""
        self.patience = patience
        try:
            cursor = self.execute(sql).set_result(-1)
        finally:
            self.patience = STATEMENT_SECONDS
        return cursor.fetchall() if cursor.description else []

    def value(self, sql: str, *parameters: Any) -> Any:
        return self.execute(sql, parameters).fetchall()[0][0]


class Pool:
    """`psycopg_pool` connects in the background. This has its callers hear at once why that failed."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._changed = threading.Condition()
        self._borrowers: Counter[int] = Counter()
        # When the latest attempt to connect that failed had begun, and its cause.
        self._failures: deque[tuple[float, psycopg.Error]] = deque(maxlen=1)
        self._pool = ConnectionPool(
            connection_class=_noting_failures(self._failures),
            # Nothing is prepared, since behind PgBouncer each transaction may meet another server process.
            kwargs={"autocommit": True, "prepare_threshold": None, "cursor_factory": psycopg.RawCursor}
            | address.options,
            min_size=0,
            max_size=3 * SIZE,
            max_idle=_IDLE_SECONDS,
            # The next caller tries again, so nobody waits out a back-off after a failover.
            reconnect_timeout=0,
            open=True,
        )
        # Also at exit, while the pool's threads can still be joined.
        self.close = weakref.finalize(self, self._pool.close, timeout=0.2)

    @contextmanager
    def session(self, opening: str, patience: float) -> Iterator[tuple[Session, list[Row]]]:
        """A session that has run the script `opening`, with its rows. A transaction left open is rolled back."""
        with self._place():
            session, rows = self._open(opening, patience)
            try:
                yield session, rows
            finally:
                self._give_back(session)

    @contextmanager
    def _place(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # A thread that needs a second session never queues, or all could end up waiting for each other.
            if not self._changed.wait_for(
                lambda: thread in self._borrowers or len(self._borrowers) < SIZE, WAIT_SECONDS
            ):
                raise self._busy()
            self._borrowers[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._borrowers -= Counter([thread])
                self._changed.notify()

    def _open(self, opening: str, patience: float) -> tuple[Session, list[Row]]:
        session = self._borrow()
        try:
            return self._run(session, opening, patience)
        except psycopg.Error:
            if not session.closed:
                raise
        # The server restarted or lost its place as primary, so the other connections are of no use either.
        self._pool.drain()
        return self._run(self._borrow(), opening, patience)

    def _run(self, session: Session, opening: str, patience: float) -> tuple[Session, list[Row]]:
        try:
            return session, session.script(opening, patience)
        except BaseException as error:
            if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
                session.close()
            self._give_back(session)
            raise

    def _borrow(self) -> Session:
        asked_at = time.monotonic()
        while time.monotonic() < asked_at + WAIT_SECONDS:
            with suppress(PoolTimeout):
                return self._pool.getconn(_GLANCE_SECONDS)
            for tried_at, error in self._failures.copy():
                if tried_at >= asked_at:
                    raise self._address.cannot_connect(error)
        raise self._busy()

    def _give_back(self, session: Session) -> None:
        if session.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                session.script("ROLLBACK", PROMPT_SECONDS)
        if session.info.transaction_status != TransactionStatus.IDLE:
            session.close()
        self._pool.putconn(session)

    def _busy(self) -> StorageError:
        return StorageError(f"All connections to {self._address.location} are busy. Nothing was changed; try again.")


def _noting_failures(failures: deque[tuple[float, psycopg.Error]]) -> type[Session]:
    class Noting(Session):
        @classmethod
        def connect(cls, *arguments: Any, **options: Any) -> Self:
            tried_at = time.monotonic()
            try:
                return super().connect(*arguments, **options)
            except psycopg.Error as error:
                failures.append((tried_at, error))
                raise

    return Noting
