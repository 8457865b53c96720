"""Importing and undoing write only near their own rows, and leave no words in the text index."""

import subprocess
import sys

import pytest

from remembrancer.memory import lifecycle, runs
from remembrancer.storage.sqlite import tombstones
from remembrancer.upkeep import backups, health
from tests.support.exports import upload
from tests.support.filling import remember
from tests.support.home import NO_MODEL

# No word is a start of it, so the index holds all but its first letters.
WORD = "xochiquetzal"


@pytest.fixture
def ctx(sqlite_home):
    return sqlite_home.context(**NO_MODEL)


def imported(ctx, name, count, text="Rain again"):
    lines = [{"role": "user", "content": f"{text}, {name} {number // 100}."} for number in range(count)]
    chats = [{"id": f"{name}{at}", "messages": lines[at : at + 100]} for at in range(0, count, 100)]
    report = upload(ctx, chats, "chats.json")
    assert report.stored["messages"] == count
    return report.run_id


def pages_written(home, work):
    script = "import apsw, sys; print(apsw.Connection(sys.argv[1]).execute(sys.argv[2]).get[1])"

    def checkpoint(mode):
        command = [sys.executable, "-c", script, home.path / "remembrancer.db", f"PRAGMA wal_checkpoint({mode})"]
        return int(subprocess.check_output(command))

    checkpoint("TRUNCATE")
    work()
    return checkpoint("PASSIVE")


def test_an_import_writes_little_more_into_a_larger_store(sqlite_home, ctx):
    imported(ctx, "first", 200)
    into_small = pages_written(sqlite_home, lambda: imported(ctx, "second", 200))
    imported(ctx, "third", 2_000)
    into_large = pages_written(sqlite_home, lambda: imported(ctx, "fourth", 200))

    assert 0 < into_large < 1.5 * into_small


def test_an_undo_in_bulk_takes_its_words_out_of_the_text_index(sqlite_home, ctx):
    remember(ctx, "Rain is due on Friday.")

    runs.undo(ctx, imported(ctx, "a", tombstones.BULK, WORD))

    assert health.index_problems(ctx) == []
    with ctx.read() as tx:
        assert not any(
            WORD[4:].encode() in block for (block,) in tx.connection.execute("SELECT block FROM postings_data")
        )


def test_words_that_an_interrupted_undo_left_reach_no_backup_and_go_with_the_next_erase(sqlite_home, ctx):
    run_id = imported(ctx, "a", tombstones.BULK, WORD)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runs.undo(ctx, run_id, interrupt)

    assert WORD[4:].encode() not in backups.create(ctx).path.read_bytes()
    lifecycle.erase(ctx, remember(ctx, WORD).id)
    assert WORD[4:].encode() not in sqlite_home.bytes_on_disk()
    assert health.index_problems(ctx) == []
