"""What both ends of the channel agree on. A command imports this on every run, so it uses only built-in modules."""

from __future__ import annotations

import _socket
import marshal
import os

from remembrancer.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = "run"
NOTE_SUFFIX = f"-{__version__}.note"
PASSWORD_BYTES = 32
_LENGTH_BYTES = 4


def variables() -> dict[str, str]:
    """The environment's settings, but for those that make no difference to an answer."""
    prefix, others = "REMEMBRANCER_", ("REMEMBRANCER_HOME", "REMEMBRANCER_CACHE", "REMEMBRANCER_KEY")
    return {name: os.environ[name] for name in os.environ if name.startswith(prefix) and name not in others}


def send(connection: _socket.socket, message: Any) -> None:
    # Unlike json, marshal takes no time to import. Only a side that has proved itself is ever read with it.
    body = marshal.dumps(message, 4)
    connection.sendall(len(body).to_bytes(_LENGTH_BYTES) + body)


def receive(connection: _socket.socket) -> Any:
    return marshal.loads(read(connection, int.from_bytes(read(connection, _LENGTH_BYTES))))


def read(connection: _socket.socket, size: int) -> bytes:
    received = bytearray()
    while len(received) < size:
        if not (part := connection.recv(min(size - len(received), 1 << 20))):
            raise ConnectionResetError
        received += part
    return bytes(received)
