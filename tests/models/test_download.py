import hashlib
import json
import os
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
from remembrancer.models.encoder.fetching import fetch
from tests.support.socks import socks_proxy

NAME = "someone/tiny"


def listed(path):
    """As the hub lists a large file and a small one."""
    content = path.read_bytes()
    oid = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    lfs = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    entry = {"type": "file", "path": path.name, "size": len(content), "oid": oid}
    return entry | {"lfs": lfs} if path.suffix == ".onnx" else entry


@pytest.fixture
def hub(serve, tiny_export, monkeypatch, tmp_path):
    """A local stand-in for the model hub. While `flowing` is clear, the second file stalls halfway."""
    state = SimpleNamespace(
        fetched=[],
        headers=[],
        tampered=False,
        breaks=0,
        obeys_range=True,
        stalled=threading.Event(),
        flowing=threading.Event(),
    )
    state.flowing.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * state.obeys_range
            if "/tree/" in self.path:
                listing = [listed(each) for each in tiny_export.iterdir()]
                body = json.dumps(listing).encode()
            elif "/resolve/" in self.path:
                body = (tiny_export / name).read_bytes()
                body = (body[::-1] if state.tampered else body)[start:]
                state.headers.append(self.headers)
            else:
                body = b"{}"
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            if start:
                self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{start + len(body)}")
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
            elif name == "model.onnx" and state.breaks:
                state.breaks -= 1
                self.wfile.write(body[:40])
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


def test_a_download_goes_on_from_where_it_stopped_and_mends_a_damaged_start(hub, settings, tiny_export):
    left = files.cached_folder(settings.cache, NAME).with_suffix(f".v{files.LAYOUT}.partial") / "hub"
    left.mkdir(parents=True)
    (left / "model.onnx").write_bytes((tiny_export / "model.onnx").read_bytes()[:40])
    (left / "tokenizer.json").write_bytes(b"damaged")
    assert load_embedder(settings).embed(["y"]).tolist() == [[0, 1, 0]]
    assert [each["Range"] for each in hub.headers] == ["bytes=40-", "bytes=7-", None]


@pytest.mark.parametrize("obeys_range", [True, False])
def test_a_broken_connection_is_taken_up_again(hub, settings, obeys_range):
    hub.breaks, hub.obeys_range = 1, obeys_range
    assert load_embedder(settings).embed(["y"]).tolist() == [[0, 1, 0]]
    assert [each["Range"] for each in hub.headers] == [None, "bytes=40-", None]


def test_offline_mode_keeps_the_default_model_from_being_fetched(hub, settings, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE is set"):
        fetch(settings.cache, files.DEFAULT_MODEL)
    assert hub.fetched == []


def test_another_model_names_the_extra_that_it_needs(hub, settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ModelError, match=r"\.\[other-models\]"):
        load_embedder(settings)
    assert hub.fetched == []


def test_a_changed_file_is_refused(hub, settings):
    hub.tampered = True
    with pytest.raises(ModelError, match=r"model.onnx arrived with the wrong digest.*HF_ENDPOINT.*offline"):
        load_embedder(settings)
    assert not is_downloaded(settings)


def test_a_mirror_gets_no_token_for_the_default_model_and_cannot_swap_it(hub, settings, tiny_export, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    (tiny_export / "config.json").write_text("{}")
    with pytest.raises(ModelError, match="wrong digest"):
        fetch(settings.cache, files.DEFAULT_MODEL)
    assert [each["Authorization"] for each in hub.headers] == [None]


def test_a_download_works_behind_a_socks_proxy(hub, settings, monkeypatch):
    with socks_proxy(os.environ["HF_ENDPOINT"]) as proxy:
        for name, value in proxy.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HF_ENDPOINT", "http://mirror.invalid")
        assert load_embedder(settings).embed(["y"]).tolist() == [[0, 1, 0]]
    assert set(proxy.asked_for) == {"mirror.invalid"}


def test_a_model_without_an_export_is_explained(hub, settings, tiny_export):
    (tiny_export / "model.onnx").unlink()
    with pytest.raises(ModelError, match=r"no ONNX export.*EMBEDDING_MODEL"):
        load_embedder(settings)
    assert not is_downloaded(settings)


def test_an_unusable_cache_is_explained(hub, settings):
    settings.cache.write_text("a file, not a folder")
    with pytest.raises(ModelError, match="Cannot download"):
        load_embedder(settings)
