"""What people said about themselves and their projects, worded as memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from remembrancer.context import Context
from remembrancer.memory.conversations.remarks import Remark, remarks
from remembrancer.models.judging.judges import Judgement
from remembrancer.models.judging.labels import BOUNDARY_NEED
from remembrancer.records.items import Message, Type
from remembrancer.text.quoting import attribute


@dataclass(frozen=True)
class Fact:
    content: str
    type: Type
    about_at: datetime
    sources: Sequence[Message]
    # Whether it names a day that is still to come.
    is_ahead: bool = False
    # None when a chat model worded it.
    remark: Remark | None = None


def told(ctx: Context, messages: Sequence[Message]) -> list[Fact]:
    """In the speakers' own words, from messages that are judged."""
    with ctx.read() as tx:
        found, zone = [remark for message in messages for remark in remarks(tx, message)], ctx.zone(tx)
    judgements = ctx.embeddings.judges.get().memories([f"{each.prompt} {each.text}".strip() for each in found])
    facts = []
    for remark, judgement in zip(found, judgements, strict=True):
        message, is_plan = remark.message, judgement.memory_type == "prospective"
        said_at = message.created_at.astimezone(zone)
        content, about_at, is_ahead = attribute(
            remark.text, message.name, said_at, prompt=remark.prompt, is_plan=is_plan
        )
        is_decision = remark.is_decision or bool(message.project and judgement.topic == "project")
        kind = "decision" if is_decision else type_of(judgement, is_ahead)
        facts.append(Fact(content, kind, about_at, [message], is_ahead, remark))
    return facts


def type_of(judgement: Judgement, is_ahead: bool) -> Type:
    if is_ahead or judgement.memory_type == "episodic":
        return "event"
    if judgement.memory_type == "prospective":
        return "goal"
    if judgement.topic == "assistant":
        return "boundary" if judgement.need >= BOUNDARY_NEED else "preference"
    if judgement.topic in ("people", "pets"):
        return "relationship"
    if judgement.memory_type == "procedural":
        return "habit" if judgement.topic == "routine" else "preference"
    return "fact"
