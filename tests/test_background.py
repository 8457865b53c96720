import threading
from datetime import timedelta

from remembrancer import background
from remembrancer.errors import StorageError
from remembrancer.memory import runs
from remembrancer.memory.conversations import message_log
from remembrancer.nightly import night
from remembrancer.storage import leases
from tests.support.home import NO_MODEL


def test_a_failing_scrub_is_not_tried_again_at_every_round(sqlite_home, monkeypatch):
    ctx, scrubs, rounds = sqlite_home.context(**NO_MODEL), [], threading.Semaphore(0)

    def scrub():
        scrubs.append(1)
        raise StorageError("The disk is full.")

    monkeypatch.setattr(background, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(ctx.store.engine, "scrub", scrub)
    monkeypatch.setattr(ctx.store, "tune_indexes", lambda wait: rounds.release())
    worker = background.Worker(ctx)
    worker.start()
    assert all(rounds.acquire(timeout=30) for _ in range(3))
    worker.stop()
    assert scrubs == [1]


def test_a_pass_stops_once_another_holds_its_lease(sqlite_home, monkeypatch):
    ctx, clock = sqlite_home.context(), sqlite_home.clock
    clock.set("2026-03-11T12:00:00+00:00")
    lines = [message_log.Line("user", "I went rowing.", created_at=ctx.now() - timedelta(days=ago)) for ago in (3, 2)]
    message_log.log(ctx, lines)

    def sleep_through_the_lease(done, total):
        clock.set("2026-03-11T13:00:00+00:00")
        assert ctx.lease(runs.NIGHTLY).take()
        monkeypatch.setattr(leases.time, "monotonic", lambda now=leases.time.monotonic: now() + 3600)

    assert night.run(ctx, progress=sleep_through_the_lease).counts["messages_read"] == 1
