"""Folders whose coding sessions are not logged.

The list is a file in the home and not part of the store, since it must hold before anything leaves this machine.
"""

import json
from pathlib import Path

from remembrancer.errors import SettingsError
from remembrancer.memory.repositories import place_of

_FILE = "capture-off.json"


def is_on(home: Path, folder: Path) -> bool:
    return not turned_off_by(home, folder)


def turned_off_by(home: Path, folder: Path) -> list[Path]:
    """The listed folders that hold this one, or that hold the same part of the clone that it is a worktree of."""
    if not (listed := folders_off(home)):
        return []
    paths = [folder.resolve()]
    if (place := place_of(folder)) and place.repository:
        inner = paths[0].relative_to(place.folder) if paths[0].is_relative_to(place.folder) else ""
        paths.append(Path(place.repository, inner))
    # A file system may ignore letter case, and logging too little is the smaller harm.
    folded = [Path(str(path).casefold()) for path in paths]
    return [off for off in listed if any(path.is_relative_to(str(off).casefold()) for path in folded)]


def folders_off(home: Path) -> list[Path]:
    try:
        listed = json.loads((home / _FILE).read_bytes())
        if not isinstance(listed, list):
            raise TypeError
        return [Path(each) for each in listed]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, TypeError):
        raise SettingsError(f"Cannot read {home / _FILE}, a list of folders in JSON. Mend it or delete it.") from None


def turn(home: Path, folder: Path, *, on: bool) -> None:
    others = [each for each in folders_off(home) if each != folder.resolve()]
    listed = others if on else [*others, folder.resolve()]
    draft = home / f"{_FILE}.tmp"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(sorted(map(str, listed)), indent=2), encoding="utf-8")
        draft.replace(home / _FILE)
    except OSError as error:
        raise SettingsError(f"Cannot write {home / _FILE}: {error.strerror}.") from None
