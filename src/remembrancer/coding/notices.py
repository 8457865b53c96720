"""Telling the person, once in a session, that the hook cannot work."""

from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

from remembrancer.records.base import digest


def is_first_time(home: str, session: object, problem: str) -> bool:
    """An empty file in the system's temporary folder remembers it, since the home may be what is broken."""
    # Someone who has tried to mend the settings should hear that it did not help.
    edited_at = None
    with suppress(OSError):
        edited_at = Path(home, "config.toml").stat().st_mtime_ns
    try:
        name = f"remembrancer-told-{digest(home, edited_at, session, problem)}"
        Path(gettempdir(), name).touch(mode=0o600, exist_ok=False)
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True
