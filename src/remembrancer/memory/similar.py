"""Memories that are close to another. Closeness cannot tell a repeat from a correction, so it only suggests."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from remembrancer.context import Context
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS, Embedded
from remembrancer.errors import ModelError, StorageError
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.engine import Code
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.index.search import Passage, Search
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.passages import split_passages
from remembrancer.text.indexing.terms import terms
from remembrancer.text.quoting import unquote

MOST_SIMILAR = 3
SIMILAR_LIKENESS = 0.54
SIMILAR_OVERLAP = 0.5
# Longer texts are documents, which the pair judge cannot weigh as one statement.
LONGEST_COMPARED = 600
# What is at least this close is worth the pair judge's time.
_NEIGHBOUR_LIKENESS, _NEIGHBOUR_OVERLAP = 0.2, 0.15
_NEIGHBOURS = 4
# `benchmarks/current.py` measures these.
_OVERWRITES = 0.7
_LONG_TEXT_OVERLAP = 0.8
_CANDIDATES = 8


def close_to(ctx: Context, memory: Memory) -> tuple[list[Memory], bool]:
    """The closest active memories of the same namespace and project, and whether this one is embedded yet."""
    # The save has happened by now, and must not be reported as failed.
    with suppress(StorageError), ctx.read() as tx:
        return _closest(ctx, tx, memory, MOST_SIMILAR, SIMILAR_LIKENESS, SIMILAR_OVERLAP), tx.index.is_embedded(
            memory.id
        )
    return [], False


def neighbours(ctx: Context, memories: Sequence[Memory]) -> list[list[Memory]]:
    """For each, the few active memories that it could repeat or outdate. It need not be stored itself."""
    codes: dict[str, Code] = {}
    with suppress(ModelError):
        with ctx.read() as tx:
            unembedded = [each for each in memories if not (each.is_current and tx.index.is_embedded(each.id))]
        if memories and ctx.embeddings.is_downloaded:
            ctx.embeddings.embed_small_backlog(ctx.caller.user)
        if unembedded and ctx.embeddings.is_downloaded:
            texts = [each.content[:LONGEST_COMPARED] for each in unembedded]
            codes = dict(
                zip(
                    (each.id for each in unembedded),
                    ctx.embeddings.embed_texts(texts, RECALL_PATIENCE_SECONDS),
                    strict=True,
                )
            )
    with ctx.read() as tx:
        return [
            _closest(ctx, tx, each, _NEIGHBOURS, _NEIGHBOUR_LIKENESS, _NEIGHBOUR_OVERLAP, codes.get(each.id))
            for each in memories
        ]


def near_duplicate(ctx: Context, memory: Memory) -> Memory | None:
    """The active memory of the same place that this one repeats or outdates. Raises `ModelError` with no model."""
    ctx.embeddings.model(RECALL_PATIENCE_SECONDS)
    judges = ctx.embeddings.judges.get(RECALL_PATIENCE_SECONDS)
    near = [each for each in neighbours(ctx, [memory])[0] if each.scope == memory.scope]
    short = [each for each in near if max(len(each.content), len(memory.content)) <= LONGEST_COMPARED]
    relations = judges.pairs([(unquote(each.content).words, memory.content) for each in short])
    chances = {each.id: 1 - relation.distinct for each, relation in zip(short, relations, strict=True)}

    def chance(other: Memory) -> float:
        if other.id in chances:
            return chances[other.id]
        return float(_overlap(set(terms(memory.content)), set(terms(other.content))) >= _LONG_TEXT_OVERLAP)

    return max((each for each in near if chance(each) >= _OVERWRITES), key=chance, default=None)


def _closest(
    ctx: Context, tx: Transaction, memory: Memory, count: int, likeness: float, overlap: float, code: Code | None = None
) -> list[Memory]:
    """By meaning where there are vectors to compare, and else by shared terms."""
    search = Search(tx, Filter(namespaces=(memory.namespace,), projects=(memory.project,)), ["memory"])
    if code is None and (own := search.of_item(memory.id, limit=1)):
        code = search.codes([own[0].number]).get(own[0].number)
    model, stored = ctx.embeddings.loaded, tx.index.model()
    if code is not None and model and stored and model.made(stored) and model.scale.is_meaningful:
        scores = _by_likeness(search, Embedded(model, code), likeness)
    else:
        start, stop = split_passages(memory.content)[0]
        scores = _by_overlap(search, set(terms(memory.content[start:stop])), overlap)
    scores.pop(memory.id, None)
    ids = sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    found = tx[Memory].get_many(ids)
    return [found[memory_id] for memory_id in ids]


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def _by_likeness(search: Search, embedded: Embedded, least: float) -> dict[str, float]:
    model, code = embedded.model, embedded.code
    passages = search.by_vector(code, _CANDIDATES)
    codes = search.codes([passage.number for passage in passages])
    passages = [passage for passage in passages if passage.number in codes]
    if not passages:
        return {}
    cosines = decode_vectors(np.stack([codes[passage.number] for passage in passages])) @ decode_vectors(code)
    return _best_of_each(passages, model.scale.likeness(cosines).tolist(), least)


def _by_overlap(search: Search, words: set[str], least: float) -> dict[str, float]:
    holders = search.statistics(sorted(words)).holders
    rarest = sorted(holders, key=lambda term: (holders[term], term))[:12]
    passages = search.by_terms({term: 1 / holders[term] for term in rarest}, _CANDIDATES)
    return _best_of_each(passages, [_overlap(words, set(each.terms.split())) for each in passages], least)


def _best_of_each(passages: list[Passage], scores: list[float], least: float) -> dict[str, float]:
    ranked = sorted(zip(scores, (passage.item_id for passage in passages), strict=True))
    return {item_id: score for score, item_id in ranked if score >= least}
