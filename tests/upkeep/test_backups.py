"""Snapshots of a SQLite store, and going back to one."""

import shutil
import subprocess
import sys
import threading

import pytest

from remembrancer.access import credentials, keys
from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.memory import editing, lifecycle, notebook, runs
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Details
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Message
from remembrancer.storage import migrations
from remembrancer.storage.sqlite import snapshots
from remembrancer.storage.sqlite.restoring import Difference
from remembrancer.upkeep import backups, health
from tests.support.exports import chatgpt_chat, stored, texts, upload
from tests.support.filling import fill, remember
from tests.support.home import NO_MODEL


def reasons(ctx):
    return [each.reason for each in backups.newest_first(ctx.settings)]


def disk_full(*arguments):
    raise StorageError("The disk is full.")


def spoil(path, start, length):
    """In another process, since closing the file here would drop this one's locks."""
    script = f"f = open({str(path)!r}, 'rb+'); f.seek({start}); f.write(b'?' * {length}); f.close()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_one_snapshot_a_day_is_taken_and_the_oldest_go(sqlite_home):
    ctx = sqlite_home.context(backups_kept=2, **NO_MODEL)
    assert backups.daily(ctx) is None
    remember(ctx, "Something")
    backups.create(ctx)
    taken = []
    for _ in range(6):
        taken.append(backups.daily(ctx))
        sqlite_home.clock.advance(hours=12, minutes=1)

    assert [each is not None for each in taken] == [True, False] * 3
    assert backups.newest_first(ctx.settings)[:2] == [taken[4], taken[2]]
    assert reasons(ctx) == ["daily", "daily", "manual"]
    assert backups.daily(sqlite_home.context(backups_kept=0)) is None


def test_a_snapshot_comes_before_a_migration_and_restores_into_the_new_format(
    sqlite_home, local, tmp_path, monkeypatch
):
    remember(local, "Before")
    schema = shutil.copytree(migrations._SCHEMA, tmp_path / "schema")
    (folder := schema / f"{migrations.FORMAT_VERSION + 1:03}").mkdir()
    (folder / "more.sql").write_text("CREATE TABLE more (user_id TEXT);")
    monkeypatch.setattr(migrations, "_SCHEMA", schema)
    monkeypatch.setattr(migrations, "FORMAT_VERSION", migrations.FORMAT_VERSION + 1)

    upgraded = sqlite_home.context(**NO_MODEL)
    remember(upgraded, "After")
    [snapshot] = backups.newest_first(upgraded.settings)
    assert snapshot.reason == "before-upgrade" and b"CREATE TABLE more" not in snapshot.path.read_bytes()
    backups.restore(upgraded.settings, snapshot.name)

    assert texts(upgraded) == ["Before"]
    with upgraded.read() as tx:
        assert tx.connection.execute("SELECT * FROM more") == []


def test_a_restore_says_what_it_rolls_back_and_can_itself_be_undone(local):
    shed = fill(local)
    before, backup = stored(local), backups.create(local)
    remember(local, "Newer")
    editing.edit(local, shed.id, Details(content="The shed is gone."))
    after = stored(local)

    planned = backups.restore(local.settings, backup.name, dry_run=True)
    assert (stored(local), reasons(local)) == (after, ["manual"])

    done = backups.restore(local.settings, backup.name)
    assert planned.rolled_back == done.rolled_back == {"memories": Difference(added=1, changed=1, deleted=0)}
    assert stored(local) == before and not health.index_problems(local)

    backups.restore(local.settings, done.kept.name)
    assert stored(local) == after


def test_keys_revoked_and_items_forgotten_since_stay_so(local):
    revoked, older = keys.create(local), remember(local, "The bike lock is at the station.")
    message_log.log(local, [Line("user", "My sister Imogen lives in Tromsø."), Line("user", "It rained.")])
    backup = backups.create(local)
    keys.revoke(local, revoked.credential.id)
    newer_key = keys.create(local)
    lifecycle.forget(local, older.id, "trashed")
    lifecycle.forget(local, remember(local, "My sister Imogen lives in Tromsø.").id)

    assert backups.restore(local.settings, backup.name).still_forgotten == 2

    assert [bool(credentials.authenticate(local, each.token, ["key"])) for each in (revoked, newer_key)] == [
        False,
        True,
    ]
    assert (texts(local), texts(local, "trashed")) == ([], [older.content])
    assert [each.hidden for each in stored(local, Message)] == [True, False]


