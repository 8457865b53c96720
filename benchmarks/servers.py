"""Memory servers as real processes behind the official MCP client, over stdio."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import mcp
import psutil
from anyio.from_thread import start_blocking_portal
from mcp.client.stdio import stdio_client


class Reply(NamedTuple):
    text: str
    is_error: bool
    # How long the client waited for it.
    seconds: float


@dataclass(frozen=True)
class Server:
    call: Callable[[str, dict[str, Any]], Reply]
    handshake_seconds: float
    processes: list[psutil.Process]

    def json(self, tool: str, /, **arguments: Any) -> Any:
        reply = self.call(tool, arguments)
        if reply.is_error:
            raise RuntimeError(f"{tool} failed: {reply.text}")
        # A notice may follow the result, in a block of its own.
        return json.JSONDecoder().raw_decode(reply.text)[0]

    @property
    def resident_megabytes(self) -> float:
        family = {each for process in self.processes for each in (process, *process.children(recursive=True))}
        return sum(each.memory_info().rss for each in family) / 1e6


@contextmanager
def started(command: Sequence[str | Path], environment: Mapping[str, str], *, quiet: bool = False) -> Iterator[Server]:
    parameters = mcp.StdioServerParameters(
        command=str(command[0]), args=list(map(str, command[1:])), env={**os.environ, **environment}
    )
    others = set(psutil.Process().children())
    with Path(os.devnull).open("w") as nowhere, start_blocking_portal() as portal:
        began = time.perf_counter()
        # Not every peer speaks the newer protocol.
        connecting = mcp.Client(stdio_client(parameters, errlog=nowhere if quiet else sys.stderr), mode="legacy")
        with portal.wrap_async_context_manager(connecting) as client:
            handshake = time.perf_counter() - began

            async def call(tool: str, arguments: dict[str, Any]) -> Reply:
                began = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                seconds = time.perf_counter() - began
                return Reply("".join(block.text for block in result.content), result.is_error, seconds)

            ours = [each for each in psutil.Process().children() if each not in others]
            yield Server(lambda tool, arguments: portal.call(call, tool, arguments), handshake, ours)


@contextmanager
def remembrancer(toolset: str = "companion", home: Path | None = None) -> Iterator[Server]:
    """With default settings but for the REMEMBRANCER_ variables, and by default on a fresh store."""
    with tempfile.TemporaryDirectory() as fresh:
        environment = {"REMEMBRANCER_HOME": str(home or fresh), "REMEMBRANCER_TIMEZONE": "UTC"}
        with started([sys.executable, "-m", "remembrancer", "mcp", "--tools", toolset], environment) as server:
            yield server
