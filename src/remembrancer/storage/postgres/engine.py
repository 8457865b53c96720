"""The engine for many users and many servers: PostgreSQL with pgvector.

No state outlives a transaction on the server, so that it works behind PgBouncer in transaction mode.
"""

import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from weakref import WeakValueDictionary

import psycopg
from psycopg.sql import quote

from remembrancer.errors import OutcomeUnknown, StorageError
from remembrancer.storage import migrations
from remembrancer.storage.engine import Mode, Row
from remembrancer.storage.postgres import schema
from remembrancer.storage.postgres.address import read_address
from remembrancer.storage.postgres.connection import PostgresConnection
from remembrancer.storage.postgres.hnsw import ApproximateIndexes
from remembrancer.storage.postgres.pool import PROMPT_SECONDS, STATEMENT_SECONDS, Pool, Session

WAIT_SECONDS = 50.0
NOTE_WAIT_SECONDS = 0.25
# A writer that says nothing for this long loses its transaction, and with it the user's lock.
STALL_SECONDS = 30.0
COMMIT_SECONDS = 15.0
# How long to go on asking what became of a commit.
INQUIRY_SECONDS = 5.0
RECEIPTS_KEPT = 64

# Every query goes through an index to one user's rows, so planning for anything else only costs time.
_PLANNER = """SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL random_page_cost = 1.1;
    SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0"""
# An export may wait a long while for whoever reads it.
_BEGIN_READ = f"""BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLANNER};
    SET LOCAL idle_in_transaction_session_timeout = '1h'"""
_DURABLE = """SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') <> 'remote_apply'"""


class PostgresEngine:
    name = schema.ENGINE
    snapshots = None

    def __init__(self, url: str) -> None:
        self._address = read_address(url)
        self.location = self._address.location
        self._pool = Pool(self._address)
        self.approximate_indexes = ApproximateIndexes(self._pool, self._address)
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._turns_lock = threading.Lock()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, user: str, mode: Mode) -> Iterator[PostgresConnection]:
        with self._read() if mode == "read" else self._write(user, mode) as session:
            yield PostgresConnection(session, user)

    def users(self) -> list[str]:
        with self._read() as session:
            return [user for (user,) in session.execute("SELECT user_id FROM users ORDER BY user_id")]

    def scrub(self, *, backups: bool = True, wait: bool = True) -> None:
        """Erased rows are gone at the commit. Dead tuples, the WAL and backups follow the operator's settings."""

    def needs_scrub(self) -> bool:
        return False

    def reset_indexes(self) -> None:
        list(self.reset_one_by_one(self.users()))

    def reset_one_by_one(self, users: Sequence[str]) -> Iterator[str]:
        """See `Store.emptied_indexes`."""
        with self._schema_change() as session:
            all_are_lost = schema.restore_index_tables(session)
        # Dropping the tables would stop every server, and empty them under a reader's snapshot.
        for user in self.users() if all_are_lost else users:
            with self.transaction(user, "write") as connection:
                for table in schema.index_tables():
                    connection.execute(f"DELETE FROM {table} WHERE user_id = ?", [user])
            yield user

    def problems(self) -> list[str]:
        """Checking the server's files is left to its operator."""
        return []

    def close(self) -> None:
        self._pool.close()

    def _migrate(self) -> None:
        with self._read() as session:
            if schema.is_current(session, self.location):
                return
        with self._schema_change() as session:
            schema.upgrade(session, self.location)

    @contextmanager
    def _session(self, opening: str, patience: float) -> Iterator[tuple[Session, list[Row]]]:
        try:
            with self._pool.session(opening, patience) as opened:
                yield opened
        except psycopg.Error as error:
            raise self._address.failed(error) from error

    @contextmanager
    def _read(self) -> Iterator[Session]:
        with self._session(_BEGIN_READ, PROMPT_SECONDS) as (session, _):
            yield session

    @contextmanager
    def _schema_change(self) -> Iterator[Session]:
        with self._session(schema.BEGIN_CHANGE, STATEMENT_SECONDS) as (session, _):
            yield session
            session.execute("COMMIT")

    @contextmanager
    def _write(self, user: str, mode: Mode) -> Iterator[Session]:
        wait = WAIT_SECONDS if mode == "write" else NOTE_WAIT_SECONDS
        receipt = secrets.randbits(63)
        with self._turn(user, wait):
            with self._session(_begin_write(user, mode, wait, receipt), wait + PROMPT_SECONDS) as (session, rows):
                [(version, number, _)] = rows
                migrations.refuse_newer(version, self.location)
                yield session
                if _commit(session):
                    return
            if mode == "note" or (committed := self._inquire(user, receipt, number)) is None:
                raise OutcomeUnknown(
                    f"The database at {self.location} did not confirm the change, so it may or may not be stored. "
                    "It is safe to try again: the same memory is never saved twice."
                )
        if not committed:
            raise StorageError(f"The connection to {self.location} broke. Nothing was changed; try again.")

    @contextmanager
    def _turn(self, user: str, seconds: float) -> Iterator[None]:
        """A user's writers queue here, where they keep no connection from other users."""
        with self._turns_lock:
            turn = self._turns.setdefault(user, threading.Semaphore())
        if not turn.acquire(timeout=seconds):
            raise self._address.failed(psycopg.errors.LockNotAvailable())
        try:
            yield
        finally:
            turn.release()

    def _inquire(self, user: str, receipt: int, number: int) -> bool | None:
        """Whether the user's write with this number and receipt committed, or None if there is no telling.

        `pg_xact_status` cannot say: after a crash or a failover, the id may be another transaction's. Asking is itself
        a write, so it waits for the first to end, and its own commit proves that the standbys have what it saw.
        """
        deadline = time.monotonic() + INQUIRY_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            opening = _begin_write(user, "write", left, secrets.randbits(63))
            with suppress(StorageError), self._session(opening, left) as (session, [(_, latest, receipts)]):
                if _commit(session):
                    is_recent = latest - number < RECEIPTS_KEPT
                    return True if receipt in receipts else False if is_recent else None
            time.sleep(0.2)
        return None


