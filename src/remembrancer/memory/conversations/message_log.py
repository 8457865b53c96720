"""Logging conversations: verbatim but for secrets and private text, and each line once however often it is resent."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import get_args

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.memory import checks
from remembrancer.memory.forgetting import hiding, requests
from remembrancer.memory.lifecycle import erasures
from remembrancer.records.base import digest, new_id
from remembrancer.records.filters import Filter
from remembrancer.records.forgetting import RecentErasure
from remembrancer.records.items import Erasure, Message, Role
from remembrancer.storage.queries import log_queries
from remembrancer.storage.queries.log_queries import LoggedLine
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text
from remembrancer.text.private import without_private
from remembrancer.text.secrets import mask_secrets

_LINES_COMPARED = 20_000
# Without an id, lines continue a conversation that they begin with: a long one, or a short one just logged.
_LONG_CONVERSATION = 4
_RETRY_WINDOW = timedelta(minutes=10)


@dataclass(frozen=True)
class Line:
    role: Role
    content: str
    name: str | None = None
    created_at: datetime | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.role, self.name or "", " ".join(self.content.split()))

    def checked(self) -> "Line":
        limits.check_size("A message", self.content, limits.CONTENT_CHARACTERS)
        return replace(
            self,
            role=checks.one_of("role", self.role, get_args(Role)),
            content=mask_secrets(without_private(clean_text(self.content)).strip()),
            name=checks.label("name", mask_secrets(self.name)) or None if self.name else None,
            created_at=self.created_at and checks.time("created_at", self.created_at),
        )


@dataclass(frozen=True)
class Logged:
    conversation_id: str
    messages: list[Message]
    skipped: int


def log(
    ctx: Context,
    lines: Sequence[Line],
    conversation_id: str | None = None,
    namespace: str | None = None,
    project: str = "",
    *,
    resent: bool = True,
) -> Logged:
    """With `resent` off, the caller vouches that every line is new."""
    limits.check_size("messages", lines, limits.MESSAGES_PER_CALL, "entries")
    if sum(len(line.content) for line in lines) > limits.LOG_CHARACTERS_PER_CALL:
        raise TooLarge(f"messages hold over {limits.LOG_CHARACTERS_PER_CALL:,} characters. Send them in parts.")
    spoken = [line.checked() for line in lines if line.content.strip()]
    if not spoken:
        raise InvalidInput("messages has nothing to log. Send at least one {role, content} with some text.")
    spoken = [line for line in spoken if line.content]
    namespace, project = ctx.caller.namespace(namespace), checks.label("project", project)
    conversation_id = checks.label("conversation_id", conversation_id or "")
    with ctx.write() as tx:
        conversation_id = conversation_id or _continued(tx, namespace, spoken, ctx.now()) or new_id("conv")
        messages = append(ctx, tx, spoken, conversation_id, namespace, project, resent=resent)
    ctx.embeddings.work_waiting.set()
    return Logged(conversation_id, messages, skipped=len(lines) - len(messages))


def append(
    ctx: Context,
    tx: Transaction,
    lines: Sequence[Line],
    conversation_id: str,
    namespace: str,
    project: str = "",
    *,
    resent: bool = True,
    sparing: Callable[[str], bool] = lambda cause_id: False,
) -> list[Message]:
    """Add those of the checked lines that are new, inside the caller's transaction."""
    lines = [line for line in lines if line.content]
    if resent:
        lines, _ = unlogged(tx, lines, conversation_id, namespace)
    logged = log_queries.logged_lines(tx, namespace, conversation_id, 1)
    now = ctx.now()
    messages = [
        Message(
            id=new_id("msg", tx.stem),
            namespace=namespace,
            conversation_id=conversation_id,
            position=position,
            role=line.role,
            name=line.name,
            content=line.content,
            project=project,
            created_at=line.created_at or now,
            logged_at=now,
            dated=line.created_at is not None,
            line_digest=line.digest,
        )
        for position, line in enumerate(lines, start=logged[-1].position + 1 if logged else 0)
    ]
    tx[Message].put(*messages)
    hiding.hide_new_repeats(ctx, tx, messages, sparing)
    requests.hide_announced(ctx, tx, messages)
    hiding.hide_new_replies(ctx, tx, messages)
    return messages


