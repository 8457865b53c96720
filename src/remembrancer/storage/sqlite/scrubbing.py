"""Clears the bytes of what was deleted from a SQLite store's file, and what was erased from its backups."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

import apsw

from remembrancer.errors import StorageError
from remembrancer.storage.sqlite import tombstones
from remembrancer.storage.sqlite.snapshots import Snapshots

Opener = Callable[[], AbstractContextManager[apsw.Connection]]

_LOG_WAIT_SECONDS = 50.0
_LOG_TURN_MILLISECONDS = 250


class _State(NamedTuple):
    last_erasure: int
    cleared_from_store: int
    cleared_from_backups: int
    has_tombstones: int


class Scrubber:
    """The store records what is left to do, so whoever comes next finishes the work of a process that was killed."""

    def __init__(self, connection: Opener, write: Opener, snapshots: Snapshots) -> None:
        self._connection = connection
        self._write = write
        self._snapshots = snapshots

    def is_due(self) -> bool:
        state = self._state()
        return state.last_erasure > min(state.cleared_from_store, state.cleared_from_backups)

    def run(self, *, backups: bool, wait: bool) -> None:
        state = self._state()
        if state.has_tombstones:
            self._drop_tombstones()
        try:
            if state.last_erasure > state.cleared_from_store:
                with self._snapshots.lock("scrub", wait=wait):
                    self._clear_store()
            if backups and state.last_erasure > state.cleared_from_backups:
                # A snapshot that began before the erase ends before this turn does, and is cleared with the others.
                with self._snapshots.turn(wait=wait):
                    self._clear_backups()
        except StorageError as error:
            cause = error.__cause__ if isinstance(error.__cause__, apsw.Error) else error
            raise StorageError(
                f"It is erased from the store, but its bytes may still be on the disk ({str(cause).rstrip('.')}). "
                "They go at the next upkeep; run `remembrancer nightly` to clear them sooner."
            ) from error

    def _state(self) -> _State:
        with self._connection() as database:
            return _State(*database.execute(f"SELECT {', '.join(_State._fields)} FROM state").get)

    def _drop_tombstones(self) -> None:
        with self._write() as database:
            tombstones.drop(database)

    def _clear_store(self) -> None:
        state = self._state()
        if state.last_erasure <= state.cleared_from_store:
            return
        if state.has_tombstones:
            self._drop_tombstones()
        with self._connection() as database:
            # secure_delete alone misses the copies that SQLite leaves behind when it rebalances pages.
            _vacuum(database)
            _empty_log(database)
        self._record("cleared_from_store", state.last_erasure)

    def _clear_backups(self) -> None:
        state = self._state()
        if state.last_erasure <= state.cleared_from_backups:
            return
        if self._snapshots.newest_first():
            if self._snapshots.erase_in_all is None:
                raise StorageError("this process cannot clear the backups")
            self._snapshots.erase_in_all()
        self._record("cleared_from_backups", state.last_erasure)

    def _record(self, column: str, erasure: int) -> None:
        with self._write() as database:
            database.execute(f"UPDATE state SET {column} = max({column}, ?)", [erasure])


def _vacuum(database: apsw.Connection) -> None:
    # It makes a whole copy of the store, which may not fit in memory.
    usual = database.pragma("temp_store")
    database.pragma("temp_store", "FILE")
    try:
        database.execute("VACUUM")
    finally:
        database.pragma("temp_store", usual)


def _empty_log(database: apsw.Connection) -> None:
    deadline = time.monotonic() + _LOG_WAIT_SECONDS
    # A checkpoint holds the write lock while it waits for readers, so wait in short turns.
    database.set_busy_timeout(_LOG_TURN_MILLISECONDS)
    while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").get[0]:
        if time.monotonic() > deadline:
            raise StorageError("a long read by another process keeps them in the log file")
        time.sleep(0.05)
