import pytest

from remembrancer import limits
from remembrancer.memory import editing, lifecycle, runs
from remembrancer.memory.drafts import Details
from remembrancer.recall import search
from remembrancer.records.filters import Filter


def contents(entries):
    return [entry["content"] for entry in entries]


def test_a_stored_memory_is_classified_and_recalled(workspace):
    stored = workspace.store(content="We decided to use JWT for login", project="atlas", scope="auth", tags="a, ,b")
    workspace.store(content="The office plants are watered on Mondays")

    [hit] = workspace.recall(query="how does login work")

    assert stored == {"id": hit["id"], "status": "stored", "reason": None}
    assert (hit["project"], hit["scope"], hit["memory_type"], hit["access_count"]) == ("atlas", "auth", "semantic", 1)
    assert hit["parent_id"] == hit["id"]
    assert workspace.recall(query="how does login work")[0]["access_count"] == 2


def test_refusals_keep_their_status_form(workspace):
    for content, cause in [
        ("x" * (limits.CONTENT_CHARACTERS + 1), "500,000"),
        ("ghp_" + "a1B2c3D4e5F6" * 3, "credential"),
    ]:
        refused = workspace.store(content=content)
        assert (refused["status"], refused["id"]) == ("rejected", None)
        assert cause in refused["reason"]
    assert "memory_type" in workspace.error("store", content="a", memory_type="dream")
    assert "reference_date" in workspace.error("recall", query="a", reference_date="whenever")
    assert "10,000" in workspace.error("recall", query="a" * 10_001)
    assert workspace.status()["memory_count"] == 0


def test_a_transcript_is_one_memory_found_by_its_best_passage(workspace, records):
    turns = [
        f"Ada: Item {number} of the agenda is about the budget for the coming year, as before." for number in range(40)
    ]
    turns[25] = "Ben: The lighthouse keeper's parrot is called Admiral, and it sings whenever fog comes in."
    transcript = "\n".join(["Notes before anyone spoke, on zeppelins.", *turns])

    stored = workspace.store(content=transcript)
    [hit] = workspace.recall(query="what is the parrot called")

    assert stored["chunks"] > 1
    assert "Admiral" in hit["content"]
    assert len(hit["content"]) < len(transcript) / 2
    assert workspace.recall(query="zeppelins")[0]["id"] == stored["id"]
    assert records.memory_get(id=stored["id"])["content"] == transcript
    assert workspace.status()["memory_count"] == 1
    workspace.forget(memory_id=stored["id"])
    assert workspace.recall(query="agenda budget") == []


def test_filters_combine_and_a_scope_gives_many_results(workspace):
    for name in ("Redis", "Memcached"):
        workspace.store(
            content=f"The cache uses {name}", project="a", scope="cache", language="go", memory_type="semantic"
        )
    workspace.store(content="The cache uses Varnish", project="b", scope="edge", language="c", memory_type="episodic")

    for narrowed in [{"project": "a"}, {"scope": "cache"}, {"language": "go"}, {"memory_type": "Semantic"}]:
        assert len(workspace.recall(query="what does the cache use", **narrowed)) == 2
    assert workspace.recall(query="what does the cache use", project="a", scope="edge") == []


def test_an_agents_memory_is_private(workspace, records, companion):
    private = workspace.store(content="The flaky test is test_login", agent_id="scout")
    workspace.pin_memory(memory_id=private["id"])

    assert workspace.recall(query="flaky test") == workspace.recall(query="flaky test", agent_id="other") == []
    assert records.memory_search(query="flaky test")["hits"] == records.memory_list_namespaces()["namespaces"] == []
    assert "private" in records.error("memory_recall", namespace="agent:scout")
    assert "private" in companion.error("wake_up", namespace=" agent:scout")
    assert len(workspace.recall(query="flaky test", agent_id="scout")) == 1
    assert workspace.store(content="The flaky test is test_login", overwrite=True).keys() == {
        "id",
        "status",
        "reason",
        "note",
    }
    assert (workspace.stats()["total"], workspace.stats(agent_id="scout")["total"]) == (2, 1)


