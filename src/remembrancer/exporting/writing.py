"""Writing an export so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from remembrancer.errors import InvalidInput


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """A place to write a file or folder, which takes the name `path` only once the block has succeeded."""
    try:
        with tempfile.TemporaryDirectory(prefix=".remembrancer-", dir=path.parent) as folder:
            draft = Path(folder, "draft")
            yield draft
            draft.chmod(0o700 if draft.is_dir() else 0o600)
            if draft.is_file():
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
            elif path.exists():
                path.rmdir()
            draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}. Nothing was exported.") from None
