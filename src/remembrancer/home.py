"""Where the home folder is. A command asks this before it knows whether it needs the settings, which load slowly."""

import os
import sys
from pathlib import Path


def home_folder(named: str | Path | None = None) -> Path:
    """The one that is named, or else the environment's, or else the platform's."""
    folder = Path(named or os.environ.get("REMEMBRANCER_HOME") or _data_folder("remembrancer")).expanduser()
    if sys.platform == "win32":
        from remembrancer.windows_home import WindowsHome

        windows = WindowsHome(Path.home(), _data_folder())
        # Clients' entries spell the home out, so they must follow the store when it moves.
        if folder in (windows.former, windows.folder):
            return windows.settle()
    return folder


def _data_folder(name: str = "") -> Path:
    import platformdirs

    return platformdirs.user_data_path(name, appauthor=False)
