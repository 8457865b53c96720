"""Puts a prepared copy in the place of a SQLite store, in one transaction, under the processes that have it open."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path

import apsw

from remembrancer.errors import StorageError
from remembrancer.records.base import Record
from remembrancer.storage.migrations import FORMAT_VERSION
from remembrancer.storage.sqlite.engine import WAIT_SECONDS

# Running processes may hold passage numbers that the copy has not reached, so it goes on from well past them.
_NUMBERS_SKIPPED = 10_000_000
_CHUNK = 1 << 20
_HEADER_BYTES = 100
_WAL_MARK = slice(18, 20)


@dataclass(frozen=True)
class Difference:
    """What has happened to one table since the backup."""

    added: int
    changed: int
    deleted: int


@contextmanager
def _opened(path: Path) -> Iterator[apsw.Connection]:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as database:
            database.set_busy_timeout(int(WAIT_SECONDS * 1000))
            yield database
    except apsw.Error as error:
        raise StorageError(f"The restore failed ({error}). The store was not changed.") from error


@contextmanager
def _side_by_side(copy: Path, present: Path) -> Iterator[apsw.Connection]:
    with _opened(copy) as database:
        database.execute("ATTACH ? AS present", [str(present)])
        with database:
            yield database


def renumber(copy: Path, present: Path) -> None:
    """Make sure that nothing which a running process has cached passes for a part of the copy."""
    reached = 0
    with suppress(StorageError), _opened(present) as database:
        reached = database.execute("SELECT counter FROM state").get
    with _opened(copy) as database, database:
        database.execute("UPDATE state SET counter = max(counter, ?) + ?", [reached, _NUMBERS_SKIPPED])
        # An erase that is under way must still find its work waiting.
        database.execute("UPDATE state SET last_erasure = counter")
        database.execute("UPDATE users SET vector_epoch = ? WHERE vector_epoch IS NOT NULL", [uuid.uuid4().hex])


def keep_present_rows(copy: Path, present: Path, tables: Sequence[str]) -> None:
    """If they cannot be read, the copy's tables are left empty."""
    with _opened(copy) as database, database:
        for table in tables:
            database.execute(f"DELETE FROM {table}")
    with _side_by_side(copy, present) as database:
        sql = "INSERT OR IGNORE INTO main.users (user_id, first_format) SELECT user_id, ? FROM present.users"
        database.execute(sql, [FORMAT_VERSION])
        for table in tables:
            database.execute(f"INSERT INTO main.{table} SELECT * FROM present.{table}")


def difference(copy: Path, present: Path, record_type: type[Record]) -> Difference:
    edited = [field.name for field in fields(record_type) if field.name not in record_type.bookkeeping]
    with _side_by_side(copy, present) as database:

        def only_in(one: str, other: str, columns: Sequence[str]) -> int:
            select = f"SELECT user_id, {', '.join(columns)} FROM {{}}.{record_type.table}"
            return int(
                database.execute(f"SELECT count(*) FROM ({select.format(one)} EXCEPT {select.format(other)})").get
            )

        added = only_in("present", "main", ["id"])
        return Difference(added, only_in("present", "main", edited) - added, only_in("main", "present", ["id"]))


def swap_in(copy: Path, present: Path, once_locked: Callable[[], None], *, damaged: bool) -> None:
    """`once_locked` runs when nobody else can write any more, and can still change the copy or call it all off."""
    with _opened(present) as target, _opened(copy) as source:
        if damaged:
            # Reading joins the write-ahead log. After that, SQLite takes the file for empty, whatever is in it.
            with suppress(apsw.Error):
                target.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            target.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
        with target.backup("main", source, "main") as backup:
            backup.step(0)
            once_locked()
            backup.step()
    with suppress(StorageError), _opened(present) as target:
        target.execute("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def has_lost_its_header(present: Path) -> bool:
    try:
        with _opened(present) as database:
            database.execute("PRAGMA schema_version").fetchall()
    except StorageError as error:
        return isinstance(error.__cause__, apsw.NotADBError)
    return False


def mend_header(copy: Path, present: Path) -> None:
    """Without one, SQLite cannot tell that it must share the file with the processes that still have it open."""
    with _as_bytes(copy) as source, _as_bytes(present) as target:
        header = bytearray(source.xRead(_HEADER_BYTES, 0))
        header[_WAL_MARK] = b"\2\2"
        target.xWrite(bytes(header), 0)


def keep_damaged(present: Path, kept: Path) -> None:
    """Copy the file and its log byte for byte."""
    with _as_bytes(present) as original:
        size = original.xFileSize()
        _write_new(kept, (original.xRead(min(_CHUNK, size - at), at) for at in range(0, size, _CHUNK)))
    with suppress(FileNotFoundError), Path(f"{present}-wal").open("rb") as log:
        _write_new(Path(f"{kept}-wal"), iter(lambda: log.read(_CHUNK), b""))


@contextmanager
def _as_bytes(path: Path) -> Iterator[apsw.VFSFile]:
    """Through SQLite's own file layer, since closing a plain file would drop this process's locks on it."""
    try:
        file = apsw.VFSFile("", str(path), [apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_MAIN_DB, 0])
        try:
            yield file
        finally:
            file.xClose()
    except apsw.Error as error:
        raise StorageError(f"Cannot read or write {path} ({error}). Move it away, and restore again.") from error


def _write_new(path: Path, chunks: Iterator[bytes]) -> None:
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
