"""A server answers an erase once the store's own file is clear. The backups follow."""

import threading

import pytest

from remembrancer.background import Worker
from remembrancer.errors import StorageError
from remembrancer.memory import lifecycle
from remembrancer.upkeep import backups, doctor
from tests.support.filling import remember
from tests.support.home import NO_MODEL
from tests.support.postgres import wait_until

BOAT, MARK = "My boat is called Xochiquetzal.", b"ochiquetz"


def test_the_reply_does_not_wait_for_the_backups_and_they_follow_at_once(sqlite_home, local, monkeypatch):
    first, boat = remember(local, "The shed is green."), remember(local, BOAT)
    backup, snapshots, may_go_on = backups.create(local), local.store.engine.snapshots, threading.Event()
    erase_in_all = snapshots.erase_in_all
    monkeypatch.setattr(snapshots, "erase_in_all", lambda: may_go_on.wait(60) and erase_in_all())
    monkeypatch.setattr("remembrancer.background._POLL_SECONDS", 3600)
    worker = Worker(local, settling=3600)
    sqlite_home.cleanup.callback(worker.stop)
    worker.start()

    lifecycle.erase(local, first.id)
    lifecycle.erase(local, boat.id)

    assert sqlite_home.bytes_on_disk().count(MARK) == backup.path.read_bytes().count(MARK) > 0
    may_go_on.set()
    wait_until(lambda: not local.store.engine.needs_scrub())
    assert MARK not in sqlite_home.bytes_on_disk()


@pytest.fixture
def left_by_a_killed_server(sqlite_home, local):
    boat = remember(local, BOAT)
    backups.create(local)
    local.store.clear_backups_soon = lambda: None
    lifecycle.erase(local, boat.id)
    assert MARK in sqlite_home.bytes_on_disk()


@pytest.mark.usefixtures("left_by_a_killed_server")
def test_the_next_command_clears_the_backups(sqlite_home):
    sqlite_home.run("stats", **NO_MODEL)

    assert MARK not in sqlite_home.bytes_on_disk()


@pytest.mark.usefixtures("left_by_a_killed_server")
def test_doctor_tells_of_backups_that_cannot_be_cleared(local, monkeypatch):
    def disk_full():
        raise StorageError("The disk is full.")

    monkeypatch.setattr(local.store.engine.snapshots, "erase_in_all", disk_full)

    [finding] = [each for each in doctor.examine(local) if each.check == "backups"]

    assert not finding.ok and "may still be on the disk (The disk is full)" in finding.detail
