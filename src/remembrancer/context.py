"""What every core function is handed: the store, the model, the settings, a caller and a clock."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self
from zoneinfo import ZoneInfo

from remembrancer.embeddings import Embeddings
from remembrancer.records.caller import Caller
from remembrancer.settings import Settings
from remembrancer.storage.leases import Lease
from remembrancer.storage.store import Store
from remembrancer.storage.transaction import Transaction

Clock = Callable[[], datetime]
# Told how much is done, and the total if it is known.
Progress = Callable[[int, int | None], None]
# Opens a transaction that writes.
Writer = Callable[[], AbstractContextManager[Transaction]]


def system_clock() -> datetime:
    return datetime.now(UTC)


def no_progress(done: int, total: int | None) -> None:
    pass


@dataclass(frozen=True)
class Context:
    store: Store
    embeddings: Embeddings
    settings: Settings
    caller: Caller
    # Brings what is derived up to date at the end of a write. Its rules live above this layer.
    follow: Callable[["Context", Transaction], None]
    # Has the judges read a small backlog, by a deadline on the monotonic clock. Likewise.
    catch_up: Callable[["Context", float], None]
    now: Clock = system_clock

    def acting_as(self, caller: Caller) -> Self:
        return replace(self, caller=caller)

    def every_user(self) -> list[Self]:
        """For work that the store's owner or a background worker does on behalf of all."""
        return [self.acting_as(Caller(user)) for user in self.store.engine.users()]

    def read(self) -> AbstractContextManager[Transaction]:
        return self.store.transaction(self.caller.user, "read")

    @contextmanager
    def write(self, run_id: str | None = None) -> Iterator[Transaction]:
        """A durable transaction. With a run's id, everything that it changes can be undone."""
        self.caller.require_write()
        with self.store.transaction(self.caller.user, "write", run_id) as tx:
            yield tx
            self.follow(self, tx)

    @contextmanager
    def note(self) -> Iterator[Transaction]:
        """A write for what can be worked out again. It neither waits long for the store nor for the disk."""
        with self.store.transaction(self.caller.user, "note") as tx:
            yield tx
            self.follow(self, tx)

    def lease(self, name: str) -> Lease:
        return Lease(self.store, self.caller.user, name, self.now)

    def zone(self, tx: Transaction | None = None) -> ZoneInfo:
        """The user's time zone. Pass the open transaction, if there is one."""
        if tx is None:
            with self.read() as tx:
                return self.zone(tx)
        return ZoneInfo(tx.timezone() or self.settings.timezone)

    def local_now(self, tx: Transaction | None = None) -> datetime:
        return self.now().astimezone(self.zone(tx))
