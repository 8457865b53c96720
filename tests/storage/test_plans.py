"""SQLite takes a user to have few rows, and so may read them all where it should look some up."""

import re
from dataclasses import replace

from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import names, statements
from remembrancer.memory.profile import agenda
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.storage.queries import memory_queries, people_queries
from remembrancer.storage.sqlite.engine import SqliteConnection, SqliteEngine
from tests.support.direct import Tools
from tests.support.exports import exported, upload
from tests.support.filling import fill, remember
from tests.support.home import NO_MODEL
from tests.support.nights import say

LOOKS_UP = re.compile(r"\b(?:id|\w+(?<!user)_id|number|passage|subject|object|entity|term) = (?:ANY\()?\?")


def test_a_look_up_by_key_never_reads_all_of_a_users_rows(sqlite_home, monkeypatch):
    execute, plans = SqliteConnection.execute, {}

    def explained(connection, sql, parameters=()):
        if LOOKS_UP.search(sql) and "1 = 0" not in sql and "shelves" not in sql:
            plans[sql] = [row[-1] for row in execute(connection, f"EXPLAIN QUERY PLAN {sql}", parameters)]
        return execute(connection, sql, parameters)

    monkeypatch.setattr(SqliteConnection, "execute", explained)
    ctx = sqlite_home.context()
    fill(ctx)
    for colour in ("red", "blue", "white"):
        say(ctx, f"My sister Ines painted her boat {colour}.")
        night.run(ctx)
    Tools(ctx).recall(query="what colour is the shed painted")
    upload(ctx.acting_as(Caller("other")), exported(ctx), "archive.jsonl")

    assert len(plans) > 40
    assert {sql: step for sql, plan in plans.items() for step in plan if step.endswith("(user_id=?)")} == {}


def test_names_rivals_and_plans_take_no_more_steps_among_ten_times_the_memories(sqlite_home, monkeypatch):
    ctx, connect, steps = sqlite_home.context(**NO_MODEL), SqliteEngine._connect, []

    def counting(engine):
        database = connect(engine)
        database.set_progress_handler(lambda: bool(steps.append(1)), 10)
        return database

    def steps_after_adding(count):
        judged = {"judged": True, "topic": "people", "need": 0.6}
        drafts = [Draft(content=f"My friend Ines lent me book {len(steps)}-{at}.") for at in range(count)]
        with ctx.write() as tx:
            tx[Memory].put(*(memories := [replace(saving.new_memory(ctx, each), **judged) for each in drafts]))
            statements.read(tx, memories)
        before = len(steps)
        with ctx.read() as tx:
            assert people_queries.known_names(tx, "default", {"ines"})
            assert memory_queries.leading_on_topic(tx, memories[0], 0.5, 3)
            assert agenda.upcoming(tx, "default", ctx.local_now(tx)) == []
        return len(steps) - before

    monkeypatch.setattr(SqliteEngine, "_connect", counting)
    ctx.store.close()

    among_few, among_many = steps_after_adding(30), steps_after_adding(270)

    assert 0 < among_many < 1.2 * among_few


def test_a_persons_page_reads_no_more_rows_among_ten_times_their_memories(sqlite_home, monkeypatch):
    ctx, execute, rows = sqlite_home.context(**NO_MODEL), SqliteConnection.execute, []

    def counting(connection, *arguments):
        rows.extend(found := execute(connection, *arguments))
        return found

    def rows_after_adding(laps):
        for lap in laps:
            remember(ctx, f"My sister Ines ran lap {lap}.")
        rows.clear()
        assert len(names.about(ctx, "my sister", limit=10).memories) == 10
        return len(rows)

    monkeypatch.setattr(SqliteConnection, "execute", counting)

    assert rows_after_adding(range(25)) == rows_after_adding(range(25, 250))
