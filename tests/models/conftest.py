import json
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import platformdirs
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from remembrancer.settings import DEFAULT_EMBEDDING_MODEL, Settings

# Real models are kept between runs.
SHARED_CACHE = platformdirs.user_cache_path("remembrancer", appauthor=False)


@pytest.fixture(scope="session")
def configure(tmp_path_factory):
    """Make settings that the environment cannot point at another model."""
    defaults = {
        "home": tmp_path_factory.mktemp("home"),
        "cache": SHARED_CACHE,
        "embedding_model": DEFAULT_EMBEDDING_MODEL,
        "embedding_url": None,
        "embedding_key": None,
    }
    return lambda **values: Settings(**{**defaults, **values})


@pytest.fixture(scope="session")
def reference():
    return json.loads(Path(__file__).with_name("reference-embeddings.json").read_bytes())


@pytest.fixture
def serve():
    """Start a request handler on a free local port, and give its URL."""
    servers = []

    def start(handler):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def tiny_export(tmp_path):
    """An ONNX export in which the words x, y and z are the three axes, and padding points elsewhere."""
    folder = tmp_path / "export"
    folder.mkdir()
    table = numpy_helper.from_array(np.array([[9, 9, 9], *np.eye(3)], np.float32), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["batch", "length", 3])],
        [table],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), folder / "model.onnx"
    )
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "x": 1, "y": 2, "z": 3}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(folder / "tokenizer.json")
    return folder