def unlogged(
    tx: Transaction, lines: Sequence[Line], conversation_id: str, namespace: str, *, include_erased: bool = False
) -> tuple[list[Line], int]:
    """Those of the checked lines that are new, and how many others are left out because they were erased."""
    lines = [line for line in lines if line.content]
    logged = [
        each for each in log_queries.logged_lines(tx, namespace, conversation_id, _LINES_COMPARED) if each.line_digest
    ]
    erased = set() if include_erased else _erased(tx, lines, logged, conversation_id, namespace)
    return _new_lines(logged, [line for at, line in enumerate(lines) if at not in erased]), len(erased)


def messages(ctx: Context, wanted: Filter, limit: int, offset: int = 0) -> list[Message]:
    """Oldest first."""
    with ctx.read() as tx:
        return log_queries.messages(tx, ctx.caller.confine(wanted), limit, offset)


def _erased(
    tx: Transaction, lines: Sequence[Line], logged: Sequence[LoggedLine], conversation_id: str, namespace: str
) -> set[int]:
    """The numbers of the lines that stand where an erased one stood, or have the words of one just erased."""
    place, known = (namespace, conversation_id), {each.line_digest for each in logged}
    slots = [
        erasures.slot_key(
            *place, line.created_at.timestamp() if line.created_at else f"#{at}", line.role, len(line.content)
        )
        for at, line in enumerate(lines)
    ]
    words = [erasures.line_key(*place, line.digest) for line in lines]
    gone = {*tx[Erasure].ids(id=slots), *tx[RecentErasure].ids(id=words)}
    # A position tells nothing unless the conversation is being sent again from its start, as another line must show.
    is_from_start = sum(slot in gone or line.digest in known for slot, line in zip(slots, lines, strict=True)) > 1
    return {
        at
        for at, line in enumerate(lines)
        if words[at] in gone or (slots[at] in gone and line.digest not in known and (line.created_at or is_from_start))
    }


def _continued(tx: Transaction, namespace: str, lines: Sequence[Line], now: datetime) -> str | None:
    for opening in log_queries.openings(tx, namespace, lines[0].digest, limit=5) if lines else ():
        logged = log_queries.logged_lines(tx, namespace, opening.conversation_id, len(lines) + 1)
        begins_with_it = len(logged) <= len(lines) and all(
            old.line_digest == new.digest and old.said_at == new.created_at
            for old, new in zip(logged, lines, strict=False)
        )
        if begins_with_it and (len(logged) >= _LONG_CONVERSATION or abs(now - opening.logged_at) < _RETRY_WINDOW):
            return opening.conversation_id
    return None


def _new_lines(logged: Sequence[LoggedLine], lines: Sequence[Line]) -> list[Line]:
    """Drop resent lines. A line with a time is known by it; any other only as part of a stretch."""
    timed = Counter((line.line_digest, line.said_at) for line in logged if line.said_at)
    untimed = {line.line_digest for line in logged if not line.said_at}
    unknown = []
    for line in lines:
        if line.created_at and timed[line.digest, line.created_at] > 0:
            timed[line.digest, line.created_at] -= 1
        else:
            unknown.append(line)

    # One character for each distinct line turns finding a stretch into a string search.
    letters = {line.line_digest: chr(number) for number, line in enumerate(logged, start=1)}
    known = "".join(letters[line.line_digest] for line in logged)
    sent = "".join(
        letters.get(line.digest, "\0") if line.digest in untimed or not line.created_at else "\0" for line in unknown
    )
    return unknown[_resent_length(known, sent) :]


def _resent_length(known: str, sent: str) -> int:
    """How many lines at the start of `sent` were logged before."""
    done = start = 0
    while done < len(sent):
        length, found = 0, start
        while done + length < len(sent) and (at := known.find(sent[done : done + length + 1], found)) >= 0:
            length, found = length + 1, at
        overlap = next((n for n in range(length, 0, -1) if known.endswith(sent[done : done + n], start)), 0)
        # A lone line, or a stretch from the middle that then goes its own way, was really said again.
        is_history = length >= 2 and (done + length == len(sent) or found == 0 or done > 0)
        if not is_history:
            return done + overlap
        done, start = done + length, found + length
    return done
