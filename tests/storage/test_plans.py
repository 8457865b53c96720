"""SQLite takes a user to have few rows, and so may read them all where it should look some up."""

import re

from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.storage.sqlite.engine import SqliteConnection
from tests.support.direct import Tools
from tests.support.exports import exported, upload
from tests.support.filling import fill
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
