"""The server's end of the channel."""

import hmac
import logging
import marshal
import os
import secrets
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from remembrancer.channel import asking, wire

# Takes a request and gives the answer, or None to leave the work to the caller.
Service = Callable[[dict[str, Any]], Any]

_HAS_SOCKET_FILES = sys.platform != "win32"
# macOS allows the fewest.
_SOCKET_PATH_BYTES = 103
_SOCKET_FOLDER_PREFIX = "remembrancer-"
_PATIENCE_SECONDS = 10
_log = logging.getLogger(__name__)


@contextmanager
def listening(home: Path, services: Mapping[str, Service]) -> Iterator[None]:
    """Answer commands while the block runs. If the channel cannot be opened, they just do their own work."""
    with ExitStack() as cleanup:
        try:
            _Listener(home, services).open(cleanup)
        except OSError as error:
            _log.warning("Hooks will be slower, since no channel for them could be opened: %s", error)
        yield


class _Listener:
    def __init__(self, home: Path, services: Mapping[str, Service]) -> None:
        self._home = home
        self._services = services
        self._config = self._read_config()
        self._variables = wire.variables()
        self._theirs, self._ours = (secrets.token_bytes(wire.PASSWORD_BYTES) for _ in range(2))

    def open(self, cleanup: ExitStack) -> None:
        folder = self._home / wire.FOLDER
        # On PostgreSQL, nothing else needs the home folder.
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        _sweep(self._home)
        note = folder / f"{secrets.token_hex(4)}{wire.NOTE_SUFFIX}"
        cleanup.callback(_remove_files, note)
        cleanup.enter_context(_life_sign(note))
        listener = _bound(folder / f"{note.name[:8]}.sock")
        cleanup.callback(_close, listener)
        with open(note, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(marshal.dumps((listener.getsockname(), self._theirs, self._ours), 4))
        threading.Thread(target=self._accept, args=[listener], daemon=True, name="remembrancer-channel").start()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                with suppress(ConnectionError):
                    threading.Thread(target=self._answer, args=[listener.accept()[0]], daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.settimeout(_PATIENCE_SECONDS)
            if not hmac.compare_digest(wire.read(connection, wire.PASSWORD_BYTES), self._theirs):
                return
            connection.sendall(self._ours)
            name, variables, request = wire.receive(connection)
            is_ours = name in self._services and self._has_same_settings(variables)
            wire.send(connection, self._services[name](request) if is_ours else None)

    def _has_same_settings(self, variables: dict[str, str]) -> bool:
        """A server may have settings of its own, such as its public address, but not a store of its own."""
        names = {*variables, "REMEMBRANCER_DATABASE_URL"}
        agrees = all(variables.get(name, "") == self._variables.get(name, "") for name in names)
        return agrees and self._read_config() == self._config

    def _read_config(self) -> bytes | None:
        with suppress(OSError):
            return (self._home / "config.toml").read_bytes()
        return None


def _bound(path: Path) -> socket.socket:
    if not _HAS_SOCKET_FILES:
        return socket.create_server(("127.0.0.1", 0))
    if len(os.fsencode(path)) > _SOCKET_PATH_BYTES:
        path = Path(tempfile.mkdtemp(prefix=_SOCKET_FOLDER_PREFIX), path.name)
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    path.chmod(0o600)
    return listener


def _close(listener: socket.socket) -> None:
    # Closing alone would not wake the thread that is accepting.
    with listener, suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)


def _life_sign(note: Path) -> FileLock:
    """A lock that the system lets go of however the server ends."""
    return FileLock(note.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


def _sweep(home: Path) -> None:
    """Clear up after servers that were killed."""
    for note in map(Path, asking.notes(str(home), ".note")):
        with suppress(OSError):
            with _life_sign(note):
                pass
            _remove_files(note)


def _remove_files(note: Path) -> None:
    with suppress(OSError, ValueError, EOFError):
        if isinstance(address := marshal.loads(note.read_bytes())[0], str):
            # A copy of a home holds copies of its notes, and those name the original's sockets.
            path = Path(address)
            if path.parent == note.parent or path.parent.name.startswith(_SOCKET_FOLDER_PREFIX):
                path.unlink()
            if path.parent.name.startswith(_SOCKET_FOLDER_PREFIX):
                path.parent.rmdir()
    for file in (note, note.with_suffix(".lock")):
        with suppress(OSError):
            file.unlink()
