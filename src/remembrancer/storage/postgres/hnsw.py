"""Approximate vector indexes, one for each partition that is too large to scan.

An index shared between users, and filtered afterwards, could return nothing for a small one. A partial index holds
just the vectors that its search may return. Naming their length in it lets users have different models.
"""

import logging
import threading

import psycopg
from psycopg.sql import quote

from remembrancer.errors import StorageError
from remembrancer.records.base import digest
from remembrancer.storage.postgres.address import Address
from remembrancer.storage.postgres.pool import PROMPT_SECONDS, Pool, Session

LARGE_PARTITION = 50_000
# The most that pgvector can index.
MOST_DIMENSIONS = 4_000

_PREFIX = "vectors_near_"
# While idle, this transaction has no snapshot, so the builds do not wait for it.
_CLAIM = f"""BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '6h';
    SELECT pg_try_advisory_xact_lock({int.from_bytes(b"Rmbv")}) AND NOT EXISTS
        (SELECT FROM pg_stat_progress_create_index
         WHERE datname = current_database() AND relid = 'vectors'::regclass)"""
_log = logging.getLogger(__name__)


def indexed_vector(dimensions: int) -> str:
    return f"(vector::halfvec({dimensions}))"


class ApproximateIndexes:
    def __init__(self, pool: Pool, address: Address) -> None:
        self._pool = pool
        self._address = address
        self._running = threading.Lock()

    def update(self) -> None:
        """Build what is missing and drop what is not needed, blocking no one. Yields to a process that is at it."""
        try:
            with self._pool.session("", PROMPT_SECONDS) as (session, _):
                if not _changes(session):
                    return
                with self._pool.session(_CLAIM, PROMPT_SECONDS) as (_, [(claimed,)]):
                    for statement in _changes(session) if claimed else []:
                        session.script(statement, patience=None)
        except psycopg.Error as error:
            raise self._address.failed(error) from error

    def update_in_background(self) -> None:
        def run() -> None:
            try:
                self.update()
            except StorageError as error:
                _log.warning("The approximate vector indexes were not updated, and will be tried again. %s", error)
            finally:
                self._running.release()

        if self._running.acquire(blocking=False):
            threading.Thread(target=run, daemon=True, name="remembrancer-hnsw").start()


def _changes(session: Session) -> list[str]:
    existing: dict[str, bool] = dict(
        session.execute(
            """SELECT relname, indisvalid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
               WHERE indrelid = 'vectors'::regclass AND starts_with(relname, $1)""",
            [_PREFIX],
        ).fetchall()
    )
    # An index stays until its partition has halved, so that one near the limit is not built over and over.
    partitions = session.execute(
        """SELECT user_id, number, passages, length(embedding_probe) / 2 FROM shelves JOIN users USING (user_id)
           WHERE passages >= $1 AND length(embedding_probe) / 2 <= $2""",
        [LARGE_PARTITION // 2, MOST_DIMENSIONS],
    ).fetchall()
    kept, builds = set(), []
    for user, partition, passages, dimensions in partitions:
        name = _PREFIX + digest(user, str(partition), str(dimensions))
        if existing.get(name):
            kept.add(name)
        elif passages >= LARGE_PARTITION:
            builds.append(
                f"""CREATE INDEX CONCURRENTLY {name} ON vectors
                    USING hnsw ({indexed_vector(dimensions)} halfvec_cosine_ops)
                    WHERE user_id = {quote(user)} AND shelf = {partition} AND vector_dims(vector) = {dimensions}"""
            )
    # A build that was cut short leaves an invalid index, which goes too.
    return [f"DROP INDEX CONCURRENTLY IF EXISTS {name}" for name in existing.keys() - kept] + builds
