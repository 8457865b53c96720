"""What any release stored opens whole. Each numbered folder holds a store of that format, and its export."""

import gzip
import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from remembrancer.access import keys
from remembrancer.memory import runs
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.runs import Run
from remembrancer.settings import load_settings
from remembrancer.storage.store import Store
from remembrancer.upkeep import health, settling
from tests.support.direct import Tools
from tests.support.exports import exported, upload
from tests.support.home import NO_MODEL
from tests.support.nights import in_sight, rows, say

RELEASED = sorted(int(folder.name) for folder in Path(__file__).parent.glob("[0-9]*"))


def frozen(version, name):
    return gzip.decompress((Path(__file__).with_name(str(version)) / f"{name}.gz").read_bytes())


def records(archive):
    lines = [line for line in map(json.loads, archive.splitlines()) if "record" in line]
    return {(line["table"], line["record"]["id"]): line["record"] for line in lines}


def assert_holds(ctx, version, engine):
    now, then = records(exported(ctx)), records(frozen(version, f"{engine}.jsonl"))
    assert len(then) > 20
    if version == 1:
        # Digests of erased words are the one thing that an upgrade removes.
        digests = {key for key in then if key[0] == "traces" or (key[0] == "erasures" and "_" not in key[1])}
        assert digests and digests.isdisjoint(now)
        then = {key: record for key, record in then.items() if key not in digests}
    # A later format may add fields.
    assert {key: {name: now.get(key, {}).get(name) for name in record} for key, record in then.items()} == then


@pytest.mark.parametrize("version", RELEASED)
def test_a_store_of_each_format_opens_whole(home, version, request):
    engine = "postgres" if home.database_url else "sqlite"
    if home.database_url:
        cluster = request.getfixturevalue("cluster")
        cluster.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public", home.database_url.rpartition("/")[2])
        psql = [cluster.programs / "psql", "-q", "-v", "ON_ERROR_STOP=1", home.database_url]
        subprocess.run(psql, input=frozen(version, "postgres.store"), check=True, stdout=subprocess.DEVNULL)
    else:
        home.path.mkdir()
        (home.path / "remembrancer.db").write_bytes(frozen(version, "sqlite.store"))

    ctx = home.context()

    assert_holds(ctx, version, engine)
    assert health.health(ctx).problem is None, "A model that a release shipped belongs in EARLIER_DEFAULTS."
    assert health.index_problems(ctx) == []
    assert len(keys.listed(ctx)) == 1
    digests = [key[1].encode() for key in records(frozen(version, f"{engine}.jsonl")) if key[0] == "traces"]
    settling.finish(ctx)
    on_disk = home.bytes_on_disk()
    assert not any(each in on_disk for each in digests)
    tools, by_keyword = Tools(ctx), Tools(home.context(**NO_MODEL))
    assert tools.recall(query="when do we deploy", namespace="work")["hits"][0]["content"] == "部署在周二进行。"
    assert health.health(ctx).backlog == 0
    assert by_keyword.recall(query="shed")["hits"][0]["content"] == "The shed is slate grey."
    assert "Imogen" not in tools.text("recall", query="where does my sister live")
    assert not tools.remember(content="the shed is slate grey")["created"]
    assert tools.remember(content="The shed has a new roof")["created"]
    night.run(ctx)
    assert say(ctx, "My sister Imogen lives in Tromsø!") and "imogen" not in in_sight(ctx)
    [imported] = rows(ctx, Run, kind="import")
    assert runs.undo(ctx, imported.id) == runs.Undone(removed=1)

    newcomer = ctx.acting_as(Caller("newcomer"))
    upload(newcomer, frozen(version, f"{engine}.jsonl"), "archive.jsonl")
    assert_holds(newcomer, version, engine)


@pytest.mark.parametrize("version", RELEASED)
def test_an_upgraded_store_has_the_tables_and_indexes_of_a_new_one(tmp_path, version):
    """Fails when the schema of a released format is edited, where a migration is needed."""

    def schema(folder):
        with closing(Store(load_settings(folder))) as store, store.transaction("local", "read") as tx:
            return set(
                tx.connection.execute(
                    """SELECT s.name, coalesce(c.name, i.name) FROM sqlite_schema s
                       LEFT JOIN pragma_table_info(s.name) c LEFT JOIN pragma_index_info(s.name) i"""
                )
            )

    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "remembrancer.db").write_bytes(frozen(version, "sqlite.store"))

    assert schema(tmp_path / "old") - {("passages", "self_mentions")} == schema(tmp_path / "new")
