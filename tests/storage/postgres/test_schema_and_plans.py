"""Every key and query leads with the user, and no plan depends on fresh statistics."""

import re
from collections import Counter

import numpy as np
import pytest

from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.catalogue import record_types
from remembrancer.records.items import Memory
from remembrancer.storage.postgres.connection import PostgresConnection
from remembrancer.upkeep import health
from tests.support.relay import Relay

OUR_TABLES = """pg_class t WHERE t.relnamespace = 'public'::regnamespace AND t.relkind = 'r'
                AND t.relname <> 'remembrancer_format'"""


def test_every_key_and_index_leads_with_the_user(plain_home, cluster, database):
    plain_home.context()
    tables = {name for (name,) in cluster.execute(f"SELECT relname FROM {OUR_TABLES}", database)}
    indexes = cluster.execute(
        f"""SELECT relname, indisprimary, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 1, true)
            FROM pg_index, {OUR_TABLES} AND indrelid = t.oid""",
        database,
    )
    references = cluster.execute("SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'", database)

    assert tables >= set(record_types())
    assert {table for table, is_primary, *_ in indexes if is_primary} == tables
    assert [definition for _, _, definition, first in indexes if first != "user_id"] == []
    assert references
    assert [each for (each,) in references if not re.match(r"FOREIGN KEY \(user_id.* \w+\(user_id", each)] == []


def use_everything(home, ctx):
    companion, records, workspace = (home.client(name, ctx) for name in ("companion", "records", "workspace"))
    old = companion.remember(content="Marta Quill keeps bees in Lisbon.", tags=["bees"])["id"]
    new = companion.remember(content="Marta Quill keeps bees in Porto.", replaces=old)["id"]
    companion.keep_moment(content="You always find the bees.")
    companion.log_conversation(messages=[{"role": "user", "content": "The bees swarmed today."}])
    companion.wake_up()
    companion.list_memories()
    companion.read_diary()
    relations = [["Marta Quill", "works at", "Acme Honey"]]
    other = workspace.store(content="Marta Quill sells honey for Acme Honey.", relations=relations, overwrite=True)
    workspace.consolidate()
    companion.recall(query="Where does Marta Quill keep bees?")
    workspace.recall(query="honey")
    workspace.pin_memory(memory_id=other["id"])
    for tool in ("stats", "status", "decay_sweep", "health"):
        workspace.call(tool)
    records.memory_update(id=new, content="Marta Quill keeps wasps in Porto.")
    records.memory_search(query="wasps", tags=["bees"])
    records.memory_recall()
    records.memory_list_namespaces()
    records.memory_delete(id=new, hard=True)
    home.clock.advance(days=2)
    night.run(ctx)
    health.reindex(ctx, rebuild=True)


def scans(plan):
    if "Relation Name" in plan and plan["Node Type"] != "ModifyTable":
        yield plan
    for child in plan.get("Plans", []):
        yield from scans(child)


def test_every_table_that_a_query_reads_is_narrowed_to_the_user(postgres_home, monkeypatch):
    execute, seen, unbounded = PostgresConnection.execute, set(), set()

    def explained(connection, sql, parameters=()):
        if re.match(r"\s*(SELECT|INSERT|UPDATE|DELETE|WITH)", sql):
            [([explanation],)] = execute(connection, f"EXPLAIN (FORMAT JSON) {sql}", parameters)
            for scan in scans(explanation["Plan"]):
                seen.add(scan["Relation Name"])
                if "user_id = 'marta'" not in scan.get("Index Cond", ""):
                    unbounded.add((scan["Relation Name"], sql))
        return execute(connection, sql, parameters)

    # Opening the store asks, once and across users, whose records need settling.
    ctx = postgres_home.context(Caller("marta"))
    monkeypatch.setattr(PostgresConnection, "execute", explained)
    use_everything(postgres_home, ctx)
    with ctx.read() as tx:
        for record_type in record_types().values():
            list(tx[record_type].scan())
    assert seen >= {*record_types(), "postings", "vectors", "passages", "term_counts"}
    assert unbounded == set()


