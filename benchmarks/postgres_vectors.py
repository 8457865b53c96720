"""How many of the true nearest vectors the approximate index finds, and how much time it saves.

Usage: python -m benchmarks.postgres_vectors DATA_FOLDER [--vectors 50000]

The queries are LoCoMo's questions. Its turns are too few, so each stored vector is a random blend of three turns'
real embeddings.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import remembrancer
from remembrancer.context import Context
from remembrancer.storage.engine import Code
from remembrancer.storage.index.indexer import decode_vectors, encode_vectors
from remembrancer.storage.postgres import hnsw as postgres_hnsw
from tests.support.postgres import Cluster

QUERIES = 200
DEPTHS = (10, 40)


def read_locomo(data: Path) -> tuple[list[str], list[str]]:
    turns, questions = [], []
    for file in sorted((data / "locomo").glob("*.json")):
        talk = json.loads(file.read_text(encoding="utf-8"))
        sessions = [value for name, value in talk.items() if name.removeprefix("session_").isdigit()]
        turns += [turn["text"] for session in sessions for turn in session]
        questions += [each["question"] for each in talk["qa"]]
    return turns, questions[:: len(questions) // QUERIES][:QUERIES]


def search(ctx: Context, queries: Code, depth: int) -> tuple[list[set[int]], float]:
    found, seconds = [], []
    with ctx.read() as tx:
        partitions = tx.index.partitions()
        for query in queries:
            started = time.perf_counter()
            found.append(set(tx.connection.vectors.nearest(partitions, query, depth, None)))
            seconds.append(time.perf_counter() - started)
    return found, statistics.median(seconds)


def main(ctx: Context, data: Path, vectors: int) -> None:
    turns, questions = read_locomo(data)
    model, random = ctx.embeddings.model(), np.random.default_rng(0)
    real, queries = decode_vectors(model.encode(turns)), model.encode(questions)
    blends = sum(real[random.integers(len(real), size=vectors)] * random.random((vectors, 1)) for _ in range(3))
    with ctx.write() as tx:
        tx.index.switch_model(model.record)
        tx.connection.execute("INSERT INTO shelves VALUES (?, 'default', 'memory', 0, ?)", [tx.user, vectors])
        tx.connection.vectors.add([(0, number, code) for number, code in enumerate(encode_vectors(blends))])

    postgres_hnsw.LARGE_PARTITION = vectors + 1
    exact = {depth: search(ctx, queries, depth) for depth in DEPTHS}
    postgres_hnsw.LARGE_PARTITION = vectors
    started = time.perf_counter()
    ctx.store.tune_indexes()
    print(
        f"{vectors:,} vectors, {len(queries)} queries. The index took {time.perf_counter() - started:.0f} s to build."
    )
    for depth, (truth, scan) in exact.items():
        found, seconds = search(ctx, queries, depth)
        shares = [len(one & other) / depth for one, other in zip(found, truth, strict=True)]
        print(
            f"Nearest {depth}: recall {np.mean(shares):.3f} (worst query {min(shares):.2f}), "
            f"median {seconds * 1000:.1f} ms against {scan * 1000:.1f} ms for the exact scan"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=int, default=postgres_hnsw.LARGE_PARTITION)
    options = vars(parser.parse_args())
    server = Cluster("maintenance_work_mem=512MB", "max_parallel_maintenance_workers=0").create()
    try:
        with tempfile.TemporaryDirectory() as home, remembrancer.open(home, database_url=server.url()) as memory:
            main(memory.context, **options)
    finally:
        server.remove()
