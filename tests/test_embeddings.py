"""The model may be missing, slow or swapped. Saves and searches go on."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from remembrancer import Line, Remembrancer, embeddings
from remembrancer.background import Worker
from remembrancer.models.encoder import files
from remembrancer.records.items import Message
from remembrancer.storage.sqlite.engine import NOTE_WAIT_SECONDS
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


def test_vectors_of_the_earlier_default_are_made_again_by_themselves_memories_first(home, monkeypatch):
    before = Remembrancer(home.context())
    before.remember("The spare key is under the fern.")
    before.log([Line("user", "I put the ladder behind the shed.")])
    before.reindex()
    with before.context.write() as tx:
        tx.connection.execute("UPDATE users SET embedding_model = ?", [files.EARLIER_DEFAULTS[0]])
    memory = Remembrancer(home.context())
    assert health.health(memory.context).problem is None

    monkeypatch.setattr(embeddings, "SMALL_BACKLOG", 0)
    assert "still being embedded" in memory.recall("spare key").notice
    with memory.context.read() as tx:
        assert [each.text for each in tx.index.waiting(1)] == ["The spare key is under the fern."]

    health.embed_backlog(memory.context, bool)
    found = memory.recall("备用钥匙在哪里")
    assert (found.notice, len(found.hits)) == (None, 1)


def test_saves_are_embedded_first_then_the_persons_own_lines_and_each_newest_first(home):
    memory = Remembrancer(home.context(embedding_model="./no-such-model"))
    for year in (2021, 2023, 2022):
        day = datetime(year, 5, 1, tzinfo=UTC)
        memory.remember(f"Saved in {year}", occurred_at=day)
        memory.log([Line("user", f"Said in {year}", None, day), Line("assistant", f"Answered in {year}", None, day)])

    with memory.context.read() as tx:
        waiting = [each.text for each in tx.index.waiting(10)]

    assert waiting == [f"{what} in {year}" for what in ("Saved", "Said", "Answered") for year in (2023, 2022, 2021)]


def test_stats_shows_how_far_the_embedding_has_come(sqlite_home):
    memory = Remembrancer(sqlite_home.context())
    memory.remember("The spare key is under the fern.")
    memory.reindex()
    memory.log([Line("user", f"Line {number}") for number in range(3)])

    assert "1 of 4 passages (25%)" in sqlite_home.run("stats").stdout


def test_reindex_waits_for_another_writer_before_it_stores_judgements(sqlite_home, monkeypatch):
    ctx, other = sqlite_home.context(), sqlite_home.context()
    Remembrancer(ctx).log([Line("user", "I play the cello.")])
    ctx.embeddings.embed_small_backlog(ctx.caller.user)
    judges, is_locked = ctx.embeddings.judges.get(), threading.Event()
    sentences = judges.sentences

    def hold_the_store():
        with other.write():
            is_locked.set()
            time.sleep(4 * NOTE_WAIT_SECONDS)

    def judged_as_another_writes(messages):
        found = sentences(messages)
        threads.submit(hold_the_store)
        assert is_locked.wait(60)
        return found

    monkeypatch.setattr(judges, "sentences", judged_as_another_writes)
    with ThreadPoolExecutor() as threads:
        health.reindex(ctx)

    with ctx.read() as tx:
        assert tx[Message].first().judged
