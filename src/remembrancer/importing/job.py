"""One import: it stores what the readers hand it, in transactions short enough that others can keep saving."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from remembrancer.context import Context
from remembrancer.errors import Forbidden, InvalidInput, RemembrancerError
from remembrancer.importing.report import Report
from remembrancer.memory import checks, runs
from remembrancer.records.caller import DEFAULT_NAMESPACE
from remembrancer.records.forgetting import ERASED_CAUSE
from remembrancer.storage.transaction import Transaction

# Work is measured in characters of text, and a record costs as much as this many.
RECORD_WEIGHT = 1_000
BATCH_WEIGHT = 250_000


class OutOfTime(Exception):
    """The job's deadline has passed. `finish` stores what was added so far."""


class Pending(Protocol):
    """Something that was read and checked, and waits to be stored."""

    @property
    def weight(self) -> int: ...

    def store(self, job: "Job", tx: Transaction) -> None:
        """Store what is new, unless this is a dry run, and tell the report."""


class Job:
    def __init__(
        self, ctx: Context, report: Report, namespace: str | None = None, project: str = "", kind: str = "import"
    ) -> None:
        ctx.caller.require_write()
        self.ctx = ctx
        self.report = report
        self.dry_run = report.dry_run
        self.namespace = ctx.caller.namespace(namespace)
        self.project = checks.label("project", project)
        self.zone = ctx.zone()
        self.kind = kind
        # Whether to bring back what was erased here, which an import otherwise leaves out.
        self.include_erased = False
        self.run_id: str | None = None
        # On the monotonic clock.
        self.deadline = float("inf")
        self._met: set[str] = set()
        self._pending: list[tuple[str, Pending]] = []
        self._weight = 0

    def namespace_for(self, name: str | None) -> str:
        """Where a record goes that another product kept in this namespace."""
        return self.namespace if name in (None, DEFAULT_NAMESPACE) else self.ctx.caller.namespace(name)

    def meet(self, key: str) -> bool:
        """Note a key, and say whether it is the first time in this import."""
        is_first = not self.has_met(key)
        self._met.add(key)
        return is_first

    def has_met(self, key: str) -> bool:
        return key in self._met

    def spares(self, cause_id: str) -> bool:
        """Whether a cause hides nothing of this import: its own archive says what it hid, or it was asked back."""
        return self.has_met(f"stored {cause_id}") or (self.include_erased and cause_id.startswith(ERASED_CAUSE))

    def would_repeat(self, key: str) -> bool:
        """A dry run cannot find in the store what it would have stored a moment ago."""
        return self.dry_run and not self.meet(key)

    @contextmanager
    def attempt(self, where: object) -> Iterator[None]:
        """A bad record is reported, and the rest still load."""
        try:
            yield
        except (InvalidInput, Forbidden) as error:
            self.report.refuse(where, error)

    def add(self, where: str, entry: Pending) -> None:
        self._pending.append((where, entry))
        self._weight += entry.weight
        if self._weight >= BATCH_WEIGHT:
            self.flush()
            self.check_time()

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def flush(self) -> None:
        pending, self._pending, self._weight = self._pending, [], 0
        if not pending:
            return
        with self.ctx.read() if self.dry_run else self.ctx.write(self._run()) as tx:
            for where, entry in pending:
                with self.attempt(where), self._all_or_nothing(tx):
                    entry.store(self, tx)

    @contextmanager
    def _all_or_nothing(self, tx: Transaction) -> Iterator[None]:
        stored = self.report.stored.copy()
        try:
            with tx.savepoint():
                yield
        except RemembrancerError:
            self.report.stored = stored
            raise

    def finish(self) -> None:
        self.flush()
        if self.dry_run:
            return
        report, run_id = self.report, self._run()
        counts = {"stored": report.stored.total(), "skipped": report.skipped.total(), "errors": report.refused}
        with self.ctx.write() as tx:
            runs.finish(self.ctx, tx, run_id, counts)
        report.run_id = run_id
        self.ctx.embeddings.work_waiting.set()

    def _run(self) -> str:
        if self.run_id is None:
            with self.ctx.write() as tx:
                self.run_id = runs.begin(self.ctx, tx, self.kind, self.ctx.caller.namespaces).id
        return self.run_id
