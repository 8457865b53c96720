"""Exact search for the small, and an approximate index only for the large."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.storage.index.indexer import ModelRecord, decode_vectors
from remembrancer.storage.postgres import hnsw as postgres_hnsw
from remembrancer.upkeep import health
from tests.support.postgres import wait_until

LARGE = 600
INDEX_SCANS = "SELECT sum(pg_stat_get_xact_numscans(oid)) FROM pg_class WHERE relname LIKE 'vectors_near_%'"


@pytest.fixture(autouse=True)
def low_threshold(monkeypatch):
    monkeypatch.setattr(postgres_hnsw, "LARGE_PARTITION", LARGE)


class Owner:
    """A user with so many memories, and random vectors for them."""

    def __init__(self, ctx, user, count, dimensions):
        self.ctx = ctx.acting_as(Caller(user))
        with self.ctx.write() as tx:
            tx[Memory].put(*(saving.new_memory(self.ctx, Draft(content=f"Crate {n}")) for n in range(count)))
        self.embed(dimensions)

    def embed(self, dimensions):
        with self.ctx.write() as tx:
            tx.index.switch_model(ModelRecord("random", np.ones(dimensions, np.int8)))
            self.numbers = [each.number for each in tx.index.waiting(10_000)]
            self.codes = np.random.default_rng(1).integers(-127, 128, (len(self.numbers), dimensions), np.int8)
            tx.index.add_vectors(dict(zip(self.numbers, self.codes, strict=True)))

    def search(self, among=None):
        """The share of the true ten nearest that is found, and whether an approximate index found it."""
        rows = [at for at, number in enumerate(self.numbers) if among is None or number in among]
        shares = []
        with self.ctx.read() as tx:
            before = tx.connection.execute(INDEX_SCANS)
            for code in self.codes[:20]:
                best = np.argsort(-decode_vectors(self.codes[rows]) @ decode_vectors(code))[:10]
                found = tx.connection.vectors.nearest(tx.index.partitions(), code, 10, among)
                shares.append(len(set(found) & {self.numbers[rows[at]] for at in best}) / 10)
            return np.mean(shares), tx.connection.execute(INDEX_SCANS) != before


@pytest.fixture
def ctx(plain_home):
    return plain_home.context()


@pytest.fixture
def indexes(cluster, database):
    sql = """SELECT pg_get_indexdef(indexrelid) FROM pg_index
             WHERE indisvalid AND indexrelid::regclass::text LIKE 'vectors_near_%'"""
    return lambda: [definition for (definition,) in cluster.execute(sql, database)]


def test_only_large_users_get_an_index_whatever_their_vectors_length(ctx, indexes):
    large, wide = Owner(ctx, "large", LARGE, 32), Owner(ctx, "o'wide\\ $1 ?", LARGE, 48)
    small = Owner(ctx, "small", 30, 32)
    assert large.search() == (1, False)
    ctx.store.tune_indexes()
    assert len(indexes()) == 2
    assert small.search() == (1, False)
    assert large.search(among=large.numbers[::50]) == (1, False)
    for owner in (large, wide):
        assert owner.search() == (pytest.approx(1, abs=0.05), True)


def test_vectors_come_back_exactly_even_when_too_long_to_index(ctx, indexes, monkeypatch):
    monkeypatch.setattr(postgres_hnsw, "LARGE_PARTITION", 20)
    owner = Owner(ctx, "long", 20, 4096)
    ctx.store.tune_indexes()
    assert indexes() == []
    assert owner.search() == (1, False)
    with owner.ctx.read() as tx:
        fetched = tx.connection.vectors.fetch(owner.numbers)
    assert np.array_equal([fetched[number] for number in owner.numbers], owner.codes)


def test_the_index_follows_a_change_of_model_and_goes_with_the_memories(ctx, indexes):
    owner = Owner(ctx, "large", LARGE, 32)
    ctx.store.tune_indexes()
    owner.embed(16)
    assert owner.search() == (1, False)
    ctx.store.tune_indexes()
    assert ["halfvec(16)" in definition for definition in indexes()] == [True]
    with owner.ctx.write() as tx:
        tx[Memory].delete(*tx[Memory].ids())
    ctx.store.tune_indexes()
    assert indexes() == []


def test_a_build_runs_once_blocks_no_save_and_is_redone_if_cut_short(plain_home, ctx, indexes, cluster, database):
    owner = Owner(ctx, "large", LARGE, 32)
    building = f"SELECT pid FROM pg_stat_progress_create_index WHERE datname = '{database}' AND phase LIKE '%old snap%'"
    # A build cannot finish while an older snapshot lives.
    with ThreadPoolExecutor() as threads, ctx.read() as tx:
        tx[Memory].count()
        first = threads.submit(ctx.store.tune_indexes)
        wait_until(lambda: cluster.execute(building))
        plain_home.context().store.tune_indexes()
        with owner.ctx.write() as other:
            other.connection.vectors.remove([owner.numbers.pop()])
        cluster.execute(f"SELECT pg_cancel_backend(pid) FROM ({building}) AS build")
        assert "try again" in str(first.exception())
    assert indexes() == []
    ctx.store.tune_indexes(wait=False)
    wait_until(indexes)


def test_reindex_builds_the_index_and_recall_still_answers(postgres_home, cluster, monkeypatch):
    monkeypatch.setattr(postgres_hnsw, "LARGE_PARTITION", 3)
    ctx, client = postgres_home.context(), postgres_home.client()
    for content in ("My beagle is called Biscotti.", "The gate sticks.", "Tobias teaches geography."):
        client.remember(content=content)
    health.reindex(ctx)
    sql = "SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'"
    assert cluster.execute(sql, postgres_home.database_url.rpartition("/")[2]) == [(1,)]
    assert "Biscotti" in client.text("recall", query="What is my dog's name?")
