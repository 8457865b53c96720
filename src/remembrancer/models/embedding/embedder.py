"""Choose and load the configured embedder. Heavy libraries are imported only when one is loaded."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from remembrancer.endpoints import Endpoint
from remembrancer.errors import ModelError
from remembrancer.models.encoder import fetching, files

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from remembrancer.models.encoder.encoder import Encoder
    from remembrancer.settings import Settings

_FETCH_AGAIN = "Delete that folder and run `remembrancer reindex` to fetch it again."
_OTHER_MODELS_NEED = ("huggingface_hub", "tokenizers")


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit-length row per text, in input order. Thread-safe. Raises `ModelError`."""


def model_name(settings: Settings) -> str:
    """A stable identity for the configured model. Vectors are comparable only under the same name."""
    if settings.embedding_url:
        return f"{settings.embedding_model} at {_endpoint(settings).shown('/embeddings')}"
    if folder := _local_folder(settings):
        return f"{folder}@{_version(folder)}"
    return f"{files.DEFAULT_MODEL}+{files.update_version()}" if is_default(settings) else settings.embedding_model


def is_default(settings: Settings) -> bool:
    return not settings.embedding_url and files.pinned(settings.embedding_model) == files.DEFAULT_MODEL


def is_downloaded(settings: Settings) -> bool:
    """Whether `load_embedder` needs no download."""
    if settings.embedding_url or _local_folder(settings):
        return True
    return files.is_cached(settings.cache, files.pinned(settings.embedding_model))


def load_embedder(settings: Settings, *, download: bool = True) -> Embedder:
    """Load the configured model, first fetching it if that is needed and allowed. Blocks until it is ready."""
    if is_default(settings):
        return load_encoder(settings, download=download)
    if settings.embedding_url:
        from remembrancer.models.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(_endpoint(settings), settings.embedding_model)

    local = _local_folder(settings)
    # A folder that is missing is a fault of the setting, and is reported as one.
    if (local is None or local.is_dir()) and not all(map(find_spec, _OTHER_MODELS_NEED)):
        raise ModelError(
            "EMBEDDING_MODEL is not the default, so it needs Remembrancer installed with its `other-models` extra. "
            'From a clone: uv tool install ".[other-models]"'
        )
    folder = local or _fetched(settings.cache, settings.embedding_model, download)
    with _loading(folder, "Check EMBEDDING_MODEL." if local else _FETCH_AGAIN):
        from remembrancer.models.embedding.exported import ExportedModel

        return ExportedModel(folder)


def load_encoder(settings: Settings, *, download: bool = True) -> Encoder:
    """The default model, which the judges need whichever embedder is configured."""
    folder = _fetched(settings.cache, files.DEFAULT_MODEL, download)
    with _loading(folder, _FETCH_AGAIN):
        from remembrancer.models.encoder.encoder import Encoder

        return Encoder(folder)


def _fetched(cache: Path, name: str, download: bool) -> Path:
    if not files.is_cached(cache, name):
        if not download:
            raise ModelError(f"The embedding model {name} is not downloaded yet. Run `remembrancer reindex`.")
        fetching.fetch(cache, name)
    return files.cached_folder(cache, name)


@contextmanager
def _loading(folder: Path, advice: str) -> Iterator[None]:
    try:
        yield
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
