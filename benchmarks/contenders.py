"""Remembrancer and three peers behind one interface, each with its default settings."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from benchmarks import servers
from benchmarks.tasks import Entry

US = "Remembrancer"
LIMIT = 5
_QUIET = {"ANONYMIZED_TELEMETRY": "False", "PYTHONDONTWRITEBYTECODE": ""}
_MINILM_FILES = ("onnx/model.onnx", "config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")

ToolCall = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Contender:
    # Takes the folder of the peers' environments, and a folder for the store.
    start: Callable[[Path, Path], AbstractContextManager[servers.Server]]
    save: Callable[[Entry], ToolCall]
    # Takes the query and the day on which it is asked.
    search: Callable[[str, datetime], ToolCall]
    # The texts in a search's reply, best first.
    read: Callable[[str], list[str]]


def _home_with_model(peers: Path) -> Path:
    """Two peers look for their model under HOME, and would fetch it from places of their own."""
    home = peers / "home"
    for product in ("chroma", "mcp_memory"):
        folder = home / ".cache" / product / "onnx_models/all-MiniLM-L6-v2/onnx"
        folder.mkdir(parents=True, exist_ok=True)
        for name in (*_MINILM_FILES, "vocab.txt"):
            if not (folder / Path(name).name).exists():
                shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), folder)
    return home


@contextmanager
def _myelin(peers: Path, store: Path) -> Iterator[servers.Server]:
    settings = {"MYELIN_DATA_DIR": str(store), "MYELIN_CROSS_ENCODER_MODEL": "cross-encoder/ms-marco-MiniLM-L6-v2"}
    with servers.started([peers / "myelin/bin/myelin", "serve"], settings | _QUIET, quiet=True) as server:
        yield server


@contextmanager
def _mempalace(peers: Path, store: Path) -> Iterator[servers.Server]:
    settings = {"MEMPALACE_PALACE_PATH": str(store), "HOME": str(_home_with_model(peers))}
    with servers.started([peers / "mempalace/bin/mempalace-mcp"], settings | _QUIET, quiet=True) as server:
        yield server


@contextmanager
def _memory_service(peers: Path, store: Path) -> Iterator[servers.Server]:
    settings = {
        "MCP_MEMORY_BASE_DIR": str(store),
        "MCP_MDNS_ENABLED": "false",
        "MCP_HTTP_ENABLED": "false",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "HOME": str(_home_with_model(peers)),
    }
    with servers.started([peers / "mcp-memory-service/bin/memory", "server"], settings | _QUIET, quiet=True) as server:
        yield server


def _dated(name: str, entry: Entry, layout: str) -> dict[str, str]:
    return {name: entry.date.strftime(layout)} if entry.date else {}


CONTENDERS = {
    US: Contender(
        lambda peers, store: servers.remembrancer(home=store),
        lambda entry: ("remember", {"content": entry.text, **_dated("valid_as_of", entry, "%Y-%m-%d")}),
        lambda query, day: ("recall", {"query": query, "k": LIMIT}),
        lambda reply: [hit["content"] for hit in json.loads(reply)["data"]["hits"]],
    ),
    "mcp-memory-service": Contender(
        _memory_service,
        lambda entry: ("memory_store", {"content": entry.text}),
        lambda query, day: ("memory_search", {"query": query, "limit": LIMIT}),
        lambda reply: re.findall(r"^\d+\. (.*)$", reply, re.MULTILINE),
    ),
    "MemPalace": Contender(
        _mempalace,
        lambda entry: ("mempalace_add_drawer", {"wing": "user", "room": "general", "content": entry.text}),
        lambda query, day: ("mempalace_search", {"query": query, "limit": LIMIT}),
        lambda reply: [hit["text"] for hit in json.loads(reply)["results"]],
    ),
    "Myelin": Contender(
        _myelin,
        lambda entry: ("store", {"content": entry.text, **_dated("tags", entry, "%Y/%m/%d")}),
        lambda query, day: ("recall", {"query": query, "n_results": LIMIT, "reference_date": f"{day:%Y-%m-%d}"}),
        lambda reply: [hit["content"] for hit in json.loads(reply)],
    ),
}
