"""Each toolset sees a stored type as the nearest one in its own vocabulary."""

from collections.abc import Iterable
from typing import Annotated, Literal

from remembrancer.mcp.arguments import AnyCase
from remembrancer.records.items import TYPES, Type

CompanionType = Annotated[
    Literal["fact", "event", "preference", "relationship", "boundary", "habit", "decision", "note"], AnyCase
]
RecordsType = Annotated[
    Literal["fact", "decision", "preference", "event", "goal", "insight", "relationship", "other"], AnyCase
]


class Vocabulary:
    def __init__(self, nearest: dict[Type, Type]) -> None:
        self._nearest = nearest

    def shown(self, stored: Type) -> Type:
        return self._nearest.get(stored, stored)

    def stored(self, shown: Iterable[str] | None) -> tuple[Type, ...]:
        """Every type that would be shown as one of these."""
        wanted = set(shown or ())
        return tuple(each for each in TYPES if self.shown(each) in wanted)


COMPANION = Vocabulary({"goal": "note", "insight": "note", "other": "note"})
RECORDS = Vocabulary({"boundary": "preference", "habit": "preference", "note": "other"})
