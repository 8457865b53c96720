"""The work that a long-running process does between calls. Leases keep processes from doing it twice."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night, schedule
from remembrancer.records.caller import Caller
from remembrancer.text.secrets import find_secret
from remembrancer.upkeep import backups, health

_POLL_SECONDS = 20.0
_LULL_SECONDS, _LONGEST_BURST = 0.15, 100
# A process that is started only for a moment leaves the pass to another.
_SETTLING_SECONDS = 15.0
_UPKEEP_SECONDS = 3600.0
# After a failure, which may have cost calls to a chat model or copies of the backups.
_BACK_OFF_SECONDS = 900.0
_log = logging.getLogger(__name__)


class Worker:
    """Each kind of work has a thread, so that a slow model holds up only its own."""

    def __init__(self, ctx: Context, *, settling: float = _SETTLING_SECONDS) -> None:
        self._ctx = ctx
        self._settling = settling
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=target, daemon=True, name="remembrancer-worker")
            for target in (self._keep_embedding, self._keep_judging, self._keep_nights, self._keep_scrubbing)
        ]
        self._starting = threading.Lock()
        self._upkeep_at = 0.0
        self._erased = threading.Event()
        self._has_upgraded = False
        self._retry_at: dict[str, float] = {}

    def start(self) -> None:
        """Load the model and begin. Does nothing the second time."""
        if self._starting.acquire(blocking=False):
            self._ctx.store.clear_backups_soon = self._erased.set
            self._ctx.embeddings.start()
            for thread in self._threads:
                thread.start()

    def stop(self, patience: float = 2.0) -> None:
        self._ctx.store.clear_backups_soon = None
        self._stopping.set()
        self._erased.set()
        self._ctx.embeddings.work_waiting.set()
        self._ctx.embeddings.judging_waiting.set()
        deadline = time.monotonic() + patience
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(deadline - time.monotonic(), 0))

    def _keep_embedding(self) -> None:
        # The first long token makes the secret patterns load, which no save should wait for.
        find_secret("x1" * 20)
        wake = self._ctx.embeddings.work_waiting
        while not self._stopping.is_set():
            wake.clear()
            _attempt(lambda: self._ctx.store.tune_indexes(wait=False))
            _attempt(self._embed)
            self._ctx.embeddings.judging_waiting.set()
            wake.wait(_POLL_SECONDS)

    def _keep_judging(self) -> None:
        wake = self._ctx.embeddings.judging_waiting
        while wake.wait() and not self._stopping.is_set():
            # Calls come in bursts, and should have the cores to themselves.
            for _ in range(_LONGEST_BURST):
                wake.clear()
                if self._stopping.wait(_LULL_SECONDS) or not wake.is_set():
                    break
            if self._stopping.is_set():
                return
            _attempt(self._judge)

    def _judge(self) -> None:
        for user in schedule.with_unjudged(self._ctx):
            with suppress(RemembrancerError):
                backlog.judge_all(user, self._stopping.is_set)

    def _keep_nights(self) -> None:
        pause = self._settling
        while not self._stopping.wait(pause):
            _attempt(lambda: backups.daily(self._ctx))
            _attempt(self._pass_nights)
            pause = _POLL_SECONDS

    def _keep_scrubbing(self) -> None:
        while not self._stopping.is_set():
            pause = _POLL_SECONDS
            try:
                self._ctx.store.engine.scrub()
            except Exception as error:
                _log.warning("%s", error, exc_info=not isinstance(error, RemembrancerError))
                pause = _BACK_OFF_SECONDS
            self._erased.wait(pause)
            self._erased.clear()

    def _embed(self) -> None:
        users = schedule.with_backlog(self._ctx)
        if not self._has_upgraded:
            users += schedule.with_earlier_default(self._ctx)
        for user in users:
            with suppress(RemembrancerError):
                health.embed_backlog(user, self._stopping.is_set)
        self._has_upgraded = self._ctx.embeddings.loaded is not None

    def _pass_nights(self) -> None:
        users = schedule.with_finished_days(self._ctx) | schedule.with_work_to_redo(self._ctx)
        if time.monotonic() >= self._upkeep_at:
            users |= schedule.with_upkeep(self._ctx)
            self._upkeep_at = time.monotonic() + _UPKEEP_SECONDS
        for user in sorted(users):
            if not self._stopping.is_set() and time.monotonic() >= self._retry_at.get(user, 0):
                try:
                    night.run_if_free(self._ctx.acting_as(Caller(user)), self._stopping.is_set)
                except Exception:
                    _log.exception("The nightly pass failed, and will be tried again.")
                    self._retry_at[user] = time.monotonic() + _BACK_OFF_SECONDS


def _attempt(work: Callable[[], object]) -> None:
    try:
        # Expected failures show in `doctor`, the health tools and recall's notice.
        with suppress(RemembrancerError):
            work()
    except Exception:
        _log.exception("Background work failed, and will be tried again.")