def test_pins_come_with_every_recall_and_lead_the_briefing(workspace, companion):
    companion.remember(content="Lunch is at noon", importance=1)
    rule = workspace.store(content="Never push to main", project="a")["id"]
    name = workspace.store(content="The user is Ada")["id"]
    assert workspace.pin_memory(memory_id=rule, label="rule") == {"memory_id": rule, "status": "pinned", "priority": 1}
    workspace.pin_memory(memory_id=name, priority="0")

    found = workspace.recall(query="weather on Jupiter", project="b")

    assert [(hit["id"], hit["score"], hit["pinned"]) for hit in found] == [(name, 2.0, True), (rule, 2.0, True)]
    assert [entry["id"] for entry in companion.wake_up()["core"]][:2] == [name, rule]
    assert [workspace.unpin_memory(memory_id=rule)["status"] for _ in range(2)] == ["unpinned", "not_found"]
    workspace.forget(memory_id=name)
    assert workspace.recall(query="weather on Jupiter") == []


def test_unknown_ids_are_not_found(workspace):
    for tool in ("forget", "pin_memory", "unpin_memory"):
        assert workspace.call(tool, memory_id="0" * 32)["status"] == "not_found"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The API listens on port 8080", "The API listens on port 9090"),
        ("We use Postgres for storage", "We now use MySQL for storage"),
        ("缓存过期时间是五分钟", "缓存过期时间是一小时"),
    ],
)
def test_overwrite_supersedes_the_same_sentence_with_another_value(workspace, companion, old, new):
    first = workspace.store(content=old, project="a")
    elsewhere = workspace.store(content=old, project="b")
    unrelated = workspace.store(content="Releases go out on Tuesdays", project="a", overwrite=True)

    updated = workspace.store(content=new, project="a", overwrite=True)

    assert "no near-duplicate" in unrelated["note"]
    assert (updated["status"], updated["replaced"]) == ("updated", first["id"])
    assert [each["id"] for each in companion.list_memories(status="superseded")["data"]] == [first["id"]]
    assert workspace.recall(query=old, project="b")[0]["id"] == elsewhere["id"]


def test_overwrite_without_a_model_just_stores(home):
    workspace = home.client("workspace", home.context(embedding_model="./no-such-model"))
    workspace.store(content="The port is 80")
    stored = workspace.store(content="The port is 81", overwrite=True)
    assert (stored["status"], "without the model" in stored["note"]) == ("stored", True)


def test_a_date_tag_and_a_reference_date_find_the_right_day(workspace):
    for place, tag in [("harbour", "2023/05/07"), ("museum", "2023/02/01"), ("market", "2023/08/20")]:
        workspace.store(content=f"We visited the {place}", tags=tag)
    hit = workspace.recall(query="what did we visit yesterday", reference_date="2023-05-08")[0]
    assert (hit["content"], hit["occurred_at"]) == ("We visited the harbour", "2023-05-07T00:00:00.000Z")


def test_an_asserted_relation_leads_recall_to_its_other_end(workspace):
    workspace.store(content="JWTHelper rotates its signing material nightly")
    workspace.store(content="The billing page is slow on Mondays")
    before = workspace.recall(query="what does AuthService rely on")
    asserted = workspace.store(content="Architecture notes", relations='[["AuthService","depends_on","JWTHelper"]]')

    found = contents(workspace.recall(query="what does AuthService rely on"))

    assert asserted["relationships"] == 1
    assert "JWTHelper rotates its signing material nightly" in found
    assert "The billing page is slow on Mondays" not in found
    workspace.forget(memory_id=asserted["id"])
    assert contents(workspace.recall(query="what does AuthService rely on")) == contents(before)
    assert workspace.status()["entity_count"] == 0


@pytest.mark.parametrize("relations", ["not json", '[["a","b"]]', '{"a":1}', [["a", "", "c"], ["a", "uses", "c"]]])
def test_malformed_relations_are_reported_and_never_block_a_store(workspace, relations):
    stored = workspace.store(content="A fact", relations=relations)
    assert (stored["status"], "Skipped 1" in stored["note"]) == ("stored", True)


def test_consolidating_finds_entities_once_and_merges_nothing(workspace, companion):
    companion.learn_word(term="the ark", definition="The old monolith")
    workspace.store(content="AuthService calls parse_token inside the ark")
    workspace.store(content="locker 17 holds skates")
    workspace.store(content="locker 18 holds skates")

    assert workspace.consolidate() == {"memories_replayed": 1, "entities_found": 3, "relationships_created": 3}
    before = workspace.stats()
    assert workspace.consolidate()["relationships_created"] == 0
    assert workspace.stats() == before
    assert (before["total"], before["entity_count"], before["relationship_count"]) == (3, 3, 3)


