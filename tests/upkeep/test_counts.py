"""The counts behind the charts, and the map."""

import itertools
from collections import Counter
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.errors import InvalidInput, NotFound
from remembrancer.memory import editing, lifecycle, listing, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.graph import entity_map
from remembrancer.records.caller import Caller
from remembrancer.records.filters import Filter
from remembrancer.records.items import STATUSES
from remembrancer.storage.queries import memory_queries
from remembrancer.upkeep import counts
from remembrancer.web.admin import drawing
from tests.support.home import NO_MODEL

details = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["fact", "goal"]),
        "project": st.sampled_from(["", "Lantern"]),
        "namespace": st.sampled_from(["default", "work"]),
    }
)
actions = st.sampled_from(["save", "save", "replace", "edit", "recall", "archive", "restore", "erase"])


def test_the_kept_counts_always_equal_a_recount(home):
    owner, users = home.context(**NO_MODEL), itertools.count()

    @settings(max_examples=12)
    @given(st.lists(st.tuples(actions, details, st.integers(0, 5)), min_size=8, max_size=20))
    def check(steps):
        ctx, ids = owner.acting_as(Caller(f"user {next(users)}")), []
        for number, (action, fields, pick) in enumerate(steps):
            target = ids[pick % len(ids)] if ids else "none"
            with suppress(InvalidInput, NotFound):
                if action in ("save", "replace"):
                    replaces = target if action == "replace" else None
                    ids.append(saving.save(ctx, Draft(content=f"note {number}", replaces=replaces, **fields)).memory.id)
                elif action == "edit":
                    editing.edit(ctx, target, Details(**fields))
                elif action == "recall":
                    with ctx.write() as tx:
                        memory_queries.note_recalled(tx, [target], ctx.now())
                else:
                    {"archive": lifecycle.forget, "restore": lifecycle.restore, "erase": lifecycle.erase}[action](
                        ctx, target
                    )
        for namespace, status in itertools.product(["default", "work"], STATUSES):
            wanted = Filter(namespaces=(namespace,), statuses=(status,))
            memories, counted = listing.by_cursor(ctx, wanted, "recency", 100).memories, counts.insights(ctx, wanted)
            assert counted.by_status[status] == counted.by_age["<7d"] == len(memories)
            assert counted.by_type == Counter(memory.type for memory in memories)
            assert counted.by_project == Counter(memory.project for memory in memories)
            assert counted.by_use["0"] == sum(not memory.recall_count for memory in memories)

    check()


def test_growth_and_age_follow_the_days_of_saving(home):
    ctx = home.context(**NO_MODEL)
    for days in (0, 380, 12):
        home.clock.advance(days=days)
        saving.save(ctx, Draft(content=f"note {days}"))
    found = counts.insights(ctx, Filter())
    assert found.by_age == {"<7d": 1, "7-30d": 1, "30-90d": 0, "90-365d": 0, ">1yr": 1}
    assert list(dict.fromkeys(found.growth.values())) == [0, 1, 2, 3]


def test_erasing_leaves_no_project_name_in_the_counts(sqlite_home):
    ctx = sqlite_home.context(**NO_MODEL)
    lifecycle.erase(ctx, saving.save(ctx, Draft(content="A note.", project="quokka-7731")).memory.id)
    assert b"quokka-7731" not in sqlite_home.bytes_on_disk()


def test_the_map_shows_relations_until_they_are_forgotten(home):
    ctx = home.context(**NO_MODEL)
    memory = saving.save(ctx, Draft(content="Priya leads Lantern.", relations=[("Priya", "leads", "Lantern")])).memory
    drawn = entity_map.draw(ctx, Filter(), "PRIYA")
    assert (drawn.focus.name, [edge.predicate for edge in drawn.edges]) == ("Priya", ["leads"])
    assert [each.id for each in entity_map.memories_naming(ctx, Filter(), "Lantern", 5)] == [memory.id]
    lifecycle.forget(ctx, memory.id)
    assert entity_map.draw(ctx, Filter()).nodes == []


@settings(max_examples=25)
@given(st.integers(1, 36), st.lists(st.tuples(st.integers(0, 35), st.integers(0, 35)), max_size=70))
def test_nodes_stay_on_the_map_and_off_each_other(count, pairs):
    nodes = [entity_map.Node(str(at), str(at), 1) for at in range(count)]
    edges = [entity_map.Edge(str(one % count), "knows", str(other % count), 1) for one, other in pairs]
    spots = np.array(list(drawing.place(entity_map.EntityMap(nodes, edges, None, False)).values()))
    assert ((spots > 0) & (spots < drawing.MAP_SIZE)).all()
    assert all(np.linalg.norm(one - other) > 36 for one, other in itertools.combinations(spots, 2))
