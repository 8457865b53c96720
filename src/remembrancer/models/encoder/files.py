"""Where a model's files are."""

import functools
import os
import zlib
from pathlib import Path
from urllib.parse import quote

from remembrancer.settings import DEFAULT_EMBEDDING_MODEL

DEFAULT_MODEL = f"{DEFAULT_EMBEDDING_MODEL}@d0638e6c9b1f30388df3fd3187951b547c422883"
# Our own training: a small update that is merged into the base model's weights, and the judges that read the result.
TRAINED = Path(__file__).parents[1] / "trained"
UPDATE = TRAINED / "update.safetensors"
# The names under which earlier releases' default models made vectors.
EARLIER_DEFAULTS = (DEFAULT_MODEL,)

# What the default model is built into. Raise the layout number whenever the contents change.
LAYOUT = 3
GRAPH = "graph.onnx"
WEIGHTS = "graph.weights"
TOKEN_TABLE = "token-table.f16"
VOCABULARY = "vocabulary.json"

# What is read from any other model's ONNX export.
EXPORT_GRAPHS = ("onnx/model.onnx", "model.onnx")
EXPORT_TOKENIZER = "tokenizer.json"
EXPORT_POOLING = "1_Pooling/config.json"
EXPORT_LIMITS = {"sentence_bert_config.json": "max_seq_length", "tokenizer_config.json": "model_max_length"}
EXPORT_FILES = (
    *(graph + weights for graph in EXPORT_GRAPHS for weights in ("", "_data", ".data")),
    EXPORT_TOKENIZER,
    EXPORT_POOLING,
    *EXPORT_LIMITS,
)


def pinned(name: str) -> str:
    """A hub name, as `owner/model` or `owner/model@revision`. The default always has its revision."""
    return DEFAULT_MODEL if name == DEFAULT_EMBEDDING_MODEL else name


@functools.cache
def update_version() -> str:
    """Changes with the update's weights, and so with every vector."""
    return f"{zlib.crc32(UPDATE.read_bytes()):08x}"


def cached_folder(cache: Path, name: str) -> Path:
    # A shortened revision keeps paths under Windows' length limit.
    short = f"{name[:-28]}-{update_version()}" if name == DEFAULT_MODEL else name
    return cache / "models" / f"{quote(short.replace('/', '--'), safe='@')}.v{LAYOUT}"


def is_cached(cache: Path, name: str) -> bool:
    """The folder appears in one rename, so it is complete if it is there."""
    return os.path.isdir(cached_folder(cache, name))  # noqa: PTH112  Path.is_dir raises on an unreadable cache.


def export_graph(folder: Path) -> Path:
    for name in EXPORT_GRAPHS:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"found no ONNX export ({' or '.join(EXPORT_GRAPHS)})")
