"""How an item becomes rows of the `passages` table."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.storage.rows import to_column
from remembrancer.text.dates import find_periods
from remembrancer.text.indexing.passages import speakers, split_passages
from remembrancer.text.indexing.terms import terms
from remembrancer.text.sentences import ends_in_question, holds_question, sentences

# The values of `asks`, above 0 for no question.
HOLDS_QUESTION, ENDS_IN_QUESTION, ONLY_QUESTIONS = 1, 2, 3


class Description(NamedTuple):
    """What ranking needs of a passage, worked out once. The fields are columns."""

    start: int
    stop: int
    terms: str
    # The terms of the speaker's name. None for what is not a line of a conversation.
    speaker: str | None
    asks: int
    # The first period that its words name.
    named_from: int | None
    named_to: int | None


def describe(item: Searchable, zone: ZoneInfo) -> list[Description]:
    spans = split_passages(item.content)
    is_message = isinstance(item, Message)
    names = [name_of(item)] * len(spans) if is_message else speakers(item.content, spans)
    descriptions = []
    for (start, stop), name in zip(spans, names, strict=True):
        text, speaker = item.content[start:stop], terms(name) if name else []
        words = (speaker if is_message else []) + terms(text)
        words += terms(item.keywords) if start == 0 and item.keywords else []
        descriptions.append(
            Description(
                start,
                stop,
                " ".join(words),
                None if name is None else " ".join(speaker),
                _asks(text),
                *named_period(item, text, zone),
            )
        )
    return descriptions


def named_period(item: Searchable, passage: str, zone: ZoneInfo) -> tuple[int | None, int | None]:
    period = next(iter(find_periods(passage, item.about_at.astimezone(zone))), None)
    return to_column(period and period.start), to_column(period and period.end)


def _asks(text: str) -> int:
    if not ends_in_question(text):
        return HOLDS_QUESTION if holds_question(text) else 0
    return ONLY_QUESTIONS if all(map(ends_in_question, sentences(text))) else ENDS_IN_QUESTION


def name_of(item: Searchable) -> str:
    return item.name or "" if isinstance(item, Message) else ""


def thread_of(item: Searchable, passages: int) -> str | None:
    """Passages of one thread are each other's context: a conversation, a long text, or the facts of one occasion."""
    if isinstance(item, Message):
        return item.conversation_id
    if passages > 1:
        return item.id
    return f"@{to_column(item.occurred_at)}" if isinstance(item, Memory) and item.occurred_at else None