def test_links_are_bounded_and_do_not_grow_by_asking_again(ctx, workspace):
    workspace.store(content="The deploy script needs the VPN")
    workspace.store(content="The deploy script runs on Fridays")
    for _ in range(4):
        workspace.recall(query="deploy script")
    assert workspace.stats()["hebbian"] == {"link_count": 1, "avg_weight": 0.1, "max_weight": 0.1}

    for word in ("our", "new", "old", "main", "shell", "usual", "big", "team"):
        workspace.recall(query=f"the {word} deploy script")

    leader, other = search.recall(ctx, "deploy script VPN", Filter(), min_score=0).hits
    assert workspace.stats()["hebbian"]["max_weight"] == 0.5
    assert "VPN" in leader.item.content
    assert 0 < other.signals["links"] < 0.5


def test_a_sweep_archives_only_what_was_stored_and_left_idle(home, ctx, workspace, companion):
    idle = workspace.store(content="An idle note on gaskets", agent_id="scout")["id"]
    recalled = workspace.store(content="The ferry leaves at six", tags="2001/01/01")["id"]
    workspace.recall(query="when does the ferry leave")
    workspace.pin_memory(memory_id=workspace.store(content="A pinned rule")["id"])
    editing.edit(ctx, workspace.store(content="An important note")["id"], Details(importance=0.8))
    workspace.store(content="Said twice")
    companion.remember(content="Said twice")
    companion.remember(content="Remembered once")

    for days, pruned in [(90, []), (1, [idle]), (274, []), (1, [recalled])]:
        home.clock.advance(days=days)
        assert workspace.stats()["decay_candidates"] == len(pruned)
        swept = workspace.decay_sweep()
        assert swept["pruned"] == len(pruned)
        assert [editing.get(ctx, each).status for each in pruned] == ["archived"] * len(pruned)

    assert swept["remaining"] == 4
    assert "project" in workspace.error("decay_sweep", project="only-this-one")


def test_undoing_a_sweep_leaves_alone_what_changed_since(home, ctx, workspace):
    first, second = (workspace.store(content=text)["id"] for text in ("Gaskets", "Flanges"))
    home.clock.advance(days=100)
    workspace.decay_sweep()
    [run] = runs.latest(ctx)
    lifecycle.forget(ctx, second, "trashed")

    undone = runs.undo(ctx, run.id)

    assert (undone.restored, undone.left) == (1, [second])
    assert editing.get(ctx, first).status == "active"
    assert workspace.decay_sweep()["pruned"] == 0


def test_stats_count_by_every_dimension(home, workspace):
    workspace.store(content="The doctor changed the dose of my medication", project="me", memory_type="episodic")
    home.clock.advance(days=40)
    workspace.store(content="The sidebar is written in React", project="atlas", scope="ui", memory_type="semantic")
    workspace.recall(query="medication dose")

    stats = workspace.stats()

    assert stats["by_type"] == {"episodic": 1, "semantic": 1}
    assert (stats["by_scope"], stats["by_region"]) == ({"(none)": 1, "ui": 1}, {"technology": 1, "health": 1})
    assert stats["access"] == {"hot": 1, "lukewarm": 1, "warm": 1, "cold": 0}
    assert stats["age"] == {"<7d": 1, "7-30d": 0, "30-90d": 1, "90-365d": 0, ">1yr": 0}
    assert workspace.stats(project="atlas").items() >= {"total": 1, "by_project": {"atlas": 1}}.items()


def test_a_memory_that_is_never_recalled_goes_cold(home, workspace):
    workspace.store(content="The staging database is rebuilt on Fridays")
    home.clock.advance(days=92)
    workspace.store(content="The linter runs before each commit")
    assert workspace.stats()["access"] == {"hot": 0, "lukewarm": 1, "warm": 1, "cold": 1}


def test_health_says_when_recall_is_limited(sqlite_home):
    workspace = sqlite_home.client("workspace", sqlite_home.context(embedding_model="./no-such-model"))
    workspace.recall(query="anything")
    health = workspace.health()
    assert health["status"] == "degraded"
    assert "no-such-model" in health["notice"]


def test_status_and_health(home, workspace):
    assert workspace.status()["data_dir"] == str(home.path)
    assert workspace.health()["status"] == "ok"
