"""A memory as a form holds it, and which of its fields the person changed."""

from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import Depends

from remembrancer.errors import InvalidInput
from remembrancer.records.base import digest
from remembrancer.records.items import Memory
from remembrancer.text.dates.times import parse_time
from remembrancer.web.admin.fields import Text, split_list, unix_lines


async def _typed(
    content: Text = "", type: Text = "", tags: Text = "", project: Text = "", importance: Text = "", day: Text = ""
) -> dict[str, str]:
    return {"content": content, "type": type, "tags": tags, "project": project, "importance": importance, "day": day}


Typed = Annotated[dict[str, str], Depends(_typed)]


def as_typed(memory: Memory, zone: ZoneInfo) -> dict[str, str]:
    return {
        "content": unix_lines(memory.content).replace("\r", "\n"),
        "type": memory.type,
        "tags": ", ".join(memory.tags),
        "project": memory.project,
        "importance": f"{memory.importance:g}",
        "day": memory.occurred_at.astimezone(zone).date().isoformat() if memory.occurred_at else "",
    }


def as_shown(fields: dict[str, str]) -> str:
    """For a hidden field: which fields the form has, and a digest of what each was filled with."""
    return " ".join(f"{name}:{digest(value)[:12]}" for name, value in fields.items())


def changed(typed: dict[str, str], shown: str) -> dict[str, str]:
    before = {each.partition(":")[0]: each for each in shown.split()}
    return {name: value for name, value in typed.items() if name in before and as_shown({name: value}) != before[name]}


def values(typed: dict[str, str], zone: ZoneInfo) -> dict[str, Any]:
    """As the core takes them."""
    fields: dict[str, Any] = {name: typed[name] for name in ("content", "type", "project") if name in typed}
    if "tags" in typed:
        fields["tags"] = split_list(typed["tags"])
    if typed.get("day"):
        fields["occurred_at"] = parse_time(typed["day"], zone)
    if "importance" in typed:
        try:
            fields["importance"] = float(typed["importance"] or Memory.importance)
        except ValueError:
            raise InvalidInput("importance must be a number from 0 to 1.") from None
    return fields
