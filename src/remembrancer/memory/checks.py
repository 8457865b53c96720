"""Checks on what callers send. Each returns the value as it is stored, or raises with the cause."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from remembrancer import limits
from remembrancer.errors import InvalidInput, SecretRefused, TooLarge
from remembrancer.text.clean import clean_text
from remembrancer.text.dates.times import YEARS
from remembrancer.text.private import without_private
from remembrancer.text.secrets import find_secret

Choice = TypeVar("Choice", bound=str)

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def optional_text(name: str, value: str, limit: int) -> str:
    limits.check_size(name, value, limit)
    value = without_private(clean_text(value)).strip()
    if kind := find_secret(value):
        raise SecretRefused(
            f"{name} holds a credential ({kind}), so nothing was saved. "
            "Keep it in a password manager, and save only where to find it."
        )
    return value


def text(name: str, value: str, limit: int = limits.CONTENT_CHARACTERS) -> str:
    if checked := optional_text(name, value, limit):
        return checked
    if clean_text(value).strip():
        raise InvalidInput(f"All of {name} is inside <private>, which is never stored. So nothing was saved.")
    raise InvalidInput(f"{name} is required and may not be blank.")


def label(name: str, value: str, limit: int = limits.LABEL_CHARACTERS) -> str:
    """A short name on one line. It may be empty."""
    return " ".join(optional_text(name, value, limit).split())


def labels(name: str, values: Sequence[str], limit: int = limits.LABEL_CHARACTERS) -> tuple[str, ...]:
    if isinstance(values, str):
        raise InvalidInput(f"{name} must be a list of strings, not one string.")
    limits.check_size(name, values, limits.LABELS_PER_ITEM, "entries")
    return distinct(label(f"An entry of {name}", value, limit) for value in values)


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    """Without blanks, and without repeats in another letter case."""
    first: dict[str, str] = {}
    for value in filter(None, values):
        first.setdefault(value.casefold(), value)
    return tuple(first.values())


def share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InvalidInput(f"{name} is {value}; give a number from 0 to 1.")
    return float(value)


def time(name: str, value: datetime) -> datetime:
    if not isinstance(value, datetime) or value.tzinfo is None:
        raise InvalidInput(f"{name} has no time zone. Give an aware datetime.")
    if value.year not in YEARS:
        raise InvalidInput(f"{name} is out of range. Use a year from {YEARS[0]} to {YEARS[-1]}.")
    return value


def one_of(name: str, value: str, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if choice == value.strip().lower():
            return choice
    raise InvalidInput(f"{name} cannot be {value[:60]!r}. Use one of: {', '.join(choices)}.")


def json_object(name: str, value: dict[str, Any]) -> dict[str, Any]:
    try:
        serialised = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} must be plain JSON: {error}.") from None
    limits.check_size(name, serialised, limits.METADATA_CHARACTERS)
    # String by string, since a private stretch must not run on into the next.
    serialised = _JSON_STRING.sub(
        lambda found: json.dumps(without_private(json.loads(found[0])), ensure_ascii=False), serialised
    )
    checked: dict[str, Any] = json.loads(text(name, serialised, limits.METADATA_CHARACTERS))
    # Serialisers give up on deep nesting, and every later reply that held this would fail.
    if limits.is_deeper(checked, limits.METADATA_LEVELS):
        raise TooLarge(f"{name} is nested more than {limits.METADATA_LEVELS} levels deep. Flatten it.")
    return checked