def test_a_running_server_sees_the_restored_store_and_none_of_its_cached_vectors(sqlite_home):
    ctx, server = sqlite_home.context(), sqlite_home.server()
    dog = server.remember(content="My dog is a beagle called Biscuit.")["id"]
    health.reindex(ctx)
    backup = backups.create(ctx)
    server.remember(content="I play the cello on Sundays.")
    assert server.recall(query="which musical instrument do I play?")["hits"]

    sqlite_home.run("backups", "restore", backup.name, input="n", status=1)
    assert len(texts(ctx)) == 2
    assert "memories: 1 added since" in sqlite_home.run("backups", "restore", backup.name, "--yes").stdout

    peanuts = server.remember(content="I am allergic to peanuts.")["id"]
    assert "cello" not in str(server.recall(query="which musical instrument do I play?"))
    assert server.recall(query="我对什么食物过敏？")["hits"][0]["id"] == peanuts
    assert server.recall(query="我的狗叫什么名字？")["hits"][0]["id"] == dog
    assert [each["reason"] for each in sqlite_home.json("backups")["backups"]].count("before-restore") == 1


def test_no_save_beside_a_restore_is_lost_from_both_stores(sqlite_home, local):
    remember(local, "Before")
    backup, writer, saved, stop = backups.create(local), sqlite_home.context(**NO_MODEL), [], threading.Event()

    def keep_saving():
        while not stop.wait(0.002):
            saved.append(remember(writer, f"Save {len(saved)}").content)

    thread = threading.Thread(target=keep_saving)
    thread.start()
    try:
        done = backups.restore(local.settings, backup.name)
    finally:
        stop.set()
        thread.join()
    survivors = texts(local)
    backups.restore(local.settings, done.kept.name)

    assert saved and sorted(survivors + texts(local)) == sorted(["Before", "Before", *saved])


BOAT = "My boat is called Xochiquetzal."


def test_erasing_reaches_into_every_backup_and_keeps_the_rest_of_each(sqlite_home, local):
    remember(local, "Kept for good")
    earlier = backups.create(local)
    untouched = earlier.path.read_bytes()
    message_log.log(local, [Line("user", BOAT), Line("user", "I started learning the cello last week.")])
    night.run(local)
    [boat] = [each for each in stored(local) if "Xochi" in each.content]
    backups.daily(local)
    later = backups.create(local)
    names = [each.name for each in backups.newest_first(local.settings)]
    assert "Xochi" in str(stored(local, DiaryEntry))

    lifecycle.erase(local, boat.id)

    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()
    assert [each.name for each in backups.newest_first(local.settings)] == names
    assert earlier.path.read_bytes() == untouched
    assert backups.restore(local.settings, later.name).rolled_back.keys() <= {"diary"}
    assert "cello" in str(stored(local, DiaryEntry)) and not health.index_problems(local)


def test_erasing_finds_what_only_the_backup_still_has(sqlite_home, local):
    undone = upload(local, [chatgpt_chat("a", (BOAT, "2024-01-01"))]), upload(local, [{"id": "1", "memory": BOAT}])
    night.run(local)
    backups.create(local)
    for report in undone:
        runs.undo(local, report.run_id)

    lifecycle.erase(local, remember(local, BOAT).id)

    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()


def test_erasing_a_namespace_reaches_its_pages_and_no_other_user(sqlite_home, local):
    other = local.acting_as(Caller("other"))
    notebook.write(local, "Boat", BOAT, "sailing")
    remember(other, "Theirs", namespace="sailing")
    backup = backups.create(local)

    lifecycle.erase_namespace(local, "sailing")

    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()
    backups.restore(local.settings, backup.name)
    assert texts(other) == ["Theirs"]


def test_what_an_erased_memory_hid_stays_hidden_in_a_backup_that_never_had_the_memory(local):
    message_log.log(local, [Line("user", BOAT)])
    backup = backups.create(local)
    lifecycle.erase(local, remember(local, BOAT).id)

    backups.restore(local.settings, backup.name)

    assert [each.hidden for each in stored(local, Message)] == [True]


def test_a_message_that_erasing_only_hid_is_kept_in_a_backup_that_had_learned_from_it(local):
    message_log.log(local, [Line("user", BOAT)])
    night.run(local)
    boat = remember(local, BOAT)
    backup = backups.create(local)
    lifecycle.erase(local, boat.id)

    backups.restore(local.settings, backup.name)

    assert [(each.derived, each.hidden) for each in stored(local)] == [(True, True)]
    assert [each.hidden for each in stored(local, Message)] == [True]