def fill(ctx, count):
    ctx.embeddings.switch_model(ctx.caller.user)
    drafts = [Draft(content=f"Crate {number}, shelf {number % 97}").checked() for number in range(count)]
    with ctx.write() as tx:
        tx[Memory].put(*(saving.new_memory(ctx, draft) for draft in drafts))
        codes = np.random.default_rng(0).integers(-127, 128, (count, len(tx.index.model().probe)), np.int8)
        tx.index.add_vectors({each.number: code for each, code in zip(tx.index.waiting(count), codes, strict=True)})


@pytest.mark.parametrize("statistics", ["none", "from before the user came", "fresh"])
def test_a_call_reads_few_of_a_users_rows(postgres_home, cluster, monkeypatch, statistics):
    size, database = 6_000, postgres_home.database_url.rpartition("/")[2]
    ctx = postgres_home.context()
    for (table,) in cluster.execute(f"SELECT relname FROM {OUR_TABLES}", database):
        cluster.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)", database)
    fill(ctx.acting_as(Caller("earlier", preferred_namespace="elsewhere")), 200)
    if statistics == "from before the user came":
        cluster.execute("VACUUM ANALYZE", database)
    fill(ctx, size)
    if statistics == "fresh":
        cluster.execute("VACUUM ANALYZE", database)

    execute, most_read = PostgresConnection.execute, Counter()
    rows_read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                   WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"""

    def counted(connection, sql, parameters=()):
        [(before,)] = execute(connection, rows_read)
        rows = execute(connection, sql, parameters)
        most_read[sql] = max(most_read[sql], execute(connection, rows_read)[0][0] - before)
        return rows

    client = postgres_home.client("companion", ctx)
    # The first calls step over the index entries that embedding left dead, once.
    client.remember(content="The gate sticks.")
    client.recall(query="gate")
    monkeypatch.setattr(PostgresConnection, "execute", counted)
    old = client.remember(content="Marta Quill keeps 55 hives in Lisbon.")["id"]
    new = client.remember(content="Marta Quill keeps 55 hives in Porto.", replaces=old)["id"]
    assert "Porto" in client.text("recall", query="Where does Marta Quill keep 55 hives?")
    client.forget(id=new, permanent=True)

    # Only the exact search for the nearest vectors has to see every row.
    assert {"<=>" in sql for sql, rows in most_read.items() if rows >= size} >= {True}
    assert {sql: rows for sql, rows in most_read.items() if rows > size / 2 and "<=>" not in sql} == {}


def test_a_restored_dump_gets_its_fixed_statistics_back(plain_home, home_at, cluster, database):
    fixed = "SELECT tablename, attname, n_distinct FROM pg_stats WHERE schemaname = 'public' ORDER BY 1, 2"
    memory = saving.save(plain_home.context(), Draft(content="The gate sticks.")).memory
    dump, copy = cluster.folder / f"{database}.dump", cluster.new_database()
    cluster.run("pg_dump", "--format=custom", "--file", dump, cluster.url(database))
    cluster.run("pg_restore", "--dbname", cluster.url(copy), dump)
    assert cluster.execute(fixed, copy) == []
    with home_at(cluster.url(copy)).context().read() as tx:
        assert tx[Memory].get(memory.id) == memory
    assert cluster.execute(fixed, copy) == cluster.execute(fixed, database) != []


def test_saving_many_memories_takes_no_round_trip_for_each(home_at, cluster, database):
    with Relay(cluster) as relay:
        ctx = home_at(relay.url(database)).context()
        drafts = [Draft(content=f"Crate {number} is full.").checked() for number in range(200)]
        relay.requests = 0
        with ctx.write() as tx:
            tx[Memory].put(*(saving.new_memory(ctx, draft) for draft in drafts))
        assert relay.requests < 50
