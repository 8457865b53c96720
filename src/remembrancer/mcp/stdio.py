"""`remembrancer mcp`: one client, on standard input and output."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server

from remembrancer.background import Worker
from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.mcp.server import build_server
from remembrancer.mcp.toolset import Call, Toolset

# Long enough for the handshake to finish first.
_WARM_UP_DELAY_SECONDS = 0.1


class _Session:
    """Opens the store on first need. If that fails, each call says why, and tries again."""

    def __init__(self, open_context: Callable[[], Context]) -> None:
        self._open_context = open_context
        self._lock = threading.Lock()
        self._opened: tuple[Context, Worker] | None = None

    def context(self) -> Context:
        with self._lock:
            if self._opened is None:
                ctx = self._open_context()
                self._opened = ctx, Worker(ctx)
                self._opened[1].start()
            return self._opened[0]

    def warm_up(self) -> None:
        try:
            self.context()
        except RemembrancerError as error:
            print(error, file=sys.stderr)

    def close(self) -> None:
        if self._opened:
            ctx, worker = self._opened
            worker.stop()
            ctx.store.close()


def serve_stdio(toolset: Toolset, open_context: Callable[[], Context]) -> NoReturn:
    session = _Session(open_context)
    server = build_server(toolset, lambda request: Call(session.context()))

    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            warm_up = threading.Timer(_WARM_UP_DELAY_SECONDS, session.warm_up)
            warm_up.daemon = True
            warm_up.start()
            await server.run(reader, writer, server.create_initialization_options())
            # From here on, stray output from the model's threads would reach the client again.
            session.close()

    with suppress(KeyboardInterrupt):
        anyio.run(serve)
    # Everything is committed, and a model that is stuck or mid-batch must not keep the process alive.
    os._exit(0)
