"""Conversations from another product, logged under their own dates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from remembrancer.importing.fields import Fields
from remembrancer.importing.job import BATCH_WEIGHT, RECORD_WEIGHT, Job
from remembrancer.importing.report import ERASED, KNOWN
from remembrancer.memory import checks
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.records.base import digest
from remembrancer.records.items import Message
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.transaction import Transaction

NOT_SPOKEN = "tool calls, thinking and other lines with nothing said"

# A resent line is looked for only so far back, so a longer conversation goes on under a second id.
_LINES_PER_CONVERSATION = 10_000
# A hook logs a prompt a little after the transcript does.
_HOOK_DELAY = timedelta(seconds=20)


@dataclass(frozen=True)
class Lines:
    conversation_id: str
    project: str
    lines: Sequence[Line]
    weight: int

    def store(self, job: Job, tx: Transaction) -> None:
        lines = self.lines
        if lines[0].created_at and (
            live := transfer_queries.first_logged_live(tx, job.namespace, self.conversation_id)
        ):
            lines = [line for line in lines if line.created_at and line.created_at < live - _HOOK_DELAY]
        new, erased = message_log.unlogged(
            tx, lines, self.conversation_id, job.namespace, include_erased=job.include_erased
        )
        if job.would_repeat(digest(self.conversation_id, *(line.digest for line in lines))):
            new = []
        elif not job.dry_run:
            place = (self.conversation_id, job.namespace, self.project)
            message_log.append(job.ctx, tx, new, *place, resent=False, sparing=job.spares)
        job.report.store("messages", len(new))
        job.report.skip(ERASED, erased)
        job.report.skip(KNOWN, len(self.lines) - len(new) - erased)


def add_conversation(
    job: Job,
    where: str,
    source: str,
    its_id: str | None,
    messages: Iterable[Fields],
    to_line: Callable[[Fields], Line | None],
    *,
    began_at: datetime | None = None,
    project: str = "",
) -> None:
    """`to_line` gives None for what nobody said, such as a tool's output."""
    lines = []
    for message in messages:
        with job.attempt(message.where):
            if (line := to_line(message)) and line.content.strip():
                lines.append(line.checked())
            elif message.raw:
                job.report.skip(NOT_SPOKEN)
    if not lines:
        job.report.skip("empty conversations")
        return
    lines = _all_dated(lines, began_at)
    name = checks.label("id", f"{source}:{its_id or _made_up_id(job, source, lines[0])}")
    project = checks.label("project", project) or job.project
    for part, start in enumerate(range(0, len(lines), _LINES_PER_CONVERSATION), start=1):
        for stretch, weight in _stretches(lines[start : start + _LINES_PER_CONVERSATION]):
            job.add(where, Lines(name if part == 1 else f"{name}/{part}", project, stretch, weight))


def _made_up_id(job: Job, source: str, first: Line) -> str:
    """Where the time will do, it is not made from the first line's words, since it would outlive an erase of them."""
    from_words = digest(first.digest, first.created_at)
    with job.ctx.read() as tx:
        is_stored = tx[Message].first(namespace=job.namespace, conversation_id=f"{source}:{from_words}")
    if is_stored or first.created_at is None:
        return from_words
    return digest(first.created_at.timestamp(), first.role, first.name, len(first.content))


def branch_ending_at(job: Job, leaf: str | None, nodes: Mapping[str, Fields], parent_field: str) -> list[Fields]:
    """An edited or retried conversation is a tree. This is the way from its root to one leaf."""
    branch: dict[str, Fields] = {}
    while leaf is not None and leaf in nodes and leaf not in branch:
        branch[leaf] = nodes[leaf]
        leaf = nodes[leaf].text(parent_field)
    job.report.skip("messages that were edited or retried", len(nodes) - len(branch))
    return list(reversed(branch.values()))


def text_blocks(message: Fields) -> str:
    """What was said in Anthropic's `content`, without thinking, tool calls and their results."""
    if not isinstance(message.raw.get("content"), list):
        return message.text("content") or ""
    blocks = (block for block in message.each("content") if block.text("type") in ("text", "voice_note", None))
    return "\n\n".join(filter(None, (block.text("text") or block.text("transcript") for block in blocks)))


def _all_dated(lines: list[Line], began_at: datetime | None) -> list[Line]:
    """A line without a time takes that of the line before."""
    latest = began_at or next((line.created_at for line in lines if line.created_at), None)
    dated = []
    for line in lines:
        latest = line.created_at or latest
        dated.append(line if line.created_at else replace(line, created_at=latest))
    return dated


def _stretches(lines: list[Line]) -> Iterable[tuple[list[Line], int]]:
    stretch: list[Line] = []
    weight = 0
    for line in lines:
        # Lines with one time are told apart only by their number, so they stay together.
        if weight >= BATCH_WEIGHT and line.created_at != stretch[-1].created_at:
            yield stretch, weight
            stretch, weight = [], 0
        stretch.append(line)
        weight += len(line.content) + RECORD_WEIGHT
    yield stretch, weight
