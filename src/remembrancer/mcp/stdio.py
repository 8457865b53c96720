"""`remembrancer mcp`: one client, on standard input and output."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from remembrancer.background import Worker
from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.mcp.half_emoji import mended_stdin
from remembrancer.mcp.hanging_up import serve_until_answered
from remembrancer.mcp.server import build_server
from remembrancer.mcp.toolset import Call, Reply, Toolset
from remembrancer.memory import projects

# What else the process does for as long as its store is open.
Beside = Callable[[Context], AbstractContextManager[None]]

# Long enough for the handshake to finish first.
_WARM_UP_DELAY_SECONDS = 0.1


class _Session:
    """Opens the store on first need. If that fails, each call says why, and tries again."""

    def __init__(self, open_context: Callable[[], Context], beside: Beside) -> None:
        self._open_context = open_context
        self._beside = beside
        self._cleanup = ExitStack()
        self._lock = threading.Lock()
        self._opened: tuple[Context, Worker] | None = None

    def context(self) -> Context:
        with self._lock:
            if self._opened is None:
                ctx = self._open_context()
                self._opened = ctx, Worker(ctx)
                self._opened[1].start()
                self._cleanup.enter_context(self._beside(ctx))
            return self._opened[0]

    def warm_up(self) -> None:
        try:
            self.context()
        except RemembrancerError as error:
            print(error, file=sys.stderr)

    def close(self) -> None:
        self._cleanup.close()
        if self._opened:
            ctx, worker = self._opened
            worker.stop()
            ctx.store.close()


def serve_stdio(toolset: Toolset, open_context: Callable[[], Context], beside: Beside) -> NoReturn:
    session = _Session(open_context, beside)
    tools = {name: replace(tool, function=_knowing_projects(tool.function)) for name, tool in toolset.tools.items()}
    server = build_server(replace(toolset, tools=tools), lambda request: Call(session.context()))
    run(server, session.warm_up, session.close)


def _knowing_projects(function: Callable[..., Reply]) -> Callable[..., Reply]:
    """A coding client starts its server in the folder that it works in, which tells what its model means by "app"."""

    @wraps(function)
    def tool(call: Call, **arguments: Any) -> Reply:
        if arguments.get("project"):
            arguments["project"] = projects.named(call.ctx, arguments["project"], _working_folder())
        return function(call, **arguments)

    return tool


def _working_folder() -> Path | None:
    # A worktree may be removed while its session goes on.
    with suppress(OSError):
        return Path.cwd()
    return None


def run(server: Server[Any], start: Callable[[], object], close: Callable[[], object]) -> NoReturn:
    """Serve until the client hangs up. `start` runs in a thread, once the handshake has had its turn."""

    async def serve() -> None:
        async with stdio_server(mended_stdin()) as (reader, writer), reader, writer:
            warm_up = threading.Timer(_WARM_UP_DELAY_SECONDS, start)
            warm_up.daemon = True
            warm_up.start()
            await serve_until_answered(server, reader, writer.send)
            # From here on, stray output from the model's threads would reach the client again.
            close()

    with suppress(KeyboardInterrupt):
        anyio.run(serve)
    # Everything is committed, and a model that is stuck or mid-batch must not keep the process alive.
    os._exit(0)
