"""A reply comes after a durable commit, whatever happens to the process, the disk or the clock."""

import os
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from remembrancer.errors import StorageError
from remembrancer.nightly import night
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory, Message
from remembrancer.upkeep import health
from tests.support import writers
from tests.support.direct import Tools
from tests.support.home import NO_MODEL, Home
from tests.support.processes import PROCESSES, in_process

posix_only = pytest.mark.skipif(os.name != "posix", reason="The fault is caused by POSIX means.")


def kill_at_random(home, folder, kills):
    chance = random.Random(kills)

    def start(number):
        # Loading the model at every start would leave no time for writing.
        settings = home.settings | (NO_MODEL if number % 4 else {})
        process = PROCESSES.Process(target=writers.write_until_killed, args=(home.path, settings, folder, number))
        process.start()
        return process

    running = [start(number) for number in range(8)]
    try:
        for number in range(8, 8 + kills):
            # Paced by the work done, so that a slow machine tests as much as a quick one.
            goal = written(folder) + chance.randrange(200, 4_000)
            while written(folder) < goal and all(process.is_alive() for process in running):
                time.sleep(chance.uniform(0, 0.02))
            assert all(process.is_alive() for process in running), "a writer crashed"
            victim = running.pop(chance.randrange(8))
            victim.kill()
            victim.join()
            running.append(start(number))
    finally:
        for process in running:
            process.kill()
            process.join()


def written(folder):
    return sum(entry.stat().st_size for entry in os.scandir(folder) if entry.name.endswith(".log"))


def check_history(history, memories, messages):
    by_name = {memory.content.removeprefix("Fact "): memory for memory in memories.values()}
    tried = [each for each in history if "refusal" not in each]
    done = [each for each in tried if "result" in each]

    # Erasing takes earlier versions too. A replacement that was cut off gave no id, so it is known by its content.
    may_be_erased = {each["target"] for each in tried if each["kind"] == "erase"}
    ids = {each["target_content"]: each["target"] for each in tried}
    replacements = [each for each in tried if each["kind"] == "replace"]
    replaced = {ids.get(f"Fact {each['name']}"): each["target"] for each in replacements}
    while earlier := {replaced[each] for each in may_be_erased & replaced.keys()} - may_be_erased:
        may_be_erased |= earlier

    notes = Counter(memory.content.split()[-3] for memory in memories.values() if memory.namespace == "notes")
    for operation in done:
        kind, name, result = operation["kind"], operation["name"], operation["result"]
        if kind in ("save", "replace", "repeat", "forget") and result not in memories:
            assert result in may_be_erased, f"lost: {operation}"
        elif kind in ("save", "replace"):
            assert memories[result].content == f"Fact {name}"
        elif kind == "forget":
            assert (memories[result].status, memories[result].forgotten) == ("archived", True), operation
        elif kind == "erase":
            assert result not in memories, operation
        elif kind == "log":
            assert set(result) <= messages.keys(), operation
        elif kind == "load":
            assert notes[name] == writers.NOTES_PER_IMPORT, operation

    # Acknowledged or not, nothing is half done, and a refusal changed nothing.
    assert not [each for each in history if "refusal" in each and each["name"] in by_name]
    for operation in replacements:
        if (new := by_name.get(operation["name"])) and (old := memories.get(operation["target"])):
            assert (old.superseded_by_id, new.supersedes_id) == (new.id, old.id), operation
            assert old.status != "active", operation
    assert all(memory.superseded_by_id in memories for memory in memories.values() if memory.superseded_by_id)
    assert set(Counter(message.conversation_id for message in messages.values()).values()) == {3}
    assert max(Counter(memory.content for memory in memories.values()).values()) == 1


def test_eight_processes_killed_at_random_lose_nothing(home, tmp_path, sized, record_property):
    folder, kills = tmp_path / "history", sized(12, 500)
    folder.mkdir()

    kill_at_random(home, folder, kills)

    history, ctx = writers.read_history(folder), home.context()
    with ctx.read() as tx:
        memories, messages = ({each.id: each for each in tx[kind].scan()} for kind in (Memory, Message))
    check_history(history, memories, messages)
    assert ctx.store.engine.problems() == health.index_problems(ctx) == []
    acknowledged = Counter(each["kind"] for each in history if "result" in each)
    assert acknowledged.keys() >= {"save", "repeat", "replace", "forget", "log", "load"}

    # The dead leave nothing that blocks the next pass, and it learns each line exactly once.
    home.clock.advance(days=9)
    with ctx.write() as tx:
        # Comparing hundreds of numbered facts with each other would take minutes, and is not what this is about.
        tx[Memory].mark(tx[Memory].ids(), judged=True)
    night.run(ctx)
    assert night.run(ctx).run_id is None
    with ctx.read() as tx:
        cited = defaultdict(set)
        for citation in tx[Citation].scan():
            cited[citation.message_id].add(citation.memory_id)
    assert [len(cited[message_id]) for message_id in messages] == [1] * len(messages)

    record_property("kills", kills)
    record_property("operations checked", len(history))
    record_property("cut off", sum("result" not in each and "refusal" not in each for each in history))


