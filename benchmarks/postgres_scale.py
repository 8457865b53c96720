"""Whether other users slow a user's recall on PostgreSQL.

Usage: python -m benchmarks.postgres_scale DATA_FOLDER [--users 1000] [--memories 1000]

One user saves through the product, with the real model. A second database holds that user among the others, whose
rows and vectors are copies made by the server. Each question is then asked of both databases in turn.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import remembrancer
from remembrancer.storage.postgres.pool import Session
from tests.support.postgres import Cluster

SERVER = ("shared_buffers=2GB", "max_wal_size=8GB", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off")


class Stopwatch:
    """Times the waits for the database, so that embedding the query cannot hide a difference."""

    def __init__(self) -> None:
        self.seconds, self.round_trips = 0.0, 0
        wait = Session.wait

        def timed(*arguments, **options):
            started = time.perf_counter()
            try:
                return wait(*arguments, **options)
            finally:
                self.seconds += time.perf_counter() - started
                self.round_trips += 1

        Session.wait = timed


def texts(everyday: dict, count: int) -> list[str]:
    facts, pick = [memory["text"] for memory in everyday["memories"]], random.Random(0).choice
    return (facts + [f"Note {number}: {pick(facts)}" for number in range(count)])[:count]


def crowd(cluster: Cluster, users: int) -> None:
    cluster.execute("CREATE DATABASE crowded TEMPLATE alone")
    columns = cluster.execute(
        """SELECT table_name, string_agg(quote_ident(column_name), ', ') FILTER (WHERE column_name <> 'user_id')
           FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'remembrancer_format'
           GROUP BY 1""",
        "crowded",
    )
    for table, rest in columns:
        indexes = cluster.execute(
            f"""SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
                WHERE indrelid = '{table}'::regclass AND NOT indisprimary""",
            "crowded",
        )
        steps = [
            "SET session_replication_role = replica; SET maintenance_work_mem = '512MB'; SET jit = off",
            f"CREATE TEMP TABLE original AS TABLE {table}; DELETE FROM {table}",
            *(f"DROP INDEX {name}" for name, _ in indexes),
            # Each row is followed by its copies, so a user's rows lie scattered, as when all save over the same months.
            f"""INSERT INTO {table} (user_id, {rest})
                SELECT 'user' || lpad(generate_series(0, {users - 1})::text, 6, '0'), {rest} FROM original""",
            *(definition for _, definition in indexes),
        ]
        cluster.execute(";".join(steps), "crowded")


def compare(stores: dict[str, remembrancer.Remembrancer], questions: list[str], watch: Stopwatch) -> None:
    samples: dict[str, list[tuple[float, float, int]]] = {name: [] for name in stores}
    different = 0
    for question in questions:
        answers = set()
        for name in random.sample(list(stores), len(stores)):
            watch.seconds, watch.round_trips, started = 0.0, 0, time.perf_counter()
            answers.add(tuple(hit.item.id for hit in stores[name].recall(question).hits))
            samples[name].append((time.perf_counter() - started, watch.seconds, watch.round_trips))
        different += len(answers) > 1
    medians = {name: [statistics.median(each) for each in zip(*rows, strict=True)] for name, rows in samples.items()}
    for name, (whole, database, trips) in medians.items():
        print(f"  {name}: {whole * 1000:.1f} ms, of which {database * 1000:.1f} ms in {trips:.0f} round trips")
    whole, database, _ = (many / one for many, one in zip(medians["crowded"], medians["alone"], strict=True))
    print(f"  ratio: {whole:.2f}, and {database:.2f} for the database alone; {different} answers differ", flush=True)


def main(cluster: Cluster, home: str, data: Path, users: int, memories: int) -> None:
    everyday = json.loads((data / "everyday.json").read_text(encoding="utf-8"))
    questions = [question["text"] for question in everyday["questions"]]

    def opened(database: str) -> remembrancer.Remembrancer:
        return remembrancer.open(home, user=f"user{users // 2:06}", database_url=cluster.url(database))

    cluster.execute("CREATE DATABASE alone")
    with opened("alone") as memory:
        for text in texts(everyday, memories):
            memory.remember(text)
        memory.reindex()
    crowd(cluster, users)
    [(total, size)] = cluster.execute("SELECT count(*), pg_database_size('crowded') FROM memories", "crowded")
    print(f"{total:,} memories of {users:,} users, {size / 1e9:.1f} GB. Median recall of {len(questions)} questions:")

    watch = Stopwatch()
    with opened("alone") as alone, opened("crowded") as crowded:
        stores = {"alone": alone, "crowded": crowded}
        for store in stores.values():
            store.recall("load the model")
        print("Never analysed")
        compare(stores, questions, watch)
        for database in stores:
            cluster.execute("VACUUM ANALYZE", database)
        print("After VACUUM ANALYZE")
        compare(stores, questions, watch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--memories", type=int, default=1000, help="for each user")
    server = Cluster(*SERVER).create()
    try:
        with tempfile.TemporaryDirectory() as folder:
            main(server, folder, **vars(parser.parse_args()))
    finally:
        server.remove()
