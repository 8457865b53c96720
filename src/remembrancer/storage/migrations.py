"""The schema, as SQL files. `schema/NNN/` takes a store from format NNN - 1 to NNN, and never changes once released.

`name.sql` runs on both engines, and `name.sqlite.sql` or `name.postgres.sql` on one. Files run in name order.
"""

from pathlib import Path

from remembrancer.errors import StorageError

FORMAT_VERSION = 2

_SCHEMA = Path(__file__).with_name("schema")


def upgrade_script(engine: str, found: int, location: str) -> str:
    """The SQL that brings format `found` up to date. The engine runs it, and records the version, atomically."""
    refuse_newer(found, location)
    steps = [_script(engine, f"{version:03}") for version in range(found + 1, FORMAT_VERSION + 1)]
    return "\n".join([*steps, index_script(engine)] if found == 0 else steps)


def index_script(engine: str) -> str:
    return _script(engine, "index")


def refuse_newer(found: int, location: str) -> None:
    if found > FORMAT_VERSION:
        raise StorageError(
            f"The store at {location} has format {found}, from a newer Remembrancer; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade Remembrancer. The store was not changed."
        )


def _script(engine: str, folder: str) -> str:
    files = sorted((_SCHEMA / folder).glob("*.sql"))
    return "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffixes[0] in (".sql", f".{engine}"))
