"""The default engine: one SQLite file in WAL mode, shared by any number of processes."""

import json
import random
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import apsw

from remembrancer.errors import StorageError
from remembrancer.storage import migrations
from remembrancer.storage.engine import Mode, Row
from remembrancer.storage.sqlite.index import SqliteTextIndex, SqliteVectorIndex, VectorCache
from remembrancer.storage.sqlite.scrubbing import Scrubber
from remembrancer.storage.sqlite.snapshots import Snapshots

FILE_NAME = "remembrancer.db"
APPLICATION_ID = int.from_bytes(b"Rmbr")
# Earlier versions can corrupt a WAL file that several connections write and checkpoint.
OLDEST_SAFE_SQLITE = 3_051_003
WAIT_SECONDS = 50.0
NOTE_WAIT_SECONDS = 0.25

_FileId = tuple[int, int]


class SqliteConnection:
    def __init__(self, database: apsw.Connection, user: str, cache: VectorCache) -> None:
        self._database = database
        self.text = SqliteTextIndex(self)
        self.vectors = SqliteVectorIndex(self, user, cache)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        bound = [json.dumps(value) if isinstance(value, list) else value for value in parameters]
        return self._database.execute(_translate(sql), bound).fetchall()

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._database.executemany(sql, rows)

    def reserve(self, count: int) -> range:
        [(last,)] = self.execute("UPDATE state SET counter = counter + ? RETURNING counter", [count])
        return range(last - count + 1, last + 1)

    def note_erasure(self) -> None:
        self.execute("UPDATE state SET counter = counter + 1, last_erasure = counter + 1")