@posix_only
def test_a_full_disk_refuses_clearly_and_keeps_what_was_acknowledged(sqlite_home):
    home = sqlite_home
    ids, error, hits = in_process(writers.write_until_refused, home.path, home.settings | NO_MODEL, 3_000_000)

    assert "disk" in error
    assert ids and hits
    ctx = home.context(**NO_MODEL)
    with ctx.read() as tx:
        assert sorted(tx[Memory].ids()) == sorted(ids)
    assert ctx.store.engine.problems() == health.index_problems(ctx) == []
    assert Tools(ctx).remember(content="There is room again")["created"]


def test_a_full_or_read_only_database_refuses_clearly_and_still_answers(postgres_home, cluster):
    tools = Tools(postgres_home.context(**NO_MODEL))
    saved = tools.remember(content="The gate sticks")
    database = postgres_home.database_url.rpartition("/")[2]
    # After the memory's row is written, so that half a save is there to roll back.
    cluster.execute(
        """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
           AS $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
           CREATE TRIGGER no_room BEFORE INSERT ON passages EXECUTE FUNCTION no_room()""",
        database,
    )
    with pytest.raises(StorageError, match=r"full|space"):
        tools.remember(content="The gate is mended", replaces=saved["id"])

    cluster.execute(f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    tools = Tools(postgres_home.context(**NO_MODEL))
    with pytest.raises(StorageError, match=r"read-only|primary"):
        tools.remember(content="The gate is mended")
    assert [hit["id"] for hit in tools.recall(query="gate")["hits"]] == [saved["id"]]


@posix_only
def test_a_read_only_folder_refuses_a_save_clearly_and_is_left_whole(downloaded_model):
    folder = Path(tempfile.mkdtemp())
    home = Home(folder / "home")
    try:
        with home.cleanup:
            Tools(home.context(**NO_MODEL)).remember(content="The gate sticks")
        folder.chmod(0o755)
        (home.path / "remembrancer.db").chmod(0o444)
        home.path.chmod(0o555)
        before = home.bytes_on_disk()

        calls = [("remember", {"content": "The gate is mended"})]
        [refusal] = in_process(writers.call_without_privileges, home.path, home.settings | NO_MODEL, calls)

        assert refusal.startswith("Error") and "permissions" in refusal
        assert home.bytes_on_disk() == before
    finally:
        home.path.chmod(0o700)
        shutil.rmtree(folder)


def test_a_clock_that_jumps_loses_and_blocks_nothing(home):
    ctx = home.context(**NO_MODEL)
    tools, ids = Tools(ctx), []
    for days in (0, 4_000, -8_000, 4_000):
        home.clock.advance(days=days)
        ids.append(tools.store(content=f"The gate was painted, coat {len(ids)}")["id"])
        tools.memory_update(id=ids[0], content=f"The gate has {len(ids)} coats")
        night.run(ctx)
        # A process dies holding the lease, just before the next jump.
        assert ctx.lease("nightly").take()

    assert {hit["id"] for hit in tools.recall(query="gate", min_score=0)["hits"]} == set(ids)
    assert {memory["id"] for memory in tools.memory_recall()["memories"]} == set(ids)


@pytest.mark.parametrize("where", [0, 8_192])
def test_a_damaged_store_is_reported_with_the_way_back_and_never_overwritten(sqlite_home, where):
    home = sqlite_home
    home.run("remember", "The gate sticks", **NO_MODEL)
    backup = home.json("backups", "create")["name"]
    file = home.path / "remembrancer.db"
    damaged = file.read_bytes()[:where].ljust(file.stat().st_size, b"\xa5")
    file.write_bytes(damaged)

    assert "damaged" in home.run("remember", "Anything", status=1, **NO_MODEL).stderr
    assert f"backups restore {backup}" in home.run("doctor", status=1).stdout
    assert file.read_bytes() == damaged

    home.run("backups", "restore", backup, "--yes")
    assert [memory["content"] for memory in home.json("list")] == ["The gate sticks"]
    assert damaged in home.bytes_on_disk()
