"""The one way to recall, for every surface."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from remembrancer.context import Context
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS
from remembrancer.errors import StorageError
from remembrancer.recall import links
from remembrancer.recall.query import Query
from remembrancer.recall.retrieval import Hit, open_retrieval
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Moment, Searchable
from remembrancer.storage.queries import memory_queries
from remembrancer.text.excerpts import best_stretch

__all__ = ["MIN_SCORE", "Hit", "Recalled", "recall"]

MIN_SCORE = 0.15
# Lines of chat are many and long. One that scores less than this share of the best must bring a new conversation.
_FAR_BEHIND = 0.35
# How much of an excerpt is given: of the person's own line, and of an assistant's.
_LINE_CHARACTERS, _REPLY_CHARACTERS = 500, 320


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit[Memory | Moment]]
    excerpts: list[Hit[Message]] = field(default_factory=list)
    # How many more would have been hits but for `min_score`.
    floored: int = 0
    # Why the search was less than complete.
    notice: str | None = None

    @property
    def memories(self) -> list[Hit[Memory]]:
        return [hit for hit in self.hits if isinstance(hit.item, Memory)]  # type: ignore[misc]


def recall(
    ctx: Context,
    text: str,
    wanted: Filter,
    limit: int = 10,
    *,
    min_score: float = MIN_SCORE,
    moments: bool = False,
    excerpts: int = 0,
    every_line: bool = False,
    past: bool = False,
    asked_at: datetime | None = None,
    track: bool = True,
    patience: float = RECALL_PATIENCE_SECONDS,
) -> Recalled:
    """The best hits, and none if nothing is relevant.

    Dates in the text are read from `asked_at`, by default now. With `track`, the hits count as used. With
    `every_line`, the excerpts include the lines behind learned memories that are hits. With `past`, a question about
    an earlier time also finds replaced versions.
    """
    with open_retrieval(ctx, text, wanted, asked_at, patience) as retrieval:
        find = retrieval.best_with_past if past else retrieval.best
        ranked = find(["memory", "moment"] if moments else ["memory"], limit)
        leaders = [each.passage.item_id for each in ranked[: links.LINKED_HITS]]
        ranked = retrieval.arranged(ranked, limit)
        hits = retrieval.hits([each for each in ranked if each.score >= min_score])
        # A learned memory is the line behind it, so that line would be said twice.
        told = {
            line
            for hit in hits
            if isinstance(hit.item, Memory) and hit.item.derived and not every_line
            for line in hit.item.source_message_ids
        }
        said = [each for each in retrieval.best(["message"], excerpts) if each.passage.item_id not in told][:excerpts]
        lines = retrieval.hits([each for each in said if each.score >= min_score])
        # Whoever lowers `min_score` wants the long tail too.
        if min_score >= MIN_SCORE:
            lines = _without_tail(lines, max((each.score for each in (*ranked, *said)), default=0))
        lines = [_trimmed(hit, retrieval.query) for hit in lines]

    if track and hits and not ctx.caller.read_only:
        _note_use(ctx, retrieval.query, [hit.item.id for hit in hits], leaders)
    return Recalled(hits, lines, len(ranked) - len(hits), retrieval.notice)  # type: ignore[arg-type]


def _without_tail(lines: list[Hit[Searchable]], best: float) -> list[Hit[Searchable]]:
    leading = {hit.item.conversation_id: hit.item.id for hit in reversed(lines) if isinstance(hit.item, Message)}
    return [hit for hit in lines if hit.score >= best * _FAR_BEHIND or hit.item.id in leading.values()]


def _trimmed(hit: Hit[Searchable], query: Query) -> Hit[Searchable]:
    is_reply = isinstance(hit.item, Message) and hit.item.role != "user"
    start, stop = hit.span
    first, last = best_stretch(
        hit.item.content[start:stop], query.terms, _REPLY_CHARACTERS if is_reply else _LINE_CHARACTERS
    )
    return replace(hit, span=(start + first, start + last))


def _note_use(ctx: Context, query: Query, ids: list[str], leaders: list[str]) -> None:
    # Losing this note costs little, and a busy or full disk must not cost the answer.
    with suppress(StorageError), ctx.store.transaction(ctx.caller.user, "note") as tx:
        memory_queries.note_recalled(tx, ids, ctx.now())
        links.strengthen(tx, query, [each for each in leaders if each in ids])