def test_a_damaged_backup_goes_at_an_erase_but_never_the_last_without_a_new_one(sqlite_home, local):
    boat = remember(local, BOAT)
    spoil(backups.create(local).path, 0, 100)

    lifecycle.erase(local, boat.id)

    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()
    assert reasons(local) == ["daily"]


def test_a_snapshot_being_taken_during_an_erase_does_not_keep_it(sqlite_home, local, monkeypatch):
    boat, other = remember(local, BOAT), sqlite_home.context(**NO_MODEL)
    eraser, check = threading.Thread(target=lifecycle.erase, args=(other, boat.id)), snapshots.damage_in

    def erase_meanwhile(path):
        if eraser.ident is None:
            eraser.start()
            eraser.join(0.5)
        return check(path)

    monkeypatch.setattr(snapshots, "damage_in", erase_meanwhile)
    backups.create(local)
    eraser.join()

    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()
    assert reasons(local) == ["manual"]


def test_with_no_room_the_backups_are_kept_and_cleared_at_the_next_upkeep(sqlite_home, local, monkeypatch):
    boat = remember(local, BOAT)
    backups.create(local)

    with (
        monkeypatch.context() as patch,
        pytest.raises(StorageError, match=r"It is erased from the store.*disk is full"),
    ):
        patch.setattr(snapshots.Snapshots, "rewrite", disk_full)
        lifecycle.erase(local, boat.id)
    assert reasons(local) == ["manual"]

    local.store.engine.scrub()
    assert b"ochiquetz" not in sqlite_home.bytes_on_disk()


def test_a_backup_that_was_kept_elsewhere_brings_back_nothing_erased(sqlite_home, local):
    boat = remember(local, BOAT)
    backup = backups.create(local)
    elsewhere = backup.path.read_bytes()
    lifecycle.erase(local, boat.id)
    backup.path.write_bytes(elsewhere)

    backups.restore(local.settings, backup.name)

    assert stored(local) == [] and b"ochiquetz" not in sqlite_home.bytes_on_disk()


@pytest.mark.parametrize(("start", "length", "is_open"), [(0, 4096, False), (0, 4096, True), (8192, 200_000, True)])
def test_doctor_names_the_way_back_from_damage_and_the_damaged_file_is_kept(sqlite_home, local, start, length, is_open):
    key = keys.create(local)
    remember(local, "Precious")
    backup = backups.create(local)
    keys.revoke(local, key.credential.id)
    local.store.close()
    if is_open:
        assert texts(local) == ["Precious"]
    spoil(sqlite_home.path / "remembrancer.db", start, length)

    assert f"remembrancer backups restore {backup.name}" in sqlite_home.run("doctor", status=1, **NO_MODEL).stdout
    with pytest.raises(StorageError):
        backups.create(local)
    done = sqlite_home.json("backups", "restore", backup.name, "--yes")

    [kept] = backups.damaged_files(local.settings)
    assert str(kept) == done["kept"] and kept.read_bytes()[start : start + length] == b"?" * length
    remember(local, "Afterwards")
    assert texts(local) == ["Afterwards", "Precious"] and local.store.engine.problems() == []
    assert credentials.authenticate(local, key.token, ["key"]) is None
    with local.read() as tx:
        assert tx.connection.execute("PRAGMA journal_mode") == [("wal",)]


def test_a_deleted_store_can_be_restored(sqlite_home, local):
    remember(local, "Precious")
    backup = backups.create(local)
    local.store.close()
    (sqlite_home.path / "remembrancer.db").unlink()

    backups.restore(local.settings, backup.name)

    assert texts(local) == ["Precious"]


def test_a_restore_that_fails_changes_nothing(local, monkeypatch):
    remember(local, "Older")
    good, bad = backups.create(local), backups.create(local)
    remember(local, "Newer")
    spoil(bad.path, 8192, 50_000)

    with pytest.raises(StorageError, match="is damaged"):
        backups.restore(local.settings, bad.name)
    with pytest.raises(NotFound, match="lists them"):
        backups.restore(local.settings, "../remembrancer")
    monkeypatch.setattr(snapshots.Snapshots, "take", disk_full)
    with pytest.raises(StorageError, match="disk is full"):
        backups.restore(local.settings, good.name)
    assert texts(local) == ["Newer", "Older"]


def test_on_postgres_it_says_how_to_back_up(postgres_home):
    ctx = postgres_home.context()

    assert backups.daily(ctx) is None
    with pytest.raises(InvalidInput, match="--all-users"):
        backups.create(ctx)
