"""The model may be missing, slow or swapped. Saves and searches go on."""

import time

import pytest

from remembrancer import embeddings
from remembrancer.background import Worker
from remembrancer.upkeep import health

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_change_of_model_is_noticed_and_vectors_never_mix(home, endpoint):
    def restart():
        ctx = home.context(embedding_url=endpoint.url)
        return ctx, home.client(ctx=ctx)

    def search(companion):
        found = companion.recall(query="boiler code")
        assert "boiler code 4417" in [hit["content"] for hit in found["hits"]]
        return found["meta"].get("notice")

    ctx, companion = restart()
    companion.remember(content="boiler code 4417")
    assert search(companion) is None

    for endpoint.dimensions, endpoint.seed in [(16, "first"), (16, "second")]:
        stale = companion
        ctx, companion = restart()
        assert "reindex" in search(companion)
        companion.remember(content=f"A note from {endpoint.seed}")
        assert health.health(ctx).backlog == 1

        health.reindex(ctx)

        assert search(companion) is None
        assert "reindex" in search(stale)
        assert health.index_problems(ctx) == []


def test_a_hanging_endpoint_does_not_block_a_save(home, endpoint, monkeypatch):
    monkeypatch.setattr(embeddings, "SAVE_PATIENCE_SECONDS", 0.1)
    ctx = home.context(embedding_url=endpoint.url)
    ctx.embeddings.model()
    endpoint.answering.clear()

    saved = home.client("records", ctx).memory_save(content="boiler code 4417")

    assert saved["embedding_status"] == "queued"


def test_the_worker_embeds_what_another_process_left(home, endpoint):
    home.client(ctx=home.context(embedding_model="./no-such-model")).remember(content="boiler code 4417")
    ctx = home.context(embedding_url=endpoint.url)
    assert health.health(ctx).backlog == 1
    worker = Worker(ctx)
    home.cleanup.callback(worker.stop)

    worker.start()

    while health.health(ctx).backlog:
        time.sleep(0.05)
    assert "boiler code 4417" in endpoint.texts


@pytest.mark.parametrize("text", [f"use {TOKEN} for the bot", "I rotated my API key"])
def test_a_logged_secret_reaches_neither_the_store_nor_the_embedder(home, endpoint, text):
    companion = home.client(ctx=home.context(embedding_url=endpoint.url))
    companion.log_conversation(messages=[{"role": "user", "content": text}])

    [excerpt] = companion.recall(query=text, min_score=0)["excerpts"]

    assert excerpt["content"] == text.replace(TOKEN, "[secret]")
    assert TOKEN not in "".join(endpoint.texts)
    assert TOKEN.encode() not in home.bytes_on_disk()
