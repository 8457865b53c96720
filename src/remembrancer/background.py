"""The work that a long-running process does between calls. Leases keep processes from doing it twice."""

import logging
import threading
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.memory import health
from remembrancer.text.secrets import find_secret

_POLL_SECONDS = 20.0
_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="remembrancer-worker")
        self._starting = threading.Lock()

    def start(self) -> None:
        """Load the model and begin. Does nothing the second time."""
        if self._starting.acquire(blocking=False):
            self._ctx.embeddings.start()
            self._thread.start()

    def stop(self, patience: float = 2.0) -> None:
        self._stopping.set()
        self._ctx.embeddings.work_waiting.set()
        if self._thread.is_alive():
            self._thread.join(patience)

    def _run(self) -> None:
        # The first long token makes the secret patterns load, which no save should wait for.
        find_secret("x1" * 20)
        wake = self._ctx.embeddings.work_waiting
        while not self._stopping.is_set():
            wake.clear()
            try:
                self._round()
            except Exception:
                _log.exception("Background work failed, and will be tried again.")
            wake.wait(_POLL_SECONDS)

    def _round(self) -> None:
        # Expected failures show in `doctor`, the health tools and recall's notice.
        with suppress(RemembrancerError):
            self._ctx.store.engine.scrub()
            for user in health.every_user(self._ctx):
                with suppress(RemembrancerError):
                    health.embed_backlog(user, self._stopping.is_set)
