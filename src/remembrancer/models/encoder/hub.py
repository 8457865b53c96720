"""Fetching one file from the model hub, under the variables that the hub's own client obeys.

That client takes 25 MB to install. Its `hf_hub_download` also starts afresh in each process, and may leave
`HF_ENDPOINT` for other hosts.
"""

import os
import time
from pathlib import Path
from urllib.parse import quote

import httpx2
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

_PAUSES_SECONDS = (1, 4)
_TIMEOUT_SECONDS = 30


def url(repository: str, revision: str, file: str) -> str:
    endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    return f"{endpoint.rstrip('/')}/{repository}/resolve/{quote(revision, safe='')}/{quote(file)}"


def complete(path: Path, url: str, headers: dict[str, str], size: int) -> None:
    """Add what the file lacks. A broken connection is tried again for as long as each attempt gets further."""
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise ConnectionError("HF_HUB_OFFLINE is set")
    path.touch()
    pauses, furthest = list(_PAUSES_SECONDS), path.stat().st_size
    while True:
        try:
            return _go_on(path, url, headers, size)
        except httpx2.TransportError:
            if (held := path.stat().st_size) > furthest:
                pauses, furthest = list(_PAUSES_SECONDS), held
            if not pauses:
                raise
            time.sleep(pauses.pop(0))


def _go_on(path: Path, url: str, headers: dict[str, str], size: int) -> None:
    held = path.stat().st_size
    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = headers | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _TIMEOUT_SECONDS)
    with httpx2.stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
        if not response.is_success:
            # The library's own message would quote a signed address.
            raise ConnectionError(f"the hub answered {response.status_code} {response.reason_phrase} for {path.name}")
        # A mirror may ignore the range, and send it all.
        with path.open("ab" if response.status_code == httpx2.codes.PARTIAL_CONTENT else "wb") as file, _bar() as bar:
            task = bar.add_task(path.name, total=size, completed=file.tell())
            for chunk in response.iter_bytes():
                bar.advance(task, file.write(chunk))
                if file.tell() > size:
                    return


def _bar() -> Progress:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TimeRemainingColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
