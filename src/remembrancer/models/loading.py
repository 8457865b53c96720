"""Loading a model in the background, so that callers can choose how long to wait for it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from remembrancer.errors import ModelError

T = TypeVar("T")

RETRY_SECONDS = 5.0


class Loader(Generic[T]):
    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._loading: Future[T] | None = None
        self._failed_at = -RETRY_SECONDS

    @property
    def has_started(self) -> bool:
        return self._loading is not None

    @property
    def loaded(self) -> T | None:
        """The model, if it is ready."""
        loading = self._loading
        return loading.result() if loading and loading.done() and not loading.exception() else None

    def start(self) -> Future[T]:
        """Begin loading, or try again a while after a failure."""
        with self._lock:
            loading = self._loading
            has_failed = loading is not None and loading.done() and loading.exception()
            if loading is None or (has_failed and time.monotonic() > self._failed_at + RETRY_SECONDS):
                loading = self._loading = in_thread(self._attempt)
            return loading

    def get(self, patience: float | None = None) -> T:
        """Raises `ModelError` if loading fails, or takes more seconds than `patience`."""
        try:
            return self.start().result(patience)
        except TimeoutError:
            raise ModelError("The embedding model is still loading or downloading.") from None

    def _attempt(self) -> T:
        try:
            return self._load()
        except Exception:
            self._failed_at = time.monotonic()
            raise


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's threads, this one cannot keep the process alive when the model hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True, name="remembrancer-model").start()
    return future
