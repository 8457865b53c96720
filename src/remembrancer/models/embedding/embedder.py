"""Choose and load the configured embedder. Heavy libraries are imported only by `load_embedder`."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from remembrancer.endpoints import Endpoint
from remembrancer.errors import ModelError
from remembrancer.models.encoder import fetching, files

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from remembrancer.settings import Settings


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit-length row per text, in input order. Thread-safe. Raises `ModelError`."""


def model_name(settings: Settings) -> str:
    """A stable identity for the configured model. Vectors are comparable only under the same name."""
    if settings.embedding_url:
        return f"{settings.embedding_model} at {_endpoint(settings).shown('/embeddings')}"
    if folder := _local_folder(settings):
        return f"{folder}@{_version(folder)}"
    return files.pinned(settings.embedding_model)


def is_downloaded(settings: Settings) -> bool:
    """Whether `load_embedder` needs no download."""
    if settings.embedding_url or _local_folder(settings):
        return True
    return files.is_cached(settings.cache, model_name(settings))


def load_embedder(settings: Settings, *, download: bool = True) -> Embedder:
    """Load the configured model, first fetching it if that is needed and allowed. Blocks until it is ready."""
    if settings.embedding_url:
        from remembrancer.models.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(_endpoint(settings), settings.embedding_model)

    if folder := _local_folder(settings):
        return _load_folder(folder, built=False, advice="Check EMBEDDING_MODEL.")

    name = model_name(settings)
    if not is_downloaded(settings):
        if not download:
            raise ModelError(f"The embedding model {name} is not downloaded yet. Run `remembrancer reindex`.")
        fetching.fetch(settings.cache, name)
    return _load_folder(
        files.cached_folder(settings.cache, name),
        built=name == files.DEFAULT_MODEL,
        advice="Delete that folder and run `remembrancer reindex` to fetch it again.",
    )


def _load_folder(folder: Path, *, built: bool, advice: str) -> Embedder:
    try:
        from remembrancer.models.embedding.local import BuiltModel, ExportedModel, LocalEmbedder

        return LocalEmbedder(BuiltModel(folder) if built else ExportedModel(folder))
    except ImportError as error:
        raise ModelError(f"Cannot run an embedding model: {error}. Reinstall, or set EMBEDDING_URL.") from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"Cannot load the embedding model in {folder}: {error}. {advice}") from error


def _local_folder(settings: Settings) -> Path | None:
    """The folder that the setting names, even a missing one, or None for a hub name."""
    value = settings.embedding_model
    path = Path.home() / value[2:] if value.startswith(("~/", "~\\")) else Path(value)
    try:
        return path.resolve() if path.is_absolute() or value.startswith(".") or path.is_dir() else None
    except (OSError, ValueError):
        return path


def _version(folder: Path) -> str:
    """Changes when the export does, without reading hundreds of megabytes at every start."""
    try:
        found = {name: (folder / name).stat() for name in files.EXPORT_FILES if (folder / name).is_file()}
    except OSError:
        found = {}  # Loading reports the cause.
    stamps = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in found.items()]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]


def _endpoint(settings: Settings) -> Endpoint:
    return Endpoint("EMBEDDING", settings.embedding_url, settings.embedding_key)
