import numpy as np

from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.index.indexer import decode_vectors, encode_vectors
from remembrancer.storage.index.search import Search
from tests.support.home import NO_MODEL


def test_a_small_project_is_searched_exactly_without_reading_through_the_rest(home, monkeypatch):
    ctx, looked_up = home.context(**NO_MODEL), set()
    codes = encode_vectors(np.random.default_rng(0).normal(size=(1_500, 8)).astype(np.float32))
    drafts = [Draft(content=f"Pear {at}", project="small" if at < 15 else "large") for at in range(len(codes))]
    with ctx.write() as tx:
        tx[Memory].put(*(memories := [saving.new_memory(ctx, each) for each in drafts]))
        tx.index.add_vectors({each.number: codes[int(each.text[5:])] for each in tx.index.waiting(len(codes))})
    passages = Search.passages
    monkeypatch.setattr(Search, "passages", lambda self, numbers: looked_up.update(numbers) or passages(self, numbers))

    with ctx.read() as tx:
        search = Search(tx, Filter(projects=("small",)), ["memory"])
        by_terms, by_vector = search.by_terms({"pear": 1}, 5), search.by_vector(codes[-1], 5)

    nearest = np.argsort(-decode_vectors(codes[:15]) @ decode_vectors(codes[-1]))[:5]
    assert [each.item_id for each in by_vector] == [memories[at].id for at in nearest]
    assert [each.item_id for each in by_terms] == [each.id for each in memories[14:9:-1]]
    assert len(looked_up) < 30
