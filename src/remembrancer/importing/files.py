"""Which files a path or a zip stands for, and reading them safely."""

import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from remembrancer.errors import Forbidden, InvalidInput, NotFound, TooLarge
from remembrancer.storage.sqlite.engine import FILE_NAME

NOT_UNICODE = "it is not UTF-8 or UTF-16 text. Save the file as UTF-8."

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class File:
    """On the disk, in a zip, or uploaded."""

    # For messages, and to know the file again. It is a `Path` only for a file on the disk.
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

    def check_size(self, limit: int) -> None:
        if self.size > limit:
            raise TooLarge(f"the file is over {limit:,} bytes. Split it into smaller ones.")

    def read(self, limit: int) -> bytes:
        self.check_size(limit)
        with self.open() as stream:
            return stream.read(limit)


def as_text(data: bytes, encoding: str | None = None) -> str:
    """In UTF-8, unless a byte-order mark or the caller names another encoding."""
    marked = json.detect_encoding(data)
    encoding = marked if marked in ("utf-8-sig", "utf-16", "utf-32") else encoding or "utf-8"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding=encoding).read()
    except (UnicodeError, LookupError):
        raise InvalidInput(NOT_UNICODE) from None
    if "\0" in text:
        raise InvalidInput("it is binary, or UTF-16 text without a byte-order mark. Save the file as UTF-8.")
    return text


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
def in_zip(file: File, *, is_nested: bool) -> Iterator[list[File]]:
    """The members in name order. They are read in place, so their names never reach the disk."""
    with file.open() as stream, ExitStack() as stack:
        if is_nested:
            # Each step back in a packed stream would unpack it again from its start.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
        bundle = stack.enter_context(zipfile.ZipFile(copy if is_nested else stream))
        members = sorted((info for info in bundle.infolist() if not info.is_dir()), key=lambda info: info.filename)
        yield [
            File(
                PurePath(file.path, info.filename.replace("\\", "/").lstrip("/")),
                info.file_size,
                partial(_open_member, bundle, info),
            )
            for info in members
        ]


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
    on_error: Callable[[str, object], None],
    on_hidden: Callable[[Path], None] = lambda path: None,
    *,
    recursive: bool = True,
    allowed: Sequence[Path] | None = None,
) -> Iterator[Path]:
    """Files in name order, each once, without dot-prefixed names. Links are followed, but never in a circle."""
    seen = {folder}

    def is_new(path: Path) -> bool:
        if path.name.startswith("."):
            on_hidden(path)
            return False
        real = Path(os.path.realpath(path))
        if real in seen or not is_allowed(real, allowed):
            return False
        seen.add(real)
        return True

    def report(error: OSError) -> None:
        on_error(error.filename, error.strerror)

    for parent, folders, names in os.walk(folder, onerror=report, followlinks=True):
        folders[:] = [name for name in sorted(folders) if recursive and is_new(Path(parent, name))]
        yield from filter(is_new, (Path(parent, name) for name in sorted(names)))
