import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from remembrancer.errors import ModelError
from remembrancer.models.embedding.embedder import is_downloaded, load_embedder, model_name
from remembrancer.models.encoder import bpe, files


@pytest.fixture(scope="module")
def embedder(configure):
    return load_embedder(configure())


@pytest.fixture(scope="module")
def folder(configure, embedder):
    return files.cached_folder(configure().cache, files.DEFAULT_MODEL)


def cosines(found, items):
    expected = np.array([item["vector"] for item in items])
    return (found * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)


def test_the_revision_is_pinned(configure, reference):
    assert model_name(configure()) == f"{reference['model']}@{reference['revision']}+{files.update_version()}"


def test_matches_the_reference_alone(embedder, reference):
    found = np.concatenate([embedder.embed([item["text"]]) for item in reference["items"]])
    assert cosines(found, reference["items"]).min() >= 0.995


def test_matches_the_reference_padded_to_the_longest(embedder, reference, monkeypatch):
    monkeypatch.setattr("remembrancer.models.encoder.batching._BATCH_TOKENS", 10_000)
    found = embedder.embed([item["text"] for item in reference["items"]])
    assert cosines(found, reference["items"]).min() >= 0.995


def test_keeps_the_order_across_batches_and_threads(embedder, reference, monkeypatch):
    monkeypatch.setattr("remembrancer.models.encoder.encoder.TEXTS_AT_ONCE", 7)

    def worst(seed):
        items = random.Random(seed).choices(reference["items"], k=16)
        return cosines(embedder.embed([item["text"] for item in items]), items).min()

    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(worst, range(4))) >= 0.995


def test_odd_texts_get_unit_vectors(embedder):
    texts = ["", " \n", "\0", "half \ud83d", "👩‍👩‍👧", "<|return|>", "a" * 500_000, "猫" * 10_000]
    vectors = embedder.embed(texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), 384), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert embedder.embed([]).shape == (0, 384)


def test_tokens_are_those_of_the_published_tokenizer(folder, reference):
    published = Tokenizer.from_file(
        hf_hub_download(reference["model"], "tokenizer.json", revision=reference["revision"])
    ).compile()
    ours = bpe.Tokenizer(folder / files.VOCABULARY)
    samples = [
        *(item["text"] for item in reference["items"]),
        "I'LL say they're McDonald's 1234567.89 <|return|>\r\n\r\n\tdef f(x):  return x**2  // ok\n",
        "Größenwahn déjà vu İstanbul Привет, мир! Ελλάδα שלום مرحبا بالعالم नमस्ते दुनिया สวัสดีครับ",
        "東京でラーメンを食べた。안녕하세요 👩‍👩‍👧🎉 ｆｕｌｌ\u3000\u00a0e\u0301 \0\x1c\x7f\x85\xad",
        "====----....aaaaaaa" + "".join(map(chr, range(256))),
    ]
    chance = random.Random(0)
    scrambled = ["".join(chance.choices(sample, k=60)) for sample in samples for _ in range(100)]
    for text in ["", *samples, *scrambled]:
        assert ours.encode(text, 10_000) == published.encode(text, encode_special_tokens=True).ids, text

    whole = ours.encode(samples[0], 10_000)
    assert ours.encode(samples[0], 5) == [*whole[:4], whole[-1]]


def test_once_cached_it_stays_offline_quiet_and_small(configure, folder, tmp_path):
    script = """
import json, os, sys, psutil
calls = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "subprocess.Popen")
sys.addaudithook(lambda event, _: event in watched and calls.append(event))
from remembrancer.models.embedding.embedder import is_downloaded, load_embedder, model_name
from remembrancer.settings import load_settings
settings = load_settings(sys.argv[1], cache=sys.argv[2])
assert model_name(settings) and is_downloaded(settings)
heavy = {"numpy", "onnxruntime", "onnx", "tokenizers", "huggingface_hub", "httpx2"}
early = sorted(heavy & set(sys.modules))
load_embedder(settings).embed([f"{chr(0x4E00 + 97 * n)} word{n} " * 8 for n in range(40)] + ["猫狗 " * 3000])
late = sorted(heavy & set(sys.modules))
print(json.dumps([calls, early, late, os.environ["ORT_DISABLE_TELEMETRY"], psutil.Process().memory_info().rss]))
"""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("REMEMBRANCER_", "ORT_"))}
    command = [sys.executable, "-c", script, tmp_path, configure().cache]
    child = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert child.stderr == ""
    calls, early, late, telemetry_off, resident = json.loads(child.stdout)
    assert (calls, early, late, telemetry_off) == ([], [], ["numpy", "onnxruntime"], "1")
    assert resident < 280 * 2**20


def test_a_download_can_be_declined(configure, tmp_path):
    settings = configure(cache=tmp_path)
    assert not is_downloaded(settings)
    with pytest.raises(ModelError, match="not downloaded yet"):
        load_embedder(settings, download=False)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("damaged", [files.GRAPH, files.WEIGHTS, files.VOCABULARY, files.TOKEN_TABLE])
def test_a_damaged_cache_is_reported(configure, folder, tmp_path, damaged):
    copy = files.cached_folder(tmp_path, files.DEFAULT_MODEL)
    shutil.copytree(folder, copy)
    os.truncate(copy / damaged, 1000)
    with pytest.raises(ModelError, match="Delete that folder"):
        load_embedder(configure(cache=tmp_path))
    (copy / files.TOKEN_TABLE).unlink()  # Pytest keeps its last temporary folders.
