"""What a database engine must provide. All other SQL is shared.

Shared SQL marks parameters with `?`, and tests a column against a Python list with `= ANY(?)`.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from remembrancer.records.items import Kind
from remembrancer.storage.sqlite.snapshots import Snapshots

Row = tuple[Any, ...]
Numbers = NDArray[np.int64]
# A vector scaled so that its largest component is ±127. Both engines hold these values exactly.
Code = NDArray[np.int8]
# "read" sees one snapshot. "write" excludes the user's other writers and is durable on return.
# "note" is a write that may be lost, for what can be made again: it neither syncs nor waits long for the lock.
Mode = Literal["read", "write", "note"]


@dataclass(frozen=True)
class Partition:
    """One kind of item in one namespace. The tables call it a shelf."""

    number: int
    namespace: str
    kind: Kind
    passages: int


class PassageTerms(NamedTuple):
    partition: int
    passage: int
    terms: Sequence[str]


class TextIndex(Protocol):
    """Finds passages by term. An entry's terms are distinct."""

    def add(self, entries: Sequence[PassageTerms]) -> None: ...

    def remove(self, entries: Sequence[PassageTerms]) -> None: ...

    def postings(self, partition: int, terms: Sequence[str], limit: int | None) -> list[Numbers]:
        """For each term, the passages that hold it: the newest `limit` of them."""

    def size(self, partition: int) -> int:
        """How many pairs of term and passage are indexed."""


class VectorIndex(Protocol):
    def add(self, rows: Sequence[tuple[int, int, Code]]) -> None:
        """Store (partition, passage, code) rows."""

    def remove(self, passages: Sequence[int]) -> None: ...

    def clear(self) -> None: ...

    def fetch(self, passages: Sequence[int]) -> dict[int, Code]: ...

    def nearest(
        self, partitions: Sequence[Partition], code: Code, limit: int, among: Sequence[int] | None
    ) -> list[int]:
        """Passages by falling cosine. Without `among`, some may have been removed since."""

    def size(self) -> int: ...


class Connection(Protocol):
    """One open transaction of one user."""

    @property
    def text(self) -> TextIndex: ...

    @property
    def vectors(self) -> VectorIndex: ...

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]: ...

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def reserve(self, count: int) -> range:
        """Numbers above all that this user was given before."""

    def note_erasure(self) -> None:
        """Record that this transaction deletes something that `Engine.scrub` must clear from the disk."""


class Engine(Protocol):
    """Opening one brings its schema up to date. Failures are raised as `StorageError`."""

    name: str
    # Where the data is, with no password.
    location: str

    @property
    def snapshots(self) -> Snapshots | None:
        """The store's backups. None where the database's operator takes them."""

    def transaction(self, user: str, mode: Mode) -> AbstractContextManager[Connection]:
        """A write makes sure that the user's row exists."""

    def users(self) -> list[str]: ...

    def scrub(self, *, backups: bool = True, wait: bool = True) -> None:
        """Clear what was erased from the disk, as far as the engine can. Does nothing if nothing was.

        Without `wait`, it fails at once if another process is at it.
        """

    def needs_scrub(self) -> bool:
        """Whether something erased may still be on the disk."""

    def reset_indexes(self) -> None:
        """Replace all users' indexes with empty ones."""

    def problems(self) -> list[str]:
        """Damage that the engine's own checks find."""

    def close(self) -> None: ...
