"""What a caller says about a memory that is to be saved or edited."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import partial
from typing import Any, Self
from zoneinfo import ZoneInfo

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks
from remembrancer.records.items import MEMORY_TYPES, TYPES, MemoryType, Type
from remembrancer.text.dates.times import bare_date, parse_time

Triple = tuple[str, str, str]

_DATE_TAG = re.compile(r"\d{4}/\d{1,2}/\d{1,2}")


def _triples(name: str, triples: Sequence[Triple]) -> tuple[Triple, ...]:
    limits.check_size(name, triples, limits.LABELS_PER_ITEM, "entries")
    return tuple((checks.label(name, a), checks.label(name, b), checks.label(name, c)) for a, b, c in triples)


_note = partial(checks.optional_text, limit=limits.NOTE_CHARACTERS)
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "content": checks.text,
    "type": partial(checks.one_of, choices=TYPES),
    "memory_type": partial(checks.one_of, choices=MEMORY_TYPES),
    "occurred_at": checks.time,
    "metadata": checks.json_object,
    "relations": _triples,
    **dict.fromkeys(("importance", "confidence"), checks.share),
    **dict.fromkeys(("tags", "entities", "source_message_ids"), checks.labels),
    **dict.fromkeys(("project", "scope", "language", "fact_key", "authored_by"), checks.label),
    **dict.fromkeys(("source", "response_tendency", "reason"), _note),
}


@dataclass(frozen=True, kw_only=True)
class Details:
    """A memory's fields. None means that the caller did not send one."""

    content: str | None = None
    namespace: str | None = None
    type: Type | None = None
    memory_type: MemoryType | None = None
    occurred_at: datetime | None = None
    importance: float | None = None
    confidence: float | None = None
    tags: Sequence[str] | None = None
    entities: Sequence[str] | None = None
    metadata: dict[str, Any] | None = None
    project: str | None = None
    scope: str | None = None
    language: str | None = None
    source: str | None = None
    source_message_ids: Sequence[str] | None = None
    fact_key: str | None = None
    authored_by: str | None = None
    response_tendency: str | None = None

    def sent(self) -> dict[str, Any]:
        """As fields of `Memory`."""
        values = {each.name: value for each in fields(Details) if (value := getattr(self, each.name)) is not None}
        return values | ({"occurred_on": bare_date(self.occurred_at)} if self.occurred_at else {})

    def checked(self) -> Self:
        values = {name: getattr(self, name, None) for name in _CHECKS}
        return replace(self, **{name: _CHECKS[name](name, each) for name, each in values.items() if each is not None})


@dataclass(frozen=True, kw_only=True)
class Draft(Details):
    content: str
    replaces: str | None = None
    reason: str | None = None
    # Replace the closest near-duplicate, if there is one.
    overwrite: bool = False
    relations: Sequence[Triple] = ()
    # For fields that were neither sent nor inherited. A repeat does not take them.
    defaults: dict[str, Any] | None = None
    sweepable: bool = False
    derived: bool = False
    origin: str | None = None


def is_date_tag(tag: str) -> bool:
    return _DATE_TAG.fullmatch(tag) is not None


def tagged_date(tags: Sequence[str], zone: ZoneInfo) -> datetime | None:
    """The day that a `YYYY/MM/DD` tag names."""
    for tag in filter(is_date_tag, tags):
        with suppress(InvalidInput):
            return parse_time(tag, zone)
    return None
