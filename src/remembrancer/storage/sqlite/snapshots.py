"""The backups of a SQLite store: whole copies of it, in a folder beside it."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import apsw

from remembrancer.errors import StorageError
from remembrancer.storage.format_1 import WordDigests
from remembrancer.storage.sqlite import tombstones

Reason = Literal["daily", "manual", "before-upgrade", "before-restore"]

_TIME = "%Y%m%d-%H%M%S"
_NAME = re.compile(r"(\d{8}-\d{6})-([a-z-]+)\.db")
_WAIT_SECONDS = 600
_KEPT_BEFORE_CHANGES = 3


@dataclass(frozen=True)
class Snapshot:
    name: str
    reason: str
    taken_at: datetime
    size: int
    path: Path


class Snapshots:
    """Whatever changes the folder must hold the `turn`, and take it before the store's write lock."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.folder = store.with_name("backups")
        # For work in progress. It is emptied when a turn begins and ends.
        self.scratch = self.folder / ".scratch"
        # What an erase takes with it is decided above this layer, so whoever opens the store supplies this.
        self.erase_in_all: Callable[[], None] | None = None

    def newest_first(self) -> list[Snapshot]:
        found = []
        for path in self.folder.glob("*.db"):
            # One can be rotated away while we look.
            with suppress(FileNotFoundError, ValueError):
                if match := _NAME.fullmatch(path.name):
                    taken_at = datetime.strptime(match[1], _TIME).replace(tzinfo=UTC)
                    found.append(Snapshot(path.stem, match[2], taken_at, path.stat().st_size, path))
        return sorted(found, key=lambda snapshot: snapshot.name, reverse=True)

    def way_back(self) -> str:
        if not (snapshots := self.newest_first()):
            return "There is no backup. Keep this file, and `remembrancer import` an export into a new home folder."
        return (
            f"Go back to the latest backup with `remembrancer backups restore {snapshots[0].name}`, "
            "which keeps a copy of the damaged file."
        )

    @contextmanager
    def turn(self, *, wait: bool = True) -> Iterator[None]:
        with self.lock("lock", wait=wait):
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(mode=0o700)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """One process and thread at a time. The system frees the lock when its holder dies."""
        from filelock import FileLock, Timeout

        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.folder / f".{name}", timeout=_WAIT_SECONDS if wait else 0):
                yield
        except Timeout:
            raise StorageError("Another process is still taking or restoring a backup. Try again.") from None
        except OSError as error:
            raise StorageError(f"Cannot change the backups in {self.folder}: {error.strerror}.") from None

    def take(self, reason: Reason, now: datetime | None = None) -> Snapshot:
        """Copy the store as it stands, while others write. The copy holds nothing that was deleted."""
        draft = self._compact_copy(self.store)
        # A copy of a damaged store must never push out a good one.
        if fault := damage_in(draft):
            raise StorageError(f"The store at {self.store} is damaged ({fault}). {self.way_back()}")
        path = self._free_name(reason, now or datetime.now(UTC))
        draft.replace(path)
        if reason.startswith("before-"):
            self.keep_newest(_KEPT_BEFORE_CHANGES, reason, sparing=path)
        return next(snapshot for snapshot in self.newest_first() if snapshot.path == path)

    def keep_newest(self, count: int, reason: Reason, *, sparing: Path) -> None:
        # With a clock that was set back, the one just taken may not look the newest.
        others = [each for each in self.newest_first() if each.reason == reason and each.path != sparing]
        for snapshot in others[count - 1 :]:
            snapshot.path.unlink()

    def rewrite(self, snapshot: Snapshot, source: Path) -> None:
        """Give a snapshot other content under the same name."""
        self._compact_copy(source).replace(snapshot.path)

    def holds_word_digests(self, snapshot: Snapshot) -> bool:
        """Only one that was taken in format 1 can."""
        return _holds(
            snapshot,
            lambda database: _old_word_digests(database) or database.execute("SELECT count(*) FROM traces").get,
        )

    def hold_namespace(self, user: str, namespace: str) -> bool:
        tables = ("memories", "moments", "messages", "words", "pages", "diary")
        sql = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE user_id = ?1 AND namespace = ?2" for table in tables)
        return any(
            _holds(each, lambda database: database.execute(f"{sql} LIMIT 1", [user, namespace]).get)
            for each in self.newest_first()
        )

    def _compact_copy(self, source: Path) -> Path:
        draft = self.scratch / "snapshot"
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        try:
            with closing(apsw.Connection(str(source), flags=apsw.SQLITE_OPEN_READWRITE)) as database:
                database.set_busy_timeout(_WAIT_SECONDS * 1000)
                database.execute("VACUUM INTO ?", [str(draft)])
            with closing(apsw.Connection(str(draft))) as database:
                _drop_word_digests(database)
                if database.pragma("user_version") > 1:
                    tombstones.drop(database)
                if database.total_changes():
                    database.execute("VACUUM")
        except apsw.Error as error:
            raise StorageError(f"Cannot write a backup in {self.folder} ({error}). The others are kept.") from error
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        return draft

    def _free_name(self, reason: Reason, now: datetime) -> Path:
        # One a second at most, so that their names give their order.
        taken = {snapshot.taken_at for snapshot in self.newest_first()}
        now = now.astimezone(UTC).replace(microsecond=0)
        while now in taken:
            now += timedelta(seconds=1)
        return self.folder / f"{now:{_TIME}}-{reason}.db"


def _holds(snapshot: Snapshot, find: Callable[[apsw.Connection], object]) -> bool:
    with (
        suppress(apsw.Error),
        closing(apsw.Connection(str(snapshot.path), flags=apsw.SQLITE_OPEN_READWRITE)) as database,
    ):
        return bool(find(database))
    return False


def _drop_word_digests(database: apsw.Connection) -> None:
    """Remove all that erased words could be guessed from."""
    database.execute("DELETE FROM traces")
    if database.pragma("user_version") > 1:
        database.execute("DELETE FROM recent_erasures")
    database.executemany("DELETE FROM erasures WHERE user_id = ? AND id = ?", _old_word_digests(database))
    if database.total_changes():
        database.execute("DELETE FROM turns")


def _old_word_digests(database: apsw.Connection) -> list[tuple[str, str]]:
    if database.pragma("user_version") > 1:
        return []
    found = []
    for (user,) in database.execute("SELECT user_id FROM users").fetchall():
        rows = database.execute("SELECT id, namespace FROM erasures WHERE user_id = ? ORDER BY id", [user])
        found += [(str(user), key) for key in WordDigests().among((str(key), str(name)) for key, name in rows)]
    return found


def damage_in(path: Path) -> str | None:
    """The first fault that SQLite finds in a database file."""
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as database:
            database.set_busy_timeout(_WAIT_SECONDS * 1000)
            verdict = str(database.execute("PRAGMA integrity_check(1)").get)
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
        return str(error)
    except apsw.Error as error:
        raise StorageError(f"Cannot read {path} ({error}). Check the disk and the file's permissions.") from error
    return None if verdict == "ok" else " ".join(verdict.split())
