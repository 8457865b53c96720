import re

import pytest

from remembrancer.memory import editing, lifecycle

RECORD_KEYS = {
    *("id", "namespace", "content", "type", "entities", "tags", "importance"),
    *("occurred_at", "created_at", "updated_at", "deleted_at", "schema_version"),
}


def contents(entries):
    return [entry["content"] for entry in entries]


def test_a_saved_record_comes_back_whole(records):
    saved = records.memory_save(
        content="We chose ```fences``` for Atlas",
        type="Decision",
        entities='["Atlas"]',
        tags=["设计"],
        occurred_at="2025-03-01T10:00:00+02:00",
        metadata='{"ticket": 7}',
    )
    record = records.memory_get(id=saved["id"])
    [hit] = records.memory_search(query="Atlas fences")["hits"]

    assert saved.keys() == {"id", "created_at", "schema_version", "embedding_status"}
    assert record.keys() >= RECORD_KEYS <= hit.keys()
    assert hit["content"] == record["content"] == "We chose ```fences``` for Atlas"
    assert (record["type"], record["importance"], record["tags"]) == ("decision", 0.5, ["设计"])
    assert (record["occurred_at"], record["metadata"]) == ("2025-03-01T08:00:00.000Z", {"ticket": 7})
    assert records.memory_get(id=saved["id"])["embedding_status"] == "ready"


def test_the_three_layouts(records):
    summary = records.text("memory_save", content="The kiln is fixed")
    memory_id = re.fullmatch(r"Saved (mem_\w+) in default\.\n\n```json\n\{.*\}\n```", summary)[1]
    assert records.text("memory_get", id=memory_id).startswith("{")
    assert "30 days" in records.text("memory_delete", id=memory_id)


def test_search_spans_namespaces_and_scores_fall_with_rank(records):
    for namespace in ("home", "work"):
        records.memory_save(content=f"The {namespace} printer jams", namespace=namespace)

    hits = records.memory_search(query="printer jams")["hits"]

    assert 0.04 > hits[0]["score"] > hits[1]["score"] > 0.01
    assert len(records.memory_search(query="printer jams", min_score=hits[0]["score"])["hits"]) == 1
    assert "min_score is above" in records.text("memory_search", query="printer jams", min_score=0.5)
    assert contents(records.memory_search(query="printer jams", namespace="work")["hits"]) == ["The work printer jams"]
    assert [(each["name"], each["count"]) for each in records.memory_list_namespaces()["namespaces"]] == [
        ("home", 1),
        ("work", 1),
    ]


def test_every_filter_is_applied_before_the_cut(records):
    wanted = {"type": "goal", "entities": ["Ines"], "tags": ["100%_sure"], "occurred_at": "2020-05-05T15:00Z"}
    records.memory_save(content="One day the old office printer should be replaced by a quieter one", **wanted)
    for number in range(60):
        records.memory_save(content=f"printer {number}", tags=["100 x sure"])

    for narrowed in [
        {"type": ["goal", "insight"]},
        {"entities": ["ines", "nobody"]},
        {"tags": "100%_sure"},
        {"occurred_to": "2020-05-05"},
        {"occurred_from": "2020-05-05T15:00Z", "occurred_to": "2020-05-05T15:00Z"},
    ]:
        [hit] = records.memory_search(query="printer", limit=1, **narrowed)["hits"]
        assert hit["type"] == "goal"


@pytest.mark.parametrize("order", ["recency", "importance"])
def test_cursors_neither_skip_nor_repeat_while_others_write(records, order):
    def save(number):
        saved = records.memory_save(content=f"note {number}", importance=number % 3 / 4, occurred_at=f"202{number % 4}")
        return saved["id"]

    ids = [save(number) for number in range(12)]
    seen, cursor = [], None
    for turn in range(100, 120):
        page = records.memory_recall(order=order, limit=3, cursor=cursor)
        seen += [memory["id"] for memory in page["memories"]]
        if not (cursor := page["next_cursor"]):
            break
        save(turn)
        records.memory_update(id=seen[0], importance=0, occurred_at=f"1{turn}")
        for unseen in sorted(set(ids) - set(seen))[:1]:
            records.memory_update(id=unseen, importance=1, occurred_at="2030")

    assert cursor is None
    assert sorted(each for each in seen if each in ids) == sorted(ids)


def test_lists_are_ordered_and_bounded_by_since(records):
    for year, importance in [(2021, 0.9), (2023, 0.1), (2022, 0.5)]:
        records.memory_save(content=str(year), occurred_at=f"{year}-06-01", importance=importance)

    assert contents(records.memory_recall()["memories"]) == ["2023", "2022", "2021"]
    assert contents(records.memory_recall(order="importance", since="2022-06-01")["memories"]) == ["2022", "2023"]
    assert "cursor" in records.error("memory_recall", cursor="page-2")
    assert "cursor" in records.error(
        "memory_recall", order="importance", cursor=records.memory_recall(limit=1)["next_cursor"]
    )


def test_an_update_keeps_the_id_and_the_earlier_revision(ctx, records):
    saved = records.memory_save(content="The standup is at nine", tags=["team"], importance=0.7)

    updated = records.memory_update(id=saved["id"], content="Invoices go out by post", namespace="work", tags=[])

    assert (updated["id"], updated["namespace"], updated["tags"], updated["importance"]) == (
        saved["id"],
        "work",
        [],
        0.7,
    )
    assert records.memory_search(query="when is the standup")["hits"] == []
    assert len(records.memory_search(query="invoices", namespace="work")["hits"]) == 1
    assert [revision.content for revision in editing.history(ctx, saved["id"]).revisions] == ["The standup is at nine"]
    assert "nothing to change" in records.error("memory_update", id=saved["id"])


def test_a_delete_can_be_restored_and_a_hard_one_cannot(home, ctx, records):
    saved = records.memory_save(content="The code word is quokka-7731")
    records.memory_update(id=saved["id"], content="The code word is now wombat-1144")

    records.memory_delete(id=saved["id"])
    assert "restore" in records.error("memory_get", id=saved["id"])
    assert records.memory_recall()["memories"] == records.memory_search(query="code word")["hits"] == []
    lifecycle.restore(ctx, saved["id"])
    assert len(records.memory_recall()["memories"]) == 1

    assert "Erased" in records.memory_delete(id=saved["id"], hard="true")
    assert "No memory" in records.error("memory_get", id=saved["id"])
    assert not re.search(b"quokka|wombat", home.bytes_on_disk())


def test_failures_are_results_that_say_what_to_do(records):
    assert "namspace" in records.error("memory_save", content="a", namspace="work")
    assert "goal" in records.error("memory_save", content="a", type="habit")
    assert "metadata" in records.error("memory_save", content="a", metadata="[1]")
    assert "credential" in records.error("memory_save", content="a", metadata={"key": "ghp_" + "a1B2c3D4e5F6" * 3})
    assert "No memory" in records.error("memory_delete", id="mem_0")
    assert records.memory_list_namespaces() == {"namespaces": []}


def test_health(records):
    health = records.memory_health()
    assert health["local"].keys() == {"server_version", "python_version", "platform"}
    assert health["remote"]["status"] == "ok"
