"""Answers the hooks of coding clients on other machines. Only `remembrancer hook` calls it."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.memory.conversations import coding_sessions
from remembrancer.memory.conversations.coding_events import Event
from remembrancer.web.callers import CallerContext

router = APIRouter(include_in_schema=False)

_EVENT = TypeAdapter(Event)
_MOST_LATE = 100
_OLDEST_SECONDS = timedelta(days=36_500).total_seconds()


class Late(BaseModel):
    event: dict[str, Any]
    age: Annotated[float, Field(ge=0, le=_OLDEST_SECONDS)]


class Delivery(BaseModel):
    # What waited while this server was out of reach, oldest first.
    late: Annotated[list[Late], Field(max_length=_MOST_LATE)] = []
    event: dict[str, Any] | None = None


@router.post("/api/hooks")
def answer(ctx: CallerContext, delivery: Delivery | None = None) -> dict[str, Any]:
    """An event that can never be stored is reported and passed over, so that it does not hold up those behind it."""
    ctx.caller.require_write()
    delivery, now, context, refused = delivery or Delivery(), ctx.now(), "", []
    for late in delivery.late:
        try:
            coding_sessions.log_late(ctx, _checked(late.event), now - timedelta(seconds=late.age))
        except InvalidInput as error:
            refused.append(str(error))
    if delivery.event is not None:
        try:
            context = coding_sessions.answer(ctx, _checked(delivery.event))
        except InvalidInput as error:
            refused.append(str(error))
    return {"context": context, "refused": refused}


def _checked(values: dict[str, Any]) -> Event:
    try:
        event = _EVENT.validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    limits.check_size("id", event.id, limits.LABEL_CHARACTERS)
    limits.check_size("asides", event.asides, limits.LABELS_PER_ITEM, "entries")
    for text in (event.text, *(aside.text for aside in event.asides)):
        limits.check_size("text", text, limits.CONTENT_CHARACTERS)
    for name, value in vars(event.place).items() if event.place else ():
        limits.check_size(name, str(value), limits.NOTE_CHARACTERS)
    return event
