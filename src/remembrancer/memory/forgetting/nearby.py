"""The passages of a namespace that are near some texts, by their vectors or by shared terms."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from remembrancer.context import Context
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS
from remembrancer.errors import ModelError
from remembrancer.memory.forgetting import statements
from remembrancer.memory.forgetting.statements import Said
from remembrancer.records.items import Searchable
from remembrancer.storage.engine import Code
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.index.passages import name_of
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.text.indexing.terms import terms


class Nearby:
    """Each call of `further` gives what the earlier ones did not."""

    def __init__(self, ctx: Context, namespace: str, texts: Sequence[str]) -> None:
        self._ctx, self._namespace = ctx, namespace
        self._terms = [terms(text) for text in texts]
        self._codes: list[Code] = []
        self._seen: set[int] = set()
        self.items: dict[str, Searchable] = {}
        # By a passage's text, what the judges' encoder would make of it.
        self.vectors: dict[str, NDArray[np.float32]] = {}
        with suppress(ModelError):
            if texts and ctx.embeddings.is_downloaded:
                ctx.embeddings.embed_small_backlog(ctx.caller.user)
                self._codes = list(ctx.embeddings.embed_texts(list(texts), RECALL_PATIENCE_SECONDS))

    def further(self, count: int) -> list[Said]:
        """The sentences of about `count` passages of each kind, found each way. Items may be in any state."""
        each_text = -(-count // max(len(self._terms), 1))
        with self._ctx.read() as tx:
            places = lifecycle_queries.near(tx, self._namespace, self._terms, self._codes, max(each_text, 4))
            places = [each for each in places if each.passage not in self._seen]
            items = {each.id: each for each in lifecycle_queries.searchable(tx, [each.item_id for each in places])}
            # A named speaker's line is embedded under that name.
            plain = [each.passage for each in places if not name_of(items[each.item_id])]
            codes = tx.connection.vectors.fetch(plain) if self._ctx.embeddings.are_the_judges_own(tx) else {}
        self._seen.update(each.passage for each in places)
        self.items |= items
        for passage, item_id, start, stop in places:
            if passage in codes:
                self.vectors[items[item_id].content[start:stop].strip()] = decode_vectors(codes[passage])
        return [said for each in places for said in statements.said_in(items[each.item_id], (each.start, each.stop))]
