"""Short ways to talk to a store, and to see all that it shows or holds."""

import time
from datetime import datetime

from remembrancer.memory import saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Draft
from remembrancer.records.catalogue import record_types
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory, Message

MONDAY = "2026-03-09T10:00:00+00:00"
TUESDAY = "2026-03-10T10:00:00+00:00"


def say(ctx, *texts, at=MONDAY, name=None, **where):
    """Logs the texts. Those that begin with "AI: " are the assistant's."""
    when = at and datetime.fromisoformat(at)
    lines = [
        Line("assistant", text[4:], None, when) if text.startswith("AI: ") else Line("user", text, name, when)
        for text in texts
    ]
    return message_log.log(ctx, lines, **where).messages


def save(ctx, content, **details):
    return saving.save(ctx, Draft(content=content, **details)).memory


def rows(ctx, record_type, **columns):
    with ctx.read() as tx:
        return tx[record_type].find(**columns)


def learned(ctx, **columns):
    return sorted(each.content for each in rows(ctx, Memory, derived=True, status="active", hidden=False, **columns))


def in_sight(ctx):
    """The text of every message, memory and diary entry that is not out of sight."""
    items = [each for kind in (Message, Memory) for each in rows(ctx, kind, status="active", hidden=False)]
    return "\n".join([*(each.content for each in items), *map(repr, rows(ctx, DiaryEntry))]).lower()


def everything(ctx):
    """Every record, as text."""
    with ctx.read() as tx:
        return "\n".join(repr(record) for kind in record_types().values() for record in tx[kind].scan())


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result
