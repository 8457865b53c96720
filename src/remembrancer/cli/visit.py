"""A command that runs inside a server. It borrows the store, and what it prints is kept for its own process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from io import StringIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from remembrancer.context import Context


@dataclass(frozen=True)
class Visit:
    ctx: Context
    # Of the terminal that the command was typed in.
    columns: int
    is_styled: bool
    printed: StringIO = field(default_factory=StringIO)
    warned: StringIO = field(default_factory=StringIO)


# Each thread has its own, so commands can run side by side.
_visit: ContextVar[Visit | None] = ContextVar("visit", default=None)


def current_visit() -> Visit | None:
    return _visit.get()


@contextmanager
def visiting(visit: Visit) -> Iterator[None]:
    token = _visit.set(visit)
    try:
        yield
    finally:
        _visit.reset(token)
