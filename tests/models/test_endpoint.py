import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from remembrancer.endpoints import Endpoint
from remembrancer.errors import ModelError
from remembrancer.models.embedding.embedder import is_downloaded, load_embedder, model_name
from remembrancer.models.embedding.endpoint import EndpointEmbedder

KEY = "not-a-real-key"


@pytest.fixture
def endpoint(serve):
    """Embeds a text as (its length, 1), listed backwards, unless a test sets another `body`."""
    state = SimpleNamespace(requests=[], status=200, body=None, pause=0, hang_up=False)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append({"path": self.path, "authorization": self.headers["Authorization"], **sent})
            if state.hang_up:
                return
            data = [{"index": index, "embedding": [len(text), 1]} for index, text in enumerate(sent["input"])]
            body = (state.body or json.dumps({"data": data[::-1]})).encode()
            self.send_response(state.status)
            self.end_headers()
            with suppress(ConnectionError):
                for piece in [bytes([byte]) for byte in body] if state.pause else [body]:
                    time.sleep(state.pause)
                    self.wfile.write(piece)

        def log_message(self, *_):
            pass

    state.url = serve(Handler)
    return state


@pytest.fixture
def embedder(configure, endpoint):
    return load_embedder(configure(embedding_url=f"{endpoint.url}/v1", embedding_model="small", embedding_key=KEY))


def reply(*vectors):
    return json.dumps({"data": [{"embedding": vector} for vector in vectors]})


def test_embeds_in_order_and_in_bounded_batches(embedder, endpoint):
    vectors = embedder.embed(["x" * length for length in range(1, 71)])
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors[:, 0] / vectors[:, 1], range(1, 71), rtol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert [len(each["input"]) for each in endpoint.requests] == [32, 32, 6]
    assert {(each["model"], each["authorization"]) for each in endpoint.requests} == {("small", f"Bearer {KEY}")}
    assert embedder.embed([]).shape == (0, 2)


def test_odd_texts_are_made_acceptable(embedder, endpoint):
    embedder.embed(["", "half \ud83d", "x" * 10_000])
    assert endpoint.requests[0]["input"] == [".", "half ?", "x" * 4000]


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/embeddings"])
def test_spellings_of_the_url_are_one_model(configure, endpoint, path):
    settings = configure(embedding_url=endpoint.url + path, embedding_model="small")
    assert is_downloaded(settings)
    assert model_name(settings) == f"small at {endpoint.url}/v1/embeddings"
    load_embedder(settings).embed(["a"])
    assert (endpoint.requests[0]["path"], endpoint.requests[0]["authorization"]) == ("/v1/embeddings", None)


def test_credentials_in_the_url_are_never_shown(configure, endpoint):
    settings = configure(embedding_url=endpoint.url.replace("//", f"//me:{KEY}@") + f"/v1?key={KEY}")
    assert model_name(settings) == model_name(configure(embedding_url=endpoint.url))
    endpoint.status = 500
    with pytest.raises(ModelError) as caught:
        load_embedder(settings).embed(["a"])
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, f"Wrong key {KEY}", "401.*EMBEDDING_KEY"),
        (404, "No such model", "404.*EMBEDDING_MODEL"),
        (429, "Slow down", "429.*try again"),
        (200, f"<html>{KEY}", "did not reply with embeddings"),
        (200, reply(["a"], ["b"]), "did not reply with embeddings"),
        (200, reply([1]), "one vector for each"),
        (200, json.dumps({"data": [{"index": 0, "embedding": [1]}] * 2}), "one vector for each"),
        (200, reply([1], [1, 2]), "differ in length"),
        (200, reply([], []), "zero or not finite"),
        (200, reply([1], [0]), "zero or not finite"),
        (200, reply([1], [float("nan")]), "zero or not finite"),
    ],
)
def test_a_bad_reply_is_explained_without_the_key(embedder, endpoint, status, body, message):
    endpoint.status, endpoint.body = status, body
    with pytest.raises(ModelError, match=message) as caught:
        embedder.embed(["a", "b"])
    assert KEY not in str(caught.value)


def test_a_change_of_dimensions_is_refused(embedder, endpoint):
    embedder.embed(["a"])
    endpoint.body = reply([1, 2, 3])
    with pytest.raises(ModelError, match="from 2 to 3 dimensions"):
        embedder.embed(["a"])


def test_recovers_after_a_broken_connection(embedder, endpoint):
    endpoint.hang_up = True
    with pytest.raises(ModelError, match="could not be reached"):
        embedder.embed(["a"])
    endpoint.hang_up = False
    assert embedder.embed(["a"]).shape == (1, 2)


@pytest.mark.parametrize("pause", [0.05, 2], ids=["dripping", "silent"])
def test_a_slow_endpoint_times_out(endpoint, pause):
    endpoint.pause = pause
    with pytest.raises(ModelError, match="timed out"):
        EndpointEmbedder(Endpoint("EMBEDDING", endpoint.url, None), "small", timeout=0.2).embed(["a"])


def test_a_local_endpoint_is_not_called_through_a_proxy(configure, endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", endpoint.url)
    monkeypatch.setenv("no_proxy", "")
    load_embedder(configure(embedding_url=endpoint.url)).embed(["a"])
    assert endpoint.requests[0]["path"] == "/v1/embeddings"  # A proxy is sent the whole URL.


@pytest.mark.parametrize("url", ["localhost:11434", "http://", "http://[broken", "http://localhost:port"])
def test_a_malformed_url_has_a_name_but_does_not_load(configure, url):
    settings = configure(embedding_url=url, embedding_model="small")
    assert model_name(settings).startswith("small at ")
    with pytest.raises(ModelError, match="EMBEDDING_URL"):
        load_embedder(settings)
