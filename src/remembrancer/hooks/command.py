"""`remembrancer hook`: a coding client runs it at each start, prompt and reply, and the person waits for it.

So it imports almost nothing, and hands the event to a running server. Only without one does it load the engine itself.
It always exits with 0, since 2 would erase the prompt.
"""

from __future__ import annotations

import gc
import os
import sys
import time

from remembrancer.channel.asking import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

SUMMARY = "Add memories to a coding client's prompts and log the conversation. The client runs this itself."
DEADLINE_SECONDS = 15
_SERVER_SECONDS = 8


def run(arguments: list[str]) -> NoReturn:
    # The process is over before a collection could pay for itself.
    gc.disable()
    try:
        deadline = time.monotonic() + DEADLINE_SECONDS
        wants_help = "--help" in arguments or "-h" in arguments
        home = _home(arguments)
        home = home and os.path.abspath(os.path.expanduser(home))  # noqa: PTH100, PTH111 - pathlib loads slowly
        request = {
            "home": home,
            "arguments": arguments,
            "input": b"" if wants_help else sys.stdin.buffer.read(),
            "project_folder": os.environ.get("CLAUDE_PROJECT_DIR", ""),
            # Whoever gets the event a second time knows it by this.
            "id": os.urandom(16).hex(),
        }
        answer = None if wants_help or not home else ask(home, "hook", request, _SERVER_SECONDS)
        _leave(*answer or _answer_here(request, deadline - time.monotonic()))
    except BaseException as error:
        _leave("", f"Remembrancer's hook gave up: {type(error).__name__}\n")


def _home(arguments: list[str]) -> str:
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, value = argument.partition("=")
        if name == "--home":
            return value if equals else following
    if home := os.environ.get("REMEMBRANCER_HOME"):
        return home
    from remembrancer.coding.options import default_home

    return default_home()


def _answer_here(request: dict[str, Any], seconds: float) -> tuple[str, str]:
    from remembrancer.coding.answering import answer_alone

    return answer_alone(request, seconds)


def _leave(output: str, complaint: str) -> NoReturn:
    """At once: everything is committed, and neither a stuck model nor tidying up is worth the person's time."""
    try:
        for stream, text in ((sys.stdout, output), (sys.stderr, complaint)):
            stream.write(text)
            stream.flush()
    finally:
        os._exit(0)
