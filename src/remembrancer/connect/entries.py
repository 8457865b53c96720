"""What goes into a client's files and comes out again, as changes to their text."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from remembrancer.connect import jsonc, toml
from remembrancer.connect.catalogue import Client
from remembrancer.connect.files import SettingsFile
from remembrancer.connect.jsonc import Key
from remembrancer.connect.launch import Launch
from remembrancer.errors import InvalidInput

SERVER_NAME = "remembrancer"


@dataclass(frozen=True)
class FileChange:
    file: SettingsFile
    # None deletes the file.
    text: str | None

    def apply(self) -> None:
        try:
            self.file.replace(self.text)
        except OSError as error:
            raise InvalidInput(f"Cannot write {self.file.path}: {error.strerror}. It was left as it was.") from None


class ClientSetting(ABC):
    """Our part of one file. Text that cannot be understood raises `ValueError`."""

    def __init__(self, path: Path, launch: Launch) -> None:
        self.path = path
        self._launch = launch
        self._format = toml if path.suffix == ".toml" else jsonc

    @abstractmethod
    def added_to(self, text: str) -> str: ...

    @abstractmethod
    def removed_from(self, text: str) -> str: ...

    @property
    def snippet(self) -> str:
        return self.added_to("").strip()

    @property
    def is_present(self) -> bool:
        with suppress(OSError, ValueError):
            text = SettingsFile.read(self.path).text
            return self.removed_from(text) != text
        return False

    def change(self, *, remove: bool = False) -> FileChange | None:
        """None if the file is already as it should be."""
        try:
            file = SettingsFile.read(self.path)
            text = self._undone(file) if remove else self.added_to(file.text)
            if text == file.text:
                return None
            self._format.parse(text or "")
            if file.content is not None and not os.access(self.path, os.W_OK):
                raise ValueError("it is read-only")
        except (OSError, ValueError, RecursionError) as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
            advice = "take this out" if remove else "add this"
            raise InvalidInput(
                f"Cannot edit {self.path}: {cause}. Nothing was changed. "
                f"Mend the file and try again, or {advice} by hand:\n\n{self.snippet}"
            ) from None
        return FileChange(file, text)

    def _undone(self, file: SettingsFile) -> str | None:
        """If nothing else has changed since connecting, the file exactly as it was before, or no file."""
        text = self.removed_from(file.text)
        if text == file.text:
            return text
        with suppress(OSError, ValueError):
            earlier = SettingsFile.read(file.backup)
            was_clean = self.removed_from(earlier.text) == earlier.text
            if was_clean and self.removed_from(self.added_to(earlier.text)) == text:
                return None if earlier.content is None else earlier.text
        return text

    def _get(self, text: str, path: Sequence[Key]) -> Any:
        value = self._format.parse(text)
        for depth, key in enumerate(path):
            if isinstance(key, str) and not isinstance(value, dict):
                raise ValueError(f"{'.'.join(map(str, path[:depth])) or 'its top level'} has an unexpected form")
            try:
                value = getitem(value, key)
            except LookupError:
                return None
        return value

    def _put(self, text: str, path: Sequence[Key], value: Any) -> str:
        return text if self._get(text, path) == value else str(self._format.put(text, path, value))


class ServerEntry(ClientSetting):
    def __init__(self, client: Client, launch: Launch) -> None:
        super().__init__(client.file, launch)
        self._place = (client.servers_key, SERVER_NAME)
        self._type = {"type": "stdio"} if client.typed else {}

    def added_to(self, text: str) -> str:
        command, *arguments = self._launch.server
        fields = self._type | {"command": command, "args": arguments}
        present = self._get(text, self._place)
        if not isinstance(present, dict):
            return self._put(text, self._place, fields | {"env": self._launch.environment})
        if present.keys() & {"url", "httpUrl"}:
            raise ValueError(f"its server named {SERVER_NAME} is a remote one, which `--remove` would take out")
        # Whatever the person added to the entry stays.
        for name, value in fields.items():
            text = self._put(text, (*self._place, name), value)
        for name, value in self._launch.environment.items():
            text = self._put(text, (*self._place, "env", name), value)
        return text

    def removed_from(self, text: str) -> str:
        return text if self._get(text, self._place) is None else str(self._format.drop(text, self._place))


class Together(ClientSetting):
    """Several parts of one file, so that it is changed, backed up and restored once."""

    def __init__(self, *parts: ClientSetting) -> None:
        super().__init__(parts[0].path, parts[0]._launch)
        self._parts = parts

    def added_to(self, text: str) -> str:
        return reduce(lambda text, part: part.added_to(text), self._parts, text)

    def removed_from(self, text: str) -> str:
        return reduce(lambda text, part: part.removed_from(text), self._parts, text)
