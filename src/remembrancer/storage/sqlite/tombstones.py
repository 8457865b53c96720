"""Removing a passage's terms in place rewrites a page of the text index for each. In bulk, they are only marked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import apsw

BULK = 50
_IN_PLACE = "INSERT INTO postings (postings, rank) VALUES ('secure-delete', {})"


@contextmanager
def leaving(execute: Callable[[str], object]) -> Iterator[None]:
    """Inside a transaction, whose rollback restores the setting too. The next scrub drops them."""
    execute("UPDATE state SET has_tombstones = 1")
    execute(_IN_PLACE.format(0))
    yield
    execute(_IN_PLACE.format(1))


def drop(database: apsw.Connection) -> None:
    if database.execute("SELECT has_tombstones FROM state").get:
        database.execute("INSERT INTO postings (postings) VALUES ('optimize'); UPDATE state SET has_tombstones = 0")
