"""Restarts, failovers, lost replies and stalls."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from remembrancer.errors import OutcomeUnknown, StorageError
from remembrancer.memory.drafts import Draft
from remembrancer.memory.saving import save
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.storage.postgres import engine as postgres
from remembrancer.storage.postgres import pool as postgres_pool
from tests.support.postgres import wait_until
from tests.support.relay import Relay

GATE = Draft(content="The gate sticks in wet weather.")
FENCE = Draft(content="The fence needs paint.")


def stored(ctx):
    with ctx.read() as tx:
        return sorted(memory.content for memory in tx[Memory].scan())


@pytest.fixture
def relay(cluster):
    with Relay(cluster) as relay:
        yield relay


@pytest.fixture
def relayed(home_at, relay, database, monkeypatch):
    monkeypatch.setattr(postgres, "INQUIRY_SECONDS", 2)
    return home_at(relay.url(database)).context()


def test_calls_fail_while_the_server_is_down_and_work_as_soon_as_it_is_back(home_at, own_cluster):
    idle, busy = (home_at(own_cluster.url()).context() for _ in range(2))
    save(idle, GATE)
    own_cluster.stop()
    with pytest.raises(StorageError, match="Cannot connect"):
        save(busy, FENCE)
    own_cluster.start()
    assert save(busy, FENCE).created
    assert stored(idle) == [FENCE.content, GATE.content]


def test_a_save_survives_a_crash_though_the_server_commits_lazily_by_default(home_at, own_cluster):
    own_cluster.configure(synchronous_commit="off", wal_writer_delay="10s")
    ctx = home_at(own_cluster.url()).context()
    save(ctx, GATE)
    own_cluster.stop("immediate")
    own_cluster.start()
    assert stored(ctx) == [GATE.content]


def test_a_connection_that_went_quiet_is_replaced(relayed, relay, monkeypatch):
    monkeypatch.setattr(postgres, "PROMPT_SECONDS", 1)
    save(relayed, GATE)
    relay.silence()
    assert stored(relayed) == [GATE.content]


def test_a_commit_whose_reply_was_lost_is_found_and_acknowledged(relayed, relay):
    relay.fault = "reply lost"
    assert save(relayed, GATE).created
    assert relay.fault is None
    assert stored(relayed) == [GATE.content]


def test_a_commit_that_never_arrived_is_reported_as_no_change(relayed, relay):
    relay.fault = "request lost"
    with pytest.raises(StorageError, match="Nothing was changed") as caught:
        save(relayed, GATE)
    assert not isinstance(caught.value, OutcomeUnknown)
    assert stored(relayed) == []


@pytest.mark.parametrize("fault", ["reply lost", "request lost"])
def test_an_unknown_outcome_is_reported_and_safe_to_retry(relayed, relay, fault):
    old = save(relayed, GATE).memory
    correction = Draft(content="The gate is mended.", replaces=old.id)
    relay.fault, relay.stays_down_after_fault = fault, True
    with pytest.raises(OutcomeUnknown, match="may or may not be stored"):
        save(relayed, correction)
    relay.is_down = False
    assert save(relayed, correction).created == (fault == "request lost")
    with relayed.read() as tx:
        assert [memory.content for memory in tx[Memory].find(status="active")] == [correction.content]
        assert tx[Memory].count() == 2


def test_a_receipt_crowded_out_by_later_writes_is_not_taken_for_a_failure(relayed, relay, monkeypatch):
    monkeypatch.setattr(postgres, "RECEIPTS_KEPT", 1)
    relay.fault = "reply lost"
    with pytest.raises(OutcomeUnknown):
        save(relayed, GATE)


def test_a_commit_that_no_standby_confirmed_is_never_acknowledged(home_at, own_cluster, monkeypatch):
    monkeypatch.setattr(postgres, "COMMIT_SECONDS", 1.5)
    monkeypatch.setattr(postgres, "INQUIRY_SECONDS", 1)
    ctx = home_at(own_cluster.url()).context()
    own_cluster.configure(synchronous_standby_names="absent")
    own_cluster.execute("CHECKPOINT")
    cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with ThreadPoolExecutor() as threads:
        saving = threads.submit(save, ctx, GATE)
        # The first wait is cancelled, which the server reports as success. The inquiry's wait never ends.
        wait_until(lambda: own_cluster.execute(cancel))
        assert isinstance(saving.exception(), OutcomeUnknown)


def test_a_write_that_hid_a_failed_statement_is_not_acknowledged(plain_home):
    with pytest.raises(StorageError, match="Nothing was changed"), plain_home.context().write() as tx:
        tx.set_timezone("Asia/Tokyo")
        with suppress(Exception):
            tx.connection.execute("SELECT 1 / 0")


def test_a_stalled_writer_loses_the_lock_and_its_changes(plain_home, monkeypatch):
    stalled, other = plain_home.context(), plain_home.context()
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="Nothing was changed"):
        patch.setattr(postgres, "STALL_SECONDS", 0.5)
        with stalled.write() as tx:
            patch.undo()
            tx.set_timezone("Asia/Tokyo")
            assert save(other, GATE).created
    assert stalled.zone().key == "UTC"


def test_a_writer_gives_up_on_a_lock_that_stays_held(plain_home, monkeypatch):
    monkeypatch.setattr(postgres, "WAIT_SECONDS", 0.2)
    holder, other = plain_home.context(), plain_home.context()
    with holder.write(), pytest.raises(StorageError, match="kept busy"):
        save(other, GATE)
    assert save(other, GATE).created


def test_writers_who_wait_for_one_user_do_not_hold_up_another(plain_home):
    holder, server = plain_home.context(), plain_home.context()
    with ThreadPoolExecutor(2 * postgres_pool.SIZE) as threads:
        with holder.write():
            waiting = [threads.submit(save, server, GATE) for _ in range(2 * postgres_pool.SIZE)]
            assert save(server.acting_as(Caller("other")), FENCE).created
            assert not any(each.done() for each in waiting)
        assert sum(each.result().created for each in waiting) == 1


def test_threads_that_each_need_a_second_connection_all_get_one(plain_home):
    ctx, together = plain_home.context(), threading.Barrier(postgres_pool.SIZE)

    def nested(_):
        with ctx.read():
            together.wait()
            return ctx.zone().key

    with ThreadPoolExecutor(postgres_pool.SIZE) as threads:
        assert set(threads.map(nested, range(postgres_pool.SIZE))) == {"UTC"}


def test_no_acknowledged_save_is_lost_when_the_standby_takes_over(home_at, own_cluster, cleanup):
    primary, standby = own_cluster, own_cluster.standby()
    cleanup.callback(standby.remove)
    # The engine must ask for the standby's confirmation itself.
    primary.configure(synchronous_standby_names="*", synchronous_commit="local")
    wait_until(lambda: primary.execute("SELECT sync_state FROM pg_stat_replication") == [("sync",)])
    home = home_at(f"postgresql://postgres@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres")
    servers = [home.server(), home.server()]
    acknowledged, failures, finished = [[], []], [], threading.Event()

    def write(which):
        for number in count():
            content = f"Server {which} filled crate {number}."
            while (reply := servers[which].raw("remember", content=content)).is_error and not finished.wait(0.05):
                failures.append(reply.content[0].text)
            if not reply.is_error:
                acknowledged[which].append(content)
            if finished.is_set():
                return

    def each_saves(more):
        goals = [len(saved) + more for saved in acknowledged]
        wait_until(lambda: all(len(saved) >= goal for saved, goal in zip(acknowledged, goals, strict=True)))

    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(write, which) for which in range(2)]
        try:
            each_saves(15)
            # With replication cut, a save that did not wait for the standby would be acknowledged and then lost.
            standby.configure(primary_conninfo="")
            wait_until(lambda: primary.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
            primary.stop("immediate")
            standby.promote()
            each_saves(15)
        finally:
            finished.set()
    for writer in writers:
        writer.result()

    assert stored(home.context()) == sorted(acknowledged[0] + acknowledged[1])
    assert failures
    assert all("try again" in failure for failure in failures), set(failures)
