"""What forms send."""

import re
from typing import Annotated

from fastapi import Depends, Form, Query
from pydantic import AfterValidator

from remembrancer.errors import InvalidInput


def unix_lines(text: str) -> str:
    """Browsers send every line break as CR LF."""
    return text.replace("\r\n", "\n")


def split_list(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,，、\n]", text) if part.strip()]


def ticked(ids: list[str]) -> list[str]:
    """A field may hold several, since a form may have only so many fields."""
    if not (found := " ".join(ids).split()):
        raise InvalidInput("Tick at least one.")
    return found


Text = Annotated[str, Form(), AfterValidator(unix_lines)]
Ticked = Annotated[bool, Form()]
# The version of the text that the form was filled with.
BasedOn = Annotated[str | None, Form()]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Ids = Annotated[list[str], Form(default_factory=list)]


async def _ticked(ids: Ids) -> list[str]:
    return ticked(ids)


TickedIds = Annotated[list[str], Depends(_ticked)]
