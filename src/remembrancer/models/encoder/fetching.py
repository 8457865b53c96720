"""Getting a model into the cache."""

import os
import subprocess
import sys
from pathlib import Path

from remembrancer.errors import ModelError
from remembrancer.models.encoder.files import cached_folder, is_cached
from remembrancer.text.secrets import mask_secrets


def fetch(cache: Path, name: str) -> None:
    """Download and prepare a model in a child process, which takes its memory and the hub client away with it."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "remembrancer.models.encoder.download",
        name,
        str(cached_folder(cache, name)),
    ]
    environment = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONIOENCODING": "utf-8"}
    try:
        # Our stdin and stdout may be carrying MCP, so the child gets only stderr, for its progress.
        child = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        cause = child.stdout.decode(errors="replace").strip() or f"it stopped with status {child.returncode}"
    except (OSError, ValueError) as error:
        cause = str(error)
    if not is_cached(cache, name):
        raise ModelError(
            f"Cannot download the embedding model {name}: {mask_secrets(cause).rstrip('.')}. "
            f"Check the connection, EMBEDDING_MODEL and the free space in {cache}, then run `remembrancer reindex`. "
            "Where huggingface.co cannot be reached, set HF_ENDPOINT to a mirror, or HTTPS_PROXY to a proxy. "
            f"To install offline, copy the folder {cached_folder(cache, name).name} from a machine that has it "
            f"into {cached_folder(cache, name).parent}."
        )
