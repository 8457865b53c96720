"""Connections, kept between calls.

`psycopg_pool` connects in the background, so its callers learn of a failure only as a time-out with no cause, and
wait out its back-off after a failover. Here the caller connects, and hears at once what went wrong.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus

from remembrancer.errors import StorageError
from remembrancer.storage.engine import Row
from remembrancer.storage.postgres_address import Address

T = TypeVar("T")

SIZE = 10
WAIT_SECONDS = 20.0
# How long a server may take over a statement that needs no work, and over any other.
PROMPT_SECONDS = 10.0
STATEMENT_SECONDS = 300.0
_IDLE_SECONDS = 60.0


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
    def __init__(self, address: Address) -> None:
        self._address = address
        self._changed = threading.Condition()
        # Oldest first, each with the time that it came back.
        self._idle: deque[tuple[Session, float]] = deque()
        self._borrowers: Counter[int] = Counter()
        self._closed = False

    @contextmanager
    def session(self, opening: str, patience: float) -> Iterator[tuple[Session, list[Row]]]:
        """A session that has run the script `opening`, with its rows. A transaction left open is rolled back."""
        with self._place():
            session, rows = self._open(opening, patience)
            try:
                yield session, rows
            finally:
                self._give_back(session)

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    @contextmanager
    def _place(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # A thread that needs a second session never queues, or all could end up waiting for each other.
            if not self._changed.wait_for(
                lambda: thread in self._borrowers or len(self._borrowers) < SIZE, WAIT_SECONDS
            ):
                raise StorageError(
                    f"All connections to {self._address.location} are busy. Nothing was changed; try again."
                )
            self._borrowers[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._borrowers -= Counter([thread])
                self._changed.notify()

    def _open(self, opening: str, patience: float) -> tuple[Session, list[Row]]:
        with self._changed:
            kept = self._idle.pop()[0] if self._idle else None
        if kept is not None:
            try:
                return self._run(kept, opening, patience)
            except psycopg.Error:
                if not kept.closed:
                    raise
                # The server restarted or lost its place as primary, so the others are of no use either.
                self._close_idle()
        return self._run(self._connect(), opening, patience)

    def _run(self, session: Session, opening: str, patience: float) -> tuple[Session, list[Row]]:
        try:
            return session, session.script(opening, patience)
        except BaseException as error:
            if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
                session.close()
            self._give_back(session)
            raise

    def _connect(self) -> Session:
        try:
            # Nothing is prepared, since behind PgBouncer each transaction may meet another server process.
            return Session.connect(
                autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor, **self._address.options
            )
        except psycopg.Error as error:
            raise self._address.cannot_connect(error) from None

    def _give_back(self, session: Session) -> None:
        if session.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                session.script("ROLLBACK", PROMPT_SECONDS)
        now = time.monotonic()
        with self._changed:
            if self._closed or session.info.transaction_status != TransactionStatus.IDLE:
                session.close()
            else:
                self._idle.append((session, now))
            while self._idle and self._idle[0][1] < now - _IDLE_SECONDS:
                self._idle.popleft()[0].close()

    def _close_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop()[0].close()
