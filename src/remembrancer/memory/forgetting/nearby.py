"""The passages of a namespace that are near some texts, by their vectors or by shared terms."""

from collections.abc import Sequence
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS
from remembrancer.errors import ModelError
from remembrancer.memory.forgetting import statements
from remembrancer.memory.forgetting.statements import Said
from remembrancer.records.items import Searchable
from remembrancer.storage.engine import Code
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.text.indexing.terms import terms


class Nearby:
    """Each call of `further` gives what the earlier ones did not."""

    def __init__(self, ctx: Context, namespace: str, texts: Sequence[str]) -> None:
        self._ctx, self._namespace = ctx, namespace
        self._terms = [terms(text) for text in texts]
        self._codes: list[Code] = []
        self._seen: set[tuple[str, int, int]] = set()
        self.items: dict[str, Searchable] = {}
        with suppress(ModelError):
            if texts and ctx.embeddings.is_downloaded:
                ctx.embeddings.embed_small_backlog(ctx.caller.user)
                self._codes = list(ctx.embeddings.embed_texts(list(texts), RECALL_PATIENCE_SECONDS))

    def further(self, count: int) -> list[Said]:
        """The sentences of about `count` passages of each kind, found each way. Items may be in any state."""
        each_text = -(-count // max(len(self._terms), 1))
        with self._ctx.read() as tx:
            places = lifecycle_queries.near(tx, self._namespace, self._terms, self._codes, max(each_text, 4))
            places = [each for each in places if each not in self._seen]
            items = {each.id: each for each in lifecycle_queries.searchable(tx, [place[0] for place in places])}
        self._seen.update(places)
        self.items |= items
        return [said for item_id, start, stop in places for said in statements.said_in(items[item_id], (start, stop))]
