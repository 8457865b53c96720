"""`remembrancer serve`: takes the port, loads the model, and answers until it is stopped."""

import errno
import gc
import logging
import os
import socket
import sys
from contextlib import suppress

import uvicorn

from remembrancer.access import sign_ins
from remembrancer.background import Worker
from remembrancer.context import Context
from remembrancer.errors import InvalidInput, ModelError
from remembrancer.web.addresses import Addresses
from remembrancer.web.app import create_app
from remembrancer.web.gate import SIGN_IN_PATH

_MODEL_PATIENCE_SECONDS = 60.0
_SHUTDOWN_SECONDS = 5


def serve(ctx: Context, host: str, port: int) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # The SDK's own warnings quote the messages that it rejects.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    with _bind(host, port) as listener:
        addresses = Addresses.of(ctx.settings, host, listener.getsockname()[1])
        worker = Worker(ctx)
        worker.start()
        app = create_app(ctx, addresses)
        _wait_for_cached_model(ctx)
        # What is loaded by now stays for good, so the collector need not walk it again under load.
        gc.freeze()
        link = sign_in_link(ctx, addresses)
        try:
            listener.listen()
        except OSError as error:
            raise _cannot_listen(host, port, error) from None
        print(
            f"Remembrancer is serving on {addresses.local}\n"
            f"  MCP         {addresses.public or addresses.local}/mcp\n"
            f"  Admin page  {link}\n"
            "The link signs in once, within an hour. `remembrancer keys link` makes another.",
            flush=True,
        )
        # No access log: a URL may hold a search or a sign-in code.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
        )
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            worker.stop()


def sign_in_link(ctx: Context, addresses: Addresses) -> str:
    return f"{addresses.public or addresses.local}{SIGN_IN_PATH}?code={sign_ins.new_link(ctx)}"


def _wait_for_cached_model(ctx: Context) -> None:
    if not ctx.embeddings.is_downloaded:
        print("The embedding model is not here yet. Until it is, recall uses keywords.", file=sys.stderr)
        return
    try:
        ctx.embeddings.model(_MODEL_PATIENCE_SECONDS)
    except ModelError as error:
        print(f"Recall uses keywords for now. {error}", file=sys.stderr)


def _bind(host: str, port: int) -> socket.socket:
    """Without listening yet, so that a port in use is reported before the model loads."""
    # asyncio turns off Nagle's delay only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise _cannot_listen(host, port, error) from None
    return listener


def _cannot_listen(host: str, port: int, error: OSError) -> InvalidInput:
    if error.errno == errno.EADDRINUSE:
        return InvalidInput(f"Port {port} is already in use. Stop what is using it, or choose another with --port.")
    return InvalidInput(f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port.")
