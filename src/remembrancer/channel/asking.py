"""The command's end of the channel. Importing `pathlib`, `socket` or `typing` would cost more than the whole call."""

# ruff: noqa: PTH118, PTH123, SIM105

from __future__ import annotations

import _socket
import marshal
import os

from remembrancer.channel import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GREETING_SECONDS = 0.5


def ask(home: str, service: str, request: dict[str, Any], patience: float) -> Any:
    """The first answer that a server gives, or None if there is none, and the caller must do the work itself.

    Requests and answers are plain values. A server can die after doing the work and before answering, so a request
    that changes anything must be safe to repeat.
    """
    for note in notes(home):
        try:
            connection = greeted(note)
        except TimeoutError:
            _try_last(note)
            continue
        except (OSError, ValueError, EOFError):
            continue
        try:
            connection.settimeout(patience)
            wire.send(connection, (service, wire.variables(), request))
            if (answer := wire.receive(connection)) is not None:
                return answer
        except TimeoutError:
            return None
        except OSError:
            continue
        finally:
            connection.close()
    return None


def notes(home: str, suffix: str = wire.NOTE_SUFFIX) -> list[str]:
    """Those of the servers of this version, newest first."""
    try:
        with os.scandir(os.path.join(home, wire.FOLDER)) as files:
            found = [(_written_at(file), file.path) for file in files if file.name.endswith(suffix)]
    except OSError:
        return []
    return [path for _, path in sorted(found, reverse=True)]


def greeted(note: str) -> _socket.socket:
    """A connection to the server that wrote the note, and not to whatever has taken its address since."""
    with open(note, "rb") as file:
        address, ours, theirs = marshal.load(file)[:3]
    connection = _socket.socket(_socket.AF_UNIX if isinstance(address, str) else _socket.AF_INET)
    try:
        connection.settimeout(_GREETING_SECONDS)
        connection.connect(address)
        connection.sendall(ours)
        if wire.read(connection, wire.PASSWORD_BYTES) != theirs:
            raise ConnectionRefusedError
    except OSError:
        connection.close()
        raise
    return connection


def _written_at(file: os.DirEntry[str]) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _try_last(note: str) -> None:
    """A server stops with its client, as after Ctrl+Z, and should not hold up every other client's prompts."""
    try:
        os.utime(note, (0, 0))
    except OSError:
        pass
