import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from remembrancer.errors import InvalidInput, NotFound
from remembrancer.memory import editing, lifecycle, review, runs
from remembrancer.memory.drafts import Details
from remembrancer.memory.graph import entity_graph
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from tests.support.nights import everything, rows, save, say


def current(ctx):
    return sorted(each.content for each in rows(ctx, Memory, status="active"))


def proposed(ctx):
    return [(each.proposal.kind, each.keep.content, each.retire.content) for each in review.proposals(ctx)]


def test_a_rewording_is_proposed_and_a_denial_is_never_merged_in(ctx):
    texts = ["Ines drinks oolong", "Ines never drinks oolong", "Oolong is what Ines drinks"]
    for text in (*texts, "ines drinks oolong!"):
        save(ctx, text, tags=[text[:6]])
    night.run(ctx)
    [found] = [each for each in review.proposals(ctx) if each.proposal.kind == "repeat"]
    assert (found.proposal.kind, {found.keep.content, found.retire.content}) == ("repeat", {texts[0], texts[2]})
    assert current(ctx) == texts

    merged = review.approve(ctx, found.proposal.id)

    assert current(ctx) == sorted([found.keep.content, texts[1]])
    assert set(found.retire.tags) < set(merged.memory.tags)
    runs.undo(ctx, merged.run_id)
    assert current(ctx) == texts
    assert found.proposal.id in [each.proposal.id for each in review.proposals(ctx)]


def test_a_save_is_not_outdated_by_a_remark_that_agrees_with_it(ctx):
    old = save(ctx, "The user's coach at Lakeside is Ines.", occurred_at=datetime(2026, 1, 5, tzinfo=UTC))
    new = save(ctx, "The user's coach at Lakeside is Marek.", occurred_at=datetime(2026, 3, 9, tzinfo=UTC))
    say(ctx, "My coach isn't Ines anymore, it's Marek now")
    night.run(ctx)

    assert ("outdated", new.content, old.content) in proposed(ctx)
    assert {retired for _, _, retired in proposed(ctx)} == {old.content}


def test_an_outdated_save_changes_only_on_approval(ctx, companion):
    old = save(ctx, "My dentist is Dr Okoro", occurred_at=datetime(2026, 1, 5, tzinfo=UTC))
    say(ctx, "My dentist is now Dr Lind.")
    night.run(ctx)
    [found] = review.proposals(ctx)
    assert (found.proposal.kind, found.retire.id, found.retire.status) == ("outdated", old.id, "active")

    assert not review.approve(ctx, found.proposal.id).memory.derived

    for as_of, dentist in ((None, "Lind"), ("2026-02-01", "Okoro")):
        assert [dentist in hit["content"] for hit in companion.recall(query="dentist", as_of=as_of)["hits"]] == [True]


def test_a_rejected_proposal_does_not_come_back(ctx):
    save(ctx, "The rent is 840")
    later = save(ctx, "The rent is now 915")
    night.run(ctx)
    [found] = review.proposals(ctx)

    review.reject(ctx, found.proposal.id)
    editing.edit(ctx, later.id, Details(content="The rent is now 920"))
    night.run(ctx)

    assert (proposed(ctx), len(current(ctx))) == ([], 2)
    with pytest.raises(InvalidInput, match="already rejected"):
        review.approve(ctx, found.proposal.id)


def test_distinct_facts_all_stay_current(ctx):
    texts = ["Tomas collects stamps", "Tomas plays cello", "Tomas plays squash"]
    texts += ["Room 12 has a projector", "Room 14 has a projector"]
    for text in texts:
        save(ctx, text)

    entity_graph.consolidate(ctx)
    night.run(ctx)

    assert (current(ctx), proposed(ctx)) == (sorted(texts), [])


@pytest.mark.parametrize("content", [None, "lockers 17 and 18 hold skates"])
def test_a_manual_merge_can_be_split_again(ctx, content):
    texts = ["locker 17 holds skates", "locker 18 holds skates"]
    ids = [save(ctx, text).id for text in texts]

    merged = review.merge(ctx, ids, content)
    assert current(ctx) == [content or texts[0]]
    review.split(ctx, merged.memory.id)

    assert current(ctx) == texts
    with pytest.raises(InvalidInput, match="Nothing was merged"):
        review.split(ctx, merged.memory.id)


def test_proposals_stay_within_a_namespace_and_go_with_their_memories(ctx):
    first = save(ctx, "Ines drinks oolong")
    save(ctx, "Oolong is what Ines drinks")
    elsewhere = save(ctx, "Oolong is what Ines drinks", namespace="work")
    night.run(ctx)
    [found] = review.proposals(ctx)
    confined = ctx.acting_as(Caller(namespaces=("work",)))

    assert review.proposals(confined) == []
    with pytest.raises(NotFound):
        review.approve(confined, found.proposal.id)
    with pytest.raises(InvalidInput, match="different namespaces"):
        review.merge(ctx, [first.id, elsewhere.id])
    lifecycle.forget(ctx, first.id)
    assert review.proposals(ctx) == []
    lifecycle.erase(ctx, first.id)
    assert "Ines drinks oolong" not in everything(ctx)


def test_most_repeats_and_updates_are_proposed_and_few_distinct_facts(sqlite_home):
    ctx = sqlite_home.context()
    pairs = json.loads((Path(__file__).parents[2] / "benchmarks" / "everyday.json").read_bytes())["pairs"]
    for number, pair in enumerate(pairs):
        save(ctx, pair["first"], namespace=str(number))
        save(ctx, pair["second"], namespace=str(number))

    night.run(ctx)

    found = [(pairs[int(each.keep.namespace)]["relation"], each.proposal.kind) for each in review.proposals(ctx)]
    assert sum(relation == "distinct" for relation, _ in found) <= 7
    assert found.count(("same", "repeat")) >= 5
    assert found.count(("update", "outdated")) >= 15