def _begin_write(user: str, mode: Mode, wait: float, receipt: int) -> str:
    """Locking the user's row makes their writers take turns, as they do on SQLite."""
    stall = round(STALL_SECONDS * 1000)
    # The last two time-outs catch a client that stalls while a reply or a statement is under way.
    return f"""BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANNER};
        SET LOCAL client_min_messages = warning;
        SET LOCAL lock_timeout = {max(round(wait * 1000), 1)};
        SET LOCAL idle_in_transaction_session_timeout = {stall};
        SET LOCAL tcp_user_timeout = {stall};
        SELECT set_config('transaction_timeout', '15min', true)
        WHERE current_setting('transaction_timeout', true) = '0';
        {_DURABLE if mode == "write" else "SET LOCAL synchronous_commit = off"};
        INSERT INTO users (user_id, writes, receipts) VALUES ({quote(user)}, 1, '{{{receipt}}}')
        ON CONFLICT (user_id) DO UPDATE
        SET writes = users.writes + 1, receipts = (excluded.receipts || users.receipts)[:{RECEIPTS_KEPT}]
        RETURNING ({schema.FORMAT}), writes, receipts"""


def _commit(session: Session) -> bool:
    """Whether the server confirmed the commit. Raises if it refused."""
    if session.info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
        # COMMIT would roll back, and report success.
        raise psycopg.errors.InFailedSqlTransaction("a statement of the transaction failed")
    # When the wait for a standby is cancelled, COMMIT succeeds with nothing but a warning.
    warnings: list[psycopg.errors.Diagnostic] = []
    session.add_notice_handler(warnings.append)
    try:
        session.script("COMMIT", COMMIT_SECONDS)
    except psycopg.Error:
        if session.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            raise
        return False
    finally:
        session.remove_notice_handler(warnings.append)
    return not warnings
