import hashlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from remembrancer.errors import ModelError
from remembrancer.models.embedding.embedder import is_downloaded, load_embedder
from remembrancer.models.encoder import files

NAME = "someone/tiny"


@pytest.fixture
def hub(serve, tiny_export, monkeypatch, tmp_path):
    """A local stand-in for the model hub. While `flowing` is clear, the second file stalls halfway."""
    state = SimpleNamespace(fetched=[], stalled=threading.Event(), flowing=threading.Event())
    state.flowing.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            if "/tree/" in self.path:
                listing = [{"type": "file", "path": each.name, "size": 1, "oid": "0"} for each in tiny_export.iterdir()]
                body = json.dumps(listing).encode()
            elif "/resolve/" in self.path:
                body = (tiny_export / name).read_bytes()
            else:
                body = b"{}"
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", "1" * 40)
            self.end_headers()
            return name, body

        def do_GET(self):
            name, body = self.do_HEAD()
            state.fetched.append(name)
            if name == "tokenizer.json" and not state.flowing.is_set():
                self.wfile.write(body[:10])
                state.stalled.set()
                state.flowing.wait(60)
            else:
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("HF_ENDPOINT", serve(Handler))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for variable in ("HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    yield state
    state.flowing.set()


@pytest.fixture
def settings(configure, tmp_path):
    return configure(embedding_model=NAME, cache=tmp_path / "cache")


def test_starting_together_downloads_once_and_keeps_stdout_clean(hub, settings, capfd):
    with ThreadPoolExecutor(2) as pool:
        embedders = list(pool.map(load_embedder, [settings, settings]))
    assert [each.embed(["y"]).tolist() for each in embedders] == [[[0, 1, 0]]] * 2
    assert hub.fetched.count("model.onnx") == 1
    printed = capfd.readouterr()
    assert printed.out == ""
    assert f"Downloading the embedding model {NAME}" in printed.err


def test_a_killed_download_leaves_nothing_broken(hub, settings):
    hub.flowing.clear()
    folder = files.cached_folder(settings.cache, NAME)
    with subprocess.Popen([sys.executable, "-m", "remembrancer.models.encoder.download", NAME, folder]) as child:
        stalled = hub.stalled.wait(60)
        child.kill()
    assert stalled
    assert not is_downloaded(settings)

    hub.flowing.set()
    assert load_embedder(settings).embed(["y"]).tolist() == [[0, 1, 0]]
    assert [each for each in folder.parent.iterdir() if each.is_dir()] == [folder]


def test_a_model_without_an_export_is_explained(hub, settings, tiny_export):
    (tiny_export / "model.onnx").unlink()
    with pytest.raises(ModelError, match=r"no ONNX export.*EMBEDDING_MODEL"):
        load_embedder(settings)
    assert not is_downloaded(settings)


def test_an_unusable_cache_is_explained(hub, settings):
    settings.cache.write_text("a file, not a folder")
    with pytest.raises(ModelError, match="Cannot download"):
        load_embedder(settings)
