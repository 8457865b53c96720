import gc
import weakref

import numpy as np

from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.index.indexer import encode_vectors
from remembrancer.storage.index.search import Search
from remembrancer.storage.sqlite import index
from tests.support.home import NO_MODEL


def test_a_scan_is_freed_when_its_transaction_ends_and_not_by_the_collector(sqlite_home, monkeypatch, request):
    ctx, scans, distances = sqlite_home.context(**NO_MODEL), [], index._distances
    codes = encode_vectors(np.ones((1, 8), np.float32))
    with ctx.write() as tx:
        tx[Memory].put(saving.new_memory(ctx, Draft(content="Pear")))
        tx.index.add_vectors({each.number: codes[0] for each in tx.index.waiting(1)})

    def watched(*arguments):
        scans.append(weakref.ref(found := distances(*arguments)))
        return found

    monkeypatch.setattr(index, "_distances", watched)
    gc.disable()
    request.addfinalizer(gc.enable)

    with ctx.read() as tx:
        assert Search(tx, Filter(), ["memory"]).by_vector(codes[0], 5)

    assert [each() for each in scans] == [None]
