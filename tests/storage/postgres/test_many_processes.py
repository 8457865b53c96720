"""Several servers on one database, directly and through PgBouncer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from remembrancer.memory.drafts import Draft
from remembrancer.memory.lifecycle import erase
from remembrancer.memory.saving import save
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.storage.index import index_checks
from remembrancer.storage.leases import TERM
from remembrancer.upkeep import health
from tests.support.pgbouncer import pgbouncer

POOLED_CONNECTIONS = 3


def at_once(work, arguments):
    together = threading.Barrier(len(arguments))

    def run(argument):
        together.wait()
        return work(argument)

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(run, arguments))


@pytest.fixture
def bounced_url(cluster, database):
    with pgbouncer(cluster, database, POOLED_CONNECTIONS) as url:
        yield url


@pytest.fixture(params=["direct", "pgbouncer"])
def shared_home(request, home_at, cluster, database):
    return home_at(cluster.url(database) if request.param == "direct" else request.getfixturevalue("bounced_url"))


def test_servers_that_start_together_migrate_once(shared_home, cluster, database):
    at_once(lambda _: shared_home.context(), range(6))
    assert cluster.execute("SELECT count(*) FROM remembrancer_format", database) == [(1,)]


def test_racing_processes_leave_one_memory_and_one_current_version(shared_home):
    servers = at_once(lambda _: shared_home.server(), range(2))
    ctx = shared_home.context()
    for number in range(12):
        words = f"Locker {number} holds the oars."
        saved = at_once(lambda server, words=words: server.remember(content=words)["id"], servers)
        assert len(set(saved)) == 1

        def replace(which, number=number, old=saved[0]):
            return servers[which].raw("remember", content=f"Locker {number} holds {which} ropes.", replaces=old)

        assert sorted(reply.is_error for reply in at_once(replace, range(2))) == [False, True]
    with ctx.read() as tx:
        assert (tx[Memory].count(status="active"), tx[Memory].count(status="superseded")) == (12, 12)
    assert health.index_problems(ctx) == []


def test_a_lease_goes_to_one_claimant_until_it_lapses(shared_home):
    leases = [shared_home.context().lease("work") for _ in range(4)]
    taken = at_once(lambda lease: lease.take(), leases)
    assert sum(taken) == 1
    shared_home.clock.advance(seconds=TERM.total_seconds() + 1)
    assert leases[taken.index(False)].take()


def test_nothing_is_left_on_pgbouncers_connections(home_at, bounced_url):
    ctx = home_at(bounced_url).context()
    at_once(lambda number: save(ctx, Draft(content=f"Crate {number} is full.")), range(8))
    ctx.store.tune_indexes()
    leftovers = """SELECT name FROM pg_settings WHERE source = 'session'
                   AND name NOT IN ('application_name', 'client_encoding')
                   UNION ALL SELECT name FROM pg_prepared_statements
                   UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
    with psycopg.connect(bounced_url, autocommit=True, prepare_threshold=None) as connection:
        assert [row for _ in range(2 * POOLED_CONNECTIONS) for row in connection.execute(leftovers)] == []


def test_a_long_read_keeps_its_snapshot_through_an_erasure_and_a_reset(plain_home):
    reader, other = plain_home.context(), plain_home.context()
    memory = save(other, Draft(content="The gate sticks.")).memory
    with reader.read() as tx:
        assert index_checks.index_problems(tx) == []
        erase(other, memory.id)
        other.store.engine.reset_indexes()
        assert list(tx[Memory].scan()) == [memory]
        assert index_checks.index_problems(tx) == []


def test_rebuilding_beside_a_busy_server_fails_no_call(postgres_home):
    ctx, server, finished = postgres_home.context(), postgres_home.client(), threading.Event()

    def work():
        rounds = 0
        while not finished.is_set() or rounds < 3:
            server.remember(content=f"Crate {rounds} is full of quinces.")
            server.forget(id=server.remember(content="The gate sticks.")["id"], permanent=True)
            server.recall(query="quinces")
            rounds += 1
        return rounds

    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        try:
            for _ in range(6):
                health.reindex(ctx, rebuild=True)
        finally:
            finished.set()
    assert health.index_problems(ctx) == []
    with ctx.read() as tx:
        assert tx[Memory].count() == working.result()


def test_indexes_are_emptied_one_user_at_a_time(plain_home):
    ctx = plain_home.context()
    users = [ctx.acting_as(Caller(name)) for name in ("ann", "bo", "cy")]
    for user in users:
        save(user, Draft(content="The gate sticks."))

    def has_index(user):
        with user.read() as tx:
            return bool(tx.index.partitions())

    steps = [(name, [has_index(user) for user in users]) for name in ctx.store.emptied_indexes(["ann", "bo"])]
    assert steps == [("ann", [False, True, True]), ("bo", [False, False, True])]


def test_reindex_brings_back_a_dropped_index_table(postgres_home, cluster):
    ctx, client = postgres_home.context(), postgres_home.client()
    client.remember(content="The gate sticks.")
    cluster.execute("DROP TABLE postings", postgres_home.database_url.rpartition("/")[2])
    assert health.reindex(ctx).rebuilt
    assert health.index_problems(ctx) == []
    assert "gate" in client.text("recall", query="which gate sticks")


def test_no_user_data_is_written_to_the_local_disk_and_erased_rows_go_at_once(plain_home, cluster, database):
    def dump():
        tables = cluster.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", database)
        return str([cluster.execute(f"SELECT * FROM {table}", database) for (table,) in tables]).lower()

    server = plain_home.server()
    saved = server.remember(content="Zanzibar is where Quillon keeps the boat.")
    server.recall(query="Zanzibar")
    assert "zanzibar" in dump()
    # That folder only says where the hooks find a running server.
    assert [file for file in plain_home.path.rglob("*") if file.is_file() and file.parent.name != "run"] == []
    server.forget(id=saved["id"], permanent=True)
    assert "zanzibar" not in dump()
