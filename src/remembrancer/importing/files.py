"""Which files a path or a zip stands for, and reading them safely."""

import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from remembrancer.errors import Forbidden, InvalidInput, NotFound, TooLarge
from remembrancer.importing import limits
from remembrancer.storage.sqlite.engine import FILE_NAME

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class File:
    """On the disk, in a zip, or uploaded."""

    # For messages, and to know the file again. Never opened.
    path: PurePath
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Whatever goes wrong in reading is raised as `InvalidInput`."""
        try:
            with self.opener() as stream:
                yield stream
        except OSError as error:
            raise InvalidInput(f"{error.strerror or error}.") from None
        except _ZIP_FAULTS as error:
            raise InvalidInput(f"the zip is damaged or cut short ({error}). Download it again.") from None


def on_disk(path: Path) -> File:
    def opener() -> IO[bytes]:
        if not path.is_file():
            raise InvalidInput("it is not a regular file, or is a link to nothing.")
        # Closing it again would drop this process's locks on it.
        if path.resolve().name in (FILE_NAME, f"{FILE_NAME}-shm"):
            raise InvalidInput("it is a store's own database. Run `remembrancer export` there, and import that file.")
        return path.open("rb")

    return File(path, path.stat().st_size if os.path.isfile(path) else 0, opener)  # noqa: PTH113 (never raises)


def is_zip(file: File) -> bool:
    with file.open() as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def in_zip(file: File, suffixes: Collection[str]) -> Iterator[list[File]]:
    """The members in name order. They are read in place, so their names never reach the disk."""
    with file.open() as stream, zipfile.ZipFile(stream) as bundle:
        if len(bundle.infolist()) > limits.FILES_IN_A_ZIP:
            raise TooLarge(f"The zip holds over {limits.FILES_IN_A_ZIP:,} files. Import it in parts.")
        members = []
        for info in sorted(bundle.infolist(), key=lambda info: info.filename):
            name = PurePosixPath(info.filename.replace("\\", "/").lstrip("/"))
            is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.parts)
            if name.suffix.lower() in suffixes and not (is_hidden or info.is_dir()):
                members.append(File(file.path / name, info.file_size, partial(_open_member, bundle, info)))
        if sum(member.size for member in members) > limits.UNPACKED_BYTES:
            raise TooLarge(f"The zip unpacks to over {limits.UNPACKED_BYTES:,} bytes of text. Import it in parts.")
        yield members


def _open_member(bundle: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # Only with these two methods does zipfile bound what it holds in memory.
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput("it is encrypted or packed in an unusual way. Unpack the zip, and import the folder.")
    return bundle.open(info)


def resolve(path: str | Path, allowed: Sequence[Path] | None = None) -> Path:
    """The real path. With `allowed`, only one inside those folders."""
    try:
        real = Path(path).expanduser().resolve()
        if not is_allowed(real, allowed):
            raise Forbidden("The server's owner has not allowed you to read that folder. Send the text instead.")
        if not real.exists():
            raise NotFound(f"{real} does not exist. Check the path of the file or folder.")
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"{str(path)[:200]!r} is not a usable path: {error}.") from None
    return real


def is_allowed(real: Path, allowed: Sequence[Path] | None) -> bool:
    return allowed is None or any(real.is_relative_to(folder.expanduser().resolve()) for folder in allowed)


def walk(
    folder: Path,
    suffixes: Collection[str],
    on_error: Callable[[str, object], None],
    *,
    recursive: bool = True,
    allowed: Sequence[Path] | None = None,
) -> Iterator[Path]:
    """Files in name order, each once, without dot-prefixed names. Links are followed, but never in a circle."""
    seen = {folder}

    def is_new(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if path.name.startswith(".") or real in seen or not is_allowed(real, allowed):
            return False
        seen.add(real)
        return True

    def report(error: OSError) -> None:
        on_error(error.filename, error.strerror)

    for parent, folders, names in os.walk(folder, onerror=report, followlinks=True):
        folders[:] = [name for name in sorted(folders) if recursive and is_new(Path(parent, name))]
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.suffix.lower() in suffixes and is_new(path))
