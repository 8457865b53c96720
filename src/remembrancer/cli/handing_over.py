"""Lets a running server carry out an everyday command, since it has the engine and the model loaded already."""

import os
import sys

from remembrancer.channel.asking import ask
from remembrancer.home import home_folder

# Each is safe to repeat, asks nothing, and reads no file that it is told of.
COMMANDS = ("remember", "recall", "list", "diary", "stats", "profile", "people")
_PATIENCE_SECONDS = 30
_USUAL_COLUMNS = 80


def hand_over(arguments: list[str]) -> None:
    """Exits if a server has carried the command out."""
    if not arguments or arguments[0] not in COMMANDS or "-" in arguments:
        return
    request = {
        "arguments": arguments,
        "environment": {name: os.environ[name] for name in os.environ if name == "TZ" or name[:3].upper() == "REM"},
        "columns": _columns(),
        # Windows' older console would show the codes.
        "is_styled": sys.stdout.isatty() and os.name != "nt" and os.environ.get("TERM") != "dumb",
    }
    if answer := ask(str(home_folder()), "command", request, _PATIENCE_SECONDS):
        printed, warned, status = answer
        try:
            print(printed, end="", flush=True)
        except BrokenPipeError:
            # As after `| head`. An orderly exit would try to flush again, and complain.
            os._exit(1)
        print(warned, end="", file=sys.stderr)
        sys.exit(status)


def _columns() -> int:
    if (stated := os.environ.get("COLUMNS", "")).isdecimal():
        return int(stated) or _USUAL_COLUMNS
    for descriptor in range(3):
        try:
            return os.get_terminal_size(descriptor).columns or _USUAL_COLUMNS
        except OSError:
            continue
    return _USUAL_COLUMNS
