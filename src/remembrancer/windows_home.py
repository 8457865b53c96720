"""The default home on Windows, and moving a store there from AppData.

A packaged app such as Claude Desktop has its new files under AppData sent to a private folder. Other programs do not
see that folder, and uninstalling the app deletes it.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from remembrancer.errors import SettingsError

_STORE = "remembrancer.db"
_LOG, _LOG_INDEX = f"{_STORE}-wal", f"{_STORE}-shm"
# Models stay in AppData, where clients' entries name them. They can be downloaded again.
_CACHE = "Cache"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WindowsHome:
    profile: Path
    local_app_data: Path

    @property
    def folder(self) -> Path:
        return self.profile / ".remembrancer"

    @property
    def former(self) -> Path:
        return self.local_app_data / "remembrancer"

    @property
    def _staging(self) -> Path:
        return self.profile / ".remembrancer-moving"

    def settle(self) -> Path:
        """The folder to use. Whatever is in AppData moves first, unless a program has it open."""
        folder = self.folder
        if any(map(_contents, self._former_folders())) or self._staging.exists():
            from filelock import FileLock

            try:
                with FileLock(f"{self._staging}.lock"):
                    folder = self._move()
            except OSError as error:
                raise SettingsError(
                    f"Cannot finish moving the store from {self._staging} to {self.folder}: {error}. "
                    "Nothing was deleted. Close your assistants and try again."
                ) from None
        for other in self.folder.glob(f"set-aside/*/{_STORE}"):
            _log.warning(
                "A second store is in %s, and is not searched. Run `remembrancer export` with REMEMBRANCER_HOME set "
                "to that folder, import the file as usual, and then delete the folder.",
                other.parent,
            )
        return folder

    def _former_folders(self) -> list[Path]:
        # The private ones first, because inside the app they show through at the ordinary path too.
        return [*sorted(self.local_app_data.glob("Packages/Claude_*/LocalCache/Local/remembrancer")), self.former]

    def _move(self) -> Path:
        """Every step is a rename, and the next start finishes an interrupted move."""
        self._staging.mkdir(exist_ok=True)
        taken = self._take_former_folders()
        staged = sorted(self._staging.iterdir(), key=_store_size, reverse=True)
        if taken is None:
            if not staged:
                self._staging.rmdir()
            stores = (each for each in (self.folder, self.former, *self._former_folders(), *staged) if _has_store(each))
            return next(stores, self.former)
        for former, now in taken.items():
            _leave_notice(former, self.folder)
            with suppress(OSError):
                (now / _CACHE).rename(former / _CACHE)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for folder in staged:
            self._take_in(folder)
        self._staging.rmdir()
        return self.folder

    def _take_former_folders(self) -> dict[Path, Path] | None:
        """All or none. Windows refuses to rename a folder while a file in it is open, so no writer is left behind."""
        taken: dict[Path, Path] = {}
        try:
            for former in filter(_contents, self._former_folders()):
                taken[former] = former.rename(_unused(self._staging))
        except OSError:
            for former, now in taken.items():
                now.rename(former)
            return None
        return taken

    def _take_in(self, folder: Path) -> None:
        store = self.folder / _STORE
        if not (_has_store(folder) and store.exists()):
            (folder / _LOG_INDEX).unlink(missing_ok=True)  # SQLite rebuilds it.
            # The store goes last, so that it is never there without its log.
            for entry in sorted(_contents(folder), key=lambda each: each.name == _STORE):
                # A log that is older than the store's last change would corrupt it.
                if not (entry.name == _LOG and store.exists() and entry.stat().st_mtime < store.stat().st_mtime):
                    _merge(entry, self.folder / entry.name)
        if any(folder.iterdir()):
            (self.folder / "set-aside").mkdir(exist_ok=True)
            folder.rename(_unused(self.folder / "set-aside"))
        else:
            folder.rmdir()


def _contents(folder: Path) -> list[Path]:
    """Without the models, and the notice that an earlier move left."""
    entries = folder.iterdir() if folder.is_dir() else ()
    return [each for each in entries if each.name != _CACHE and not (each.name == _STORE and each.is_dir())]


def _has_store(folder: Path) -> bool:
    return (folder / _STORE).is_file()


def _store_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob(f"{_STORE}*")) if _has_store(folder) else -1


def _unused(parent: Path) -> Path:
    return next(path for number in count(1) if not (path := parent / str(number)).exists())


def _merge(source: Path, target: Path) -> None:
    """Nothing is overwritten: a file whose name is taken stays where it is."""
    if not target.exists():
        source.rename(target)
    elif source.is_dir() and target.is_dir():
        for entry in list(source.iterdir()):
            _merge(entry, target / entry.name)
        with suppress(OSError):
            source.rmdir()


def _leave_notice(former: Path, home: Path) -> None:
    """A folder under the store's name, so that no program can start a second store there."""
    with suppress(OSError):
        (former / _STORE).mkdir(parents=True, exist_ok=True)
        (former / _STORE / "moved.txt").write_text(f"The store is now in {home}\n", encoding="utf-8")
