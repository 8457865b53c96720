"""Mend requests that hold half an emoji, as clients send when they cut a string between two UTF-16 units.

JSON allows the escape of a lone surrogate, but the SDK's parser refuses the whole request for it.
"""

import io
import os
import re
import sys

import anyio
from mcp.os.win32.utilities import rebind_std_handle_to_fd

# Escaped backslashes and whole pairs are matched only so that they are stepped over.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


def mended(json: bytes) -> bytes:
    """With U+FFFD for each lone surrogate. The length stays the same."""
    return _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], json)


class _MendedLines(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return mended(super().readline(size).encode()).decode()


def mended_stdin() -> anyio.AsyncFile[str]:
    """For `stdio_server`. Like its own reader, this takes the input away from libraries and child processes."""
    wire = os.fdopen(os.dup(0), "rb", closefd=False)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    if sys.platform == "win32":
        rebind_std_handle_to_fd(0)
    return anyio.wrap_file(_MendedLines(wire, encoding="utf-8", errors="replace"))
