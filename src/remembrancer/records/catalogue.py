"""Every stored record type, found from the code, so that undo, erasing and export cannot miss a new one."""

import importlib
import pkgutil
from dataclasses import fields
from functools import cache

from remembrancer import records
from remembrancer.records.base import Record


@cache
def record_types() -> dict[str, type[Record]]:
    """By table name."""
    found = {}
    for module in pkgutil.iter_modules(records.__path__, f"{records.__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Record) and "table" in vars(value):
                found[value.table] = value
    return found


def has_field(record_type: type[Record], name: str) -> bool:
    return any(field.name == name for field in fields(record_type))
