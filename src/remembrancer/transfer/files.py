"""Which files a path stands for."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from remembrancer.errors import Forbidden, InvalidInput, NotFound


def resolve(path: str | Path, allowed: Sequence[Path] | None = None) -> Path:
    """The real path. With `allowed`, only one inside those folders."""
    try:
        real = Path(path).expanduser().resolve()
        if not is_allowed(real, allowed):
            raise Forbidden("The server's owner has not allowed you to read that folder. Send the text instead.")
        if not real.exists():
            raise NotFound(f"{real} does not exist. Give the absolute path of a file or folder.")
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"{str(path)[:200]!r} is not a usable path: {error}.") from None
    return real


def is_allowed(real: Path, allowed: Sequence[Path] | None) -> bool:
    return allowed is None or any(real.is_relative_to(folder.expanduser().resolve()) for folder in allowed)


def walk(
    folder: Path,
    suffixes: Collection[str],
    on_error: Callable[[OSError], None],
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

    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        folders[:] = [name for name in sorted(folders) if recursive and is_new(Path(parent, name))]
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.suffix.lower() in suffixes and is_new(path))
