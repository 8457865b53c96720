"""The one way to recall, for every surface."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from remembrancer.context import Context
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS
from remembrancer.errors import ModelError, StorageError
from remembrancer.recall import links, ranking
from remembrancer.recall.query import Query, read_query
from remembrancer.recall.ranking import Ranked
from remembrancer.recall.related import related_entities
from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind, Memory, Message, Moment, Searchable
from remembrancer.storage import memory_queries
from remembrancer.storage.index import SEARCHABLE
from remembrancer.storage.search import Search
from remembrancer.storage.transaction import Transaction

T = TypeVar("T", bound=Searchable, covariant=True)

MIN_SCORE = 0.15
_LINK_WEIGHT = 0.15


@dataclass(frozen=True)
class Hit(Generic[T]):
    item: T
    # The part of its text that matched best.
    passage: str
    # From 0 to 1.
    score: float
    # What each signal added to the score's log-odds.
    signals: dict[str, float]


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
    asked_at: datetime | None = None,
    track: bool = True,
    patience: float = RECALL_PATIENCE_SECONDS,
) -> Recalled:
    """The best hits, and none if nothing is relevant.

    Dates in the text are read from `asked_at`, by default now. With `track`, the hits count as used.
    """
    wanted = ctx.caller.confine(wanted)
    query = read_query(text, (asked_at or wanted.as_of or ctx.now()).astimezone(ctx.zone()))
    model = code = notice = None
    try:
        model, code = ctx.embeddings.embed_query(ctx.caller.user, query.text, patience)
    except ModelError as error:
        notice = f"Only keywords were searched. {error}"

    with ctx.read() as tx:
        stored = tx.index.model()
        if model is None or stored is None or not model.made(stored):
            code = None
        if notice is None and tx.index.backlog(at_most=1):
            notice = "Some recent text is not embedded yet, so only keywords can find it."
        related = related_entities(tx, wanted, query.text)

        def best(kinds: Sequence[Kind], most: int) -> list[Ranked]:
            search = Search(tx, wanted, kinds)
            return ranking.rank(search, query, code, related, most) if search and most else []

        ranked = best(["memory", "moment"] if moments else ["memory"], limit)
        relevant = [each for each in ranked if each.relevance >= min_score]
        leaders = [each.passage.item_id for each in relevant[: links.LINKED_HITS]]
        _add_links(tx, query, relevant)
        hits = _load(tx, ranking.later_first(relevant, query, wanted.as_of)[:limit])
        lines = _load(tx, [each for each in best(["message"], excerpts) if each.relevance >= min_score][:excerpts])

    if track and hits and not ctx.caller.read_only:
        _note_use(ctx, query, [hit.item.id for hit in hits], leaders)
    return Recalled(hits, lines, len(ranked[:limit]) - len(hits), notice)  # type: ignore[arg-type]


def _add_links(tx: Transaction, query: Query, ranked: list[Ranked]) -> None:
    if len(ranked) < 2:
        return
    strengths = links.link_strengths(tx, query, ranked[0].passage.item_id)
    for each in ranked[1:]:
        if strength := strengths.get(each.passage.item_id):
            each.signals["links"] = min(_LINK_WEIGHT * strength, (ranked[0].total - each.total) / 2)


def _load(tx: Transaction, ranked: list[Ranked]) -> list[Hit[Searchable]]:
    items: dict[str, Searchable] = {}
    for kind in {each.passage.kind for each in ranked}:
        items |= tx[SEARCHABLE[kind]].get_many(each.passage.item_id for each in ranked if each.passage.kind == kind)
    hits = []
    for each in ranked:
        item = items[each.passage.item_id]
        hits.append(
            Hit(item, item.content[each.passage.start : each.passage.stop].strip(), each.relevance, each.signals)
        )
    return hits


def _note_use(ctx: Context, query: Query, ids: list[str], leaders: list[str]) -> None:
    # Losing this note costs little, and a busy or full disk must not cost the answer.
    with suppress(StorageError), ctx.store.transaction(ctx.caller.user, "note") as tx:
        memory_queries.note_recalled(tx, ids, ctx.now())
        links.strengthen(tx, query, [each for each in leaders if each in ids])
