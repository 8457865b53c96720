"""Which tables an archive carries, and how a record is written in one and read back."""

import json
import math
from collections.abc import Callable
from dataclasses import fields
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.memory.diary.diary_reading import days_of, label_of
from remembrancer.memory.judging.sentences import Notable
from remembrancer.records.base import Record
from remembrancer.records.caller import checked_namespace
from remembrancer.records.catalogue import record_types
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory, Message
from remembrancer.storage.rows import R
from remembrancer.text.clean import clean_text
from remembrancer.text.diary_entries import Quote

# In the archive's order. What others hang on comes first. A run follows its journal, so that a run in the store
# means that its journal is there too. Erasures come last, so that they keep out nothing of their own archive.
CARRIED = (
    *("memories", "moments", "words", "pages", "messages", "diary"),
    *("revisions", "earlier_texts", "mentions", "relations", "links", "aliases"),
    *("citations", "proposals", "hidings", "sparings"),
    "checkouts",
    *("namings", "occasions"),
    *("changes", "runs", "erasures"),
)
# Who may reach the server. Never exported, and never rolled back by a restore.
ACCESS = ("credentials", "oauth_clients", "failed_sign_ins")
# Short-lived notes of what was added to prompts, and of what was just erased, and what an import works out
# again. Not exported.
PASSING = ("turns", "traces", "recent_erasures", "watches", "exposures")

_YEARS = range(999, 9999)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def carried_types() -> dict[str, type[Record]]:
    return {table: record_types()[table] for table in CARRIED}


def references(record: Record) -> list[str]:
    """The ids of the records that this one names."""
    found: list[str] = []
    for name, value in vars(record).items():
        if value and name.endswith(("_id", "_ids")) and name != "conversation_id":
            found += [value] if isinstance(value, str) else value
    return found


def to_plain(record: Record) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()}


def from_plain(record_type: type[R], values: dict[str, Any]) -> R:
    """Anyone can write a file, so every value is checked."""
    try:
        record: R = _adapter(record_type).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    for name, value in vars(record).items():
        if not _is_storable(value):
            raise InvalidInput(f"{name} holds a value that cannot be stored.")
    if (namespace := values.get("namespace")) is not None and namespace != checked_namespace(str(namespace)):
        raise InvalidInput(f"namespace {namespace!r} is not usable.")
    try:
        _try_using(record)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise InvalidInput(f"this record of {record.table} has parts that do not fit together.") from None
    return record


def _try_using(record: Record) -> None:
    """A malformed one would stop the nightly pass, or forgetting, for all of the user's namespaces."""
    if isinstance(record, DiaryEntry):
        first, _ = days_of(record.span, record.label)
        if label_of(record.span, first) != record.label or not _YEARS[0] < first.year <= _YEARS[-1]:
            raise ValueError
        for quote in record.quotes:
            _adapter(Quote).validate_json(json.dumps(Quote(**quote)), strict=True)
    for sentence in record.notable if isinstance(record, Message) else ():
        _adapter(Notable).validate_json(json.dumps(Notable(**sentence)), strict=True)
    day = record.occurred_on if isinstance(record, Memory) else None
    if day and date.fromisoformat(day).year not in _YEARS[1:]:
        raise ValueError


def _is_storable(value: Any) -> bool:
    match value:
        case str():
            return len(value) <= 2 * limits.CONTENT_CHARACTERS and clean_text(value) == value
        case int() | float():
            return abs(value) < 2**63 and math.isfinite(value)
        case datetime():
            return value.tzinfo is not None and value.year in _YEARS and value.astimezone(UTC).year in _YEARS
        case tuple():
            return all(map(_is_storable, value))
        case dict():
            text = json.dumps(value, ensure_ascii=False)
            return clean_text(text) == text
    return True
