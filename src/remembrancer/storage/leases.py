"""Leases give a piece of background work to one process, and lapse when that process dies."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from types import TracebackType
from typing import Self

from remembrancer.errors import StorageError
from remembrancer.records.base import Record
from remembrancer.storage.store import Store

TERM = timedelta(seconds=20)


@dataclass(frozen=True, kw_only=True)
class _Claim(Record):
    table = "leases"

    holder: str
    expires_at: datetime


class Lease:
    """Call `take` before the work and between its steps. Leaving the `with` block gives the lease up."""

    def __init__(self, store: Store, user: str, name: str, clock: Callable[[], datetime]) -> None:
        self._store = store
        self._user = user
        self._name = name
        self._clock = clock
        self._holder = uuid.uuid4().hex
        self._renew_at: float | None = None

    def take(self) -> bool:
        """Claim or renew the lease. False when another process holds it."""
        if self._renew_at is not None and time.monotonic() < self._renew_at:
            return True
        with self._store.transaction(self._user, "write") as tx:
            now = self._clock()
            claim = tx[_Claim].get(self._name)
            # A claim that ends too far ahead was made before the clock was set back.
            if claim and claim.holder != self._holder and now < claim.expires_at <= now + 2 * TERM:
                self._renew_at = None
                return False
            tx[_Claim].put(_Claim(id=self._name, holder=self._holder, expires_at=now + TERM))
        self._renew_at = time.monotonic() + TERM.total_seconds() / 4
        return True

    def wait(self) -> None:
        while not self.take():
            time.sleep(0.2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._renew_at is not None:
            # If this fails, the lease lapses by itself.
            with suppress(StorageError), self._store.transaction(self._user, "write") as tx:
                tx[_Claim].delete(*tx[_Claim].ids(id=self._name, holder=self._holder))