class SqliteEngine:
    name = "sqlite"

    def __init__(self, home: Path) -> None:
        self.path = home / FILE_NAME
        self.location = str(self.path)
        self.snapshots = Snapshots(self.path)
        self._scrubber = Scrubber(self._connection, lambda: self._transaction("write"), self.snapshots)
        # Each with the file that it has open.
        self._idle: list[tuple[apsw.Connection, _FileId]] = []
        # Threads queue here, which is fairer and quicker than polling the file's lock.
        self._writer = threading.Lock()
        self._vectors = VectorCache()
        if apsw.SQLITE_VERSION_NUMBER < OLDEST_SAFE_SQLITE:
            raise StorageError(f"SQLite {apsw.sqlite_lib_version()} is unsafe for many processes. Upgrade apsw.")
        self._create_file()
        self._file = self._file_in_place()
        self._migrate()

    @contextmanager
    def transaction(self, user: str, mode: Mode) -> Iterator[SqliteConnection]:
        self._follow_replaced_file()
        with self._transaction(mode) as database:
            if mode != "read":
                # Another process may have upgraded the store since this one opened it.
                migrations.refuse_newer(database.pragma("user_version"), self.location)
                sql = "INSERT INTO users (user_id, first_format) VALUES (?, ?) ON CONFLICT DO NOTHING"
                database.execute(sql, [user, migrations.FORMAT_VERSION])
            connection = SqliteConnection(database, user, self._vectors)
            try:
                yield connection
            finally:
                connection.vectors.drop_scans()

    def users(self) -> list[str]:
        with self._connection() as database:
            return [str(user) for (user,) in database.execute("SELECT user_id FROM users ORDER BY user_id")]

    def scrub(self, *, backups: bool = True, wait: bool = True) -> None:
        self._scrubber.run(backups=backups, wait=wait)

    def needs_scrub(self) -> bool:
        return self._scrubber.is_due()

    def reset_indexes(self) -> None:
        with self._transaction("write") as database:
            database.execute(migrations.index_script(self.name)).fetchall()

    def problems(self) -> list[str]:
        with self._connection() as database:
            return [str(line) for (line,) in database.execute("PRAGMA integrity_check(5)") if line != "ok"]

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def _file_in_place(self) -> _FileId:
        try:
            status = self.path.stat()
        except OSError as error:
            raise StorageError(
                f"The store at {self.path} cannot be reached ({error.strerror}), so nothing was saved or read. "
                "Put its folder back, or restart this app to begin a new store."
            ) from None
        return status.st_dev, status.st_ino

    def _follow_replaced_file(self) -> None:
        """Open files outlive their names, so after a copy has taken the home's place, writes to them would be lost."""
        if (found := self._file_in_place()) != self._file:
            self._vectors = VectorCache()
            self._migrate()
            self._file = found

    def _create_file(self) -> None:
        home = self.path.parent
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                # A folder that holds other things is not ours to lock.
                if {file.name for file in home.iterdir()} <= {"config.toml"}:
                    home.chmod(0o700)
                with suppress(FileExistsError):
                    self.path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise StorageError(f"Cannot create the store in {home}: {error.strerror}. Set REMEMBRANCER_HOME.") from None

    def _migrate(self) -> None:
        with self._transaction("read") as database:
            version = self._format_version(database)
        if version == migrations.FORMAT_VERSION:
            return
        with self._connection() as database:
            _retry_while_busy(database, "PRAGMA journal_mode = WAL")
        with self.snapshots.turn() if version else nullcontext(), self._transaction("write") as database:
            version = self._format_version(database)
            if 0 < version < migrations.FORMAT_VERSION:
                self.snapshots.take("before-upgrade")
            database.execute(migrations.upgrade_script(self.name, version, self.location)).fetchall()
            database.pragma("application_id", APPLICATION_ID)
            database.pragma("user_version", migrations.FORMAT_VERSION)

    def _format_version(self, database: apsw.Connection) -> int:
        is_empty = not database.execute("SELECT count(*) FROM sqlite_schema").get
        if not is_empty and database.pragma("application_id") != APPLICATION_ID:
            raise StorageError(f"{self.path} is another program's database. Move it, or set REMEMBRANCER_HOME.")
        version: int = database.pragma("user_version")
        migrations.refuse_newer(version, self.location)
        return version

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[apsw.Connection]:
        with self._connection(is_write=mode != "read") as database, self._turn_to_write(database, mode):
            database.execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            try:
                yield database
                database.execute("COMMIT")
            finally:
                if database.in_transaction:
                    database.execute("ROLLBACK")

    @contextmanager
    def _turn_to_write(self, database: apsw.Connection, mode: Mode) -> Iterator[None]:
        if mode == "read":
            yield
            return
        seconds = WAIT_SECONDS if mode == "write" else NOTE_WAIT_SECONDS
        _wait_up_to(database, seconds)
        database.execute("PRAGMA synchronous = FULL" if mode == "write" else "PRAGMA synchronous = NORMAL")
        if not self._writer.acquire(timeout=seconds):
            raise apsw.BusyError
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _connection(self, *, is_write: bool = False) -> Iterator[apsw.Connection]:
        try:
            database, file = self._idle_or_new()
            try:
                _wait_up_to(database, WAIT_SECONDS)
                yield database
            finally:
                self._idle.append((database, file))
            if is_write and self._file_in_place() != file:
                raise StorageError(f"The store at {self.path} was replaced during this change. Make the change again.")
        except apsw.Error as error:
            raise StorageError(self._explain(error)) from error

    def _idle_or_new(self) -> tuple[apsw.Connection, _FileId]:
        in_place = self._file_in_place()
        while True:
            try:
                database, file = self._idle.pop()
            except IndexError:
                return self._connect(), in_place
            if file == in_place:
                return database, file
            # SQLite sees that the file has moved, and leaves the log of the one that took its place alone.
            database.close()

    def _connect(self) -> apsw.Connection:
        database = apsw.Connection(self.location, flags=apsw.SQLITE_OPEN_READWRITE, statementcachesize=256)
        _wait_up_to(database, WAIT_SECONDS)
        database.execute(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;"
            "PRAGMA journal_size_limit = 16777216;"
            # Otherwise a large write copies a page to a file at each savepoint, logs it again at each spill of the
            # cache, and copies it from the log after each batch.
            "PRAGMA temp_store = MEMORY; PRAGMA cache_spill = 4000; PRAGMA wal_autocheckpoint = 4000"
        ).fetchall()
        return database

    def _explain(self, error: apsw.Error) -> str:
        if isinstance(error, apsw.BusyError):
            return f"The store at {self.path} is kept busy by another process. Nothing was changed; try again."
        if isinstance(error, apsw.FullError):
            return f"The disk that holds {self.path} is full. Nothing was changed; free some space and try again."
        if isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError):
            return f"Cannot write to {self.path}. Nothing was changed; check the permissions of it and its folder."
        if isinstance(error, apsw.CorruptError | apsw.NotADBError):
            return f"The store at {self.path} is damaged ({error}). {self.snapshots.way_back()}"
        return f"The store at {self.path} failed ({error}). Check the disk, then run `remembrancer doctor`."


@lru_cache(maxsize=512)
def _translate(sql: str) -> str:
    return sql.replace("= ANY(?)", "IN (SELECT value FROM json_each(?))")


def _wait_up_to(database: apsw.Connection, seconds: float) -> None:
    # SQLite's own handler backs off to 100 ms, and so misses the short gaps between an import's batches.
    deadline = 0.0

    def keep_waiting(attempts: int) -> bool:
        nonlocal deadline
        if attempts == 0:
            deadline = time.monotonic() + seconds
        time.sleep(random.uniform(0.0005, 0.003))
        return time.monotonic() < deadline

    database.set_busy_handler(keep_waiting)


def _retry_while_busy(database: apsw.Connection, sql: str) -> None:
    """For changing the journal mode, which can fail without calling the busy handler."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(apsw.BusyError):
            database.execute(sql).fetchall()
            return
        time.sleep(0.01)
    raise apsw.BusyError
