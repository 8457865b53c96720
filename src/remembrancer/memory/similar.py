"""Memories that are close to another. Closeness cannot tell a repeat from a correction, so it only suggests."""

from contextlib import suppress
from difflib import SequenceMatcher

import numpy as np
import regex

from remembrancer.context import Context
from remembrancer.embeddings import Embedded
from remembrancer.errors import StorageError
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.index.search import Passage, Search
from remembrancer.text.indexing.passages import split_passages
from remembrancer.text.indexing.scripts import UNSEGMENTED
from remembrancer.text.indexing.terms import terms

MOST_SIMILAR = 3
SIMILAR_LIKENESS = 0.54
SIMILAR_OVERLAP = 0.5
# `benchmarks/overwrite.py` measures these.
REWORDED_LIKENESS = 0.8
ONE_CHANGE_LIKENESS = 0.23
ONE_CHANGE_WORDING = 0.6
LONG_TEXT_OVERLAP = 0.8
_CANDIDATES = 8
# Scripts without spaces are compared character by character.
_WORD = regex.compile(rf"[{UNSEGMENTED}]|[\w--[{UNSEGMENTED}]]+(?:[.:,]\d+)*", regex.V1)


def close_to(ctx: Context, memory: Memory) -> tuple[list[Memory], bool]:
    """The closest active memories of the same namespace and project, and whether this one is embedded yet."""
    # The save has happened by now, and must not be reported as failed.
    with suppress(StorageError), ctx.read() as tx:
        search = Search(tx, Filter(namespaces=(memory.namespace,), projects=(memory.project,)), ["memory"])
        embedded = tx.index.is_embedded(memory.id)
        own = search.of_item(memory.id, limit=1)
        if not own:
            return [], embedded
        code = search.codes([own[0].number]).get(own[0].number)
        model, stored = ctx.embeddings.loaded, tx.index.model()
        if code is not None and model and stored and model.made(stored) and model.scale.is_meaningful:
            scores = _by_likeness(search, Embedded(model, code), SIMILAR_LIKENESS)
        else:
            scores = _by_overlap(search, own[0])
        scores.pop(memory.id, None)
        ids = sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_SIMILAR]
        found = tx[Memory].get_many(ids)
        return [found[memory_id] for memory_id in ids], embedded
    return [], False


def near_duplicate(ctx: Context, memory: Memory) -> Memory | None:
    """The active memory of the same place that says the same, a value aside. Raises `ModelError` with no model."""
    start, stop = split_passages(memory.content)[0]
    embedded = ctx.embeddings.embed_query(ctx.caller.user, memory.content[start:stop].strip())
    with ctx.read() as tx:
        embedded.model.check(tx.index.model())
        place = Filter(namespaces=(memory.namespace,), projects=(memory.project,), scope=memory.scope)
        likeness = _by_likeness(Search(tx, place, ["memory"]), embedded, ONE_CHANGE_LIKENESS)
        candidates = tx[Memory].get_many(likeness).values()
    duplicates = [other for other in candidates if _says_the_same(memory.content, other.content, likeness[other.id])]
    return max(duplicates, key=lambda other: (likeness[other.id], other.about_at), default=None)


def _says_the_same(first: str, second: str, likeness: float) -> bool:
    # The likeness is only that of one passage.
    if max(len(split_passages(first)), len(split_passages(second))) > 1:
        return _overlap(set(terms(first)), set(terms(second))) >= LONG_TEXT_OVERLAP
    matcher = SequenceMatcher(None, _words(first), _words(second), autojunk=False)
    changes = sum(operation != "equal" for operation, *_ in matcher.get_opcodes())
    return likeness >= REWORDED_LIKENESS or (changes <= 1 and matcher.ratio() >= ONE_CHANGE_WORDING)


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold().replace("现在", "")) if word != "now"]


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def _by_likeness(search: Search, embedded: Embedded, least: float) -> dict[str, float]:
    model, code, _ = embedded
    passages = search.by_vector(code, _CANDIDATES)
    codes = search.codes([passage.number for passage in passages])
    passages = [passage for passage in passages if passage.number in codes]
    if not passages:
        return {}
    cosines = decode_vectors(np.stack([codes[passage.number] for passage in passages])) @ decode_vectors(code)
    return _best_of_each(passages, model.scale.likeness(cosines).tolist(), least)


def _by_overlap(search: Search, own: Passage) -> dict[str, float]:
    words = set(own.terms.split())
    holders = search.statistics(sorted(words)).holders
    rarest = sorted(holders, key=lambda term: (holders[term], term))[:12]
    passages = search.by_terms({term: 1 / holders[term] for term in rarest}, _CANDIDATES)
    return _best_of_each(passages, [_overlap(words, set(each.terms.split())) for each in passages], SIMILAR_OVERLAP)


def _best_of_each(passages: list[Passage], scores: list[float], least: float) -> dict[str, float]:
    ranked = sorted(zip(scores, (passage.item_id for passage in passages), strict=True))
    return {item_id: score for score, item_id in ranked if score >= least}
