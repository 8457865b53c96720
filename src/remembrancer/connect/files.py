"""Reading and replacing another program's settings file, with a backup."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_BOM = "\ufeff"


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    # As on disk. None if there is no such file.
    content: str | None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, path.read_bytes().decode("utf-8"))
        except FileNotFoundError:
            return cls(path, None)

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + ".remembrancer-backup")

    @property
    def text(self) -> str:
        """Without a byte order mark, and with plain line ends unless it mixes both kinds."""
        return (self.content or "").removeprefix(_BOM).replace(self._line_end, "\n")

    @property
    def _line_end(self) -> str:
        content = self.content or ""
        return "\r\n" if 0 < content.count("\r\n") == content.count("\n") else "\n"

    def replace(self, text: str | None) -> None:
        """Write the text in the file's own style, or delete the file for None."""
        # A link into someone's dotfiles stays a link.
        target = self.path.resolve()
        if self.content is not None:
            _write_whole(self.backup, self.content, like=target)
        if text is None:
            target.unlink()
            return
        mark = _BOM if (self.content or "").startswith(_BOM) else ""
        _write_whole(target, mark + text.replace("\n", self._line_end), like=target)


def _write_whole(path: Path, content: str, like: Path) -> None:
    """Readers see the old file or the new one. A new one is private, since such files come to hold keys."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=path.name, suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.encode())
            file.flush()
            os.fsync(handle)
        if like.exists():
            shutil.copymode(like, draft)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
