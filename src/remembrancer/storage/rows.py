"""Records to and from database rows, by their type annotations."""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from functools import cache
from types import UnionType
from typing import Any, Generic, TypeVar, get_args, get_origin

from remembrancer.records.base import Record, digest

R = TypeVar("R", bound=Record)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_time(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def to_column(value: Any) -> Any:
    if isinstance(value, datetime):
        return (value - _EPOCH) // _MICROSECOND
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return value


def _to_tuple(text: str) -> tuple[Any, ...]:
    return () if text == "[]" else tuple(json.loads(text))


_DECODERS: dict[Any, Callable[[Any], Any]] = {
    datetime: to_time,
    bool: bool,
    tuple: _to_tuple,
    dict: json.loads,
}


class Layout(Generic[R]):
    def __init__(self, record_type: type[R]) -> None:
        self._type = record_type
        self.fields = [field.name for field in fields(record_type)]
        self.columns = [*self.fields, *record_type.computed]
        self._floats = {field.name for field in fields(record_type) if field.type is float}
        self._later_defaults = {
            each.name: each.default for each in fields(record_type) if each.name in record_type.added_later
        }
        self._decoders = {}
        for field in fields(record_type):
            annotation = get_args(field.type)[0] if isinstance(field.type, UnionType) else field.type
            if decoder := _DECODERS.get(get_origin(annotation) or annotation):
                self._decoders[field.name] = decoder

    def encode(self, record: R) -> dict[str, Any]:
        row = {column: to_column(getattr(record, column)) for column in self.columns}
        return row | {name: float(row[name]) for name in self._floats}

    def decode(self, row: Sequence[Any]) -> R:
        values = dict(zip(self.fields, row, strict=True))
        for name, decoder in self._decoders.items():
            if values[name] is not None:
                values[name] = decoder(values[name])
        return self._type(**values)

    def checksum(self, record: R) -> str:
        """Changes whenever the record is edited."""
        row = self.encode(record)
        unset = [name for name, default in self._later_defaults.items() if getattr(record, name) == default]
        names = record.checksum_order or self.fields
        return digest(*(repr(row[name]) for name in names if name not in (*record.bookkeeping, *unset)))


_layouts = cache(Layout)


def layout_of(record_type: type[R]) -> Layout[R]:
    return _layouts(record_type)  # type: ignore[arg-type]
