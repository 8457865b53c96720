"""Importing from other memory servers, and from git."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from remembrancer.errors import InvalidInput
from remembrancer.importing.report import ERASED, FORGOTTEN
from remembrancer.memory import editing, fading, lifecycle, runs, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.records.filters import Filter
from remembrancer.records.items import Alias, Moment, Word
from tests.support.exports import TOKEN, bring, json_lines, stored, texts, upload, write

OLD, NEW, GONE = (f"mem_{digit * 32}" for digit in "123")
KIREO = {
    "id": "mem_01HZX3",
    "namespace": "work",
    "content": "Deploys go out on Tuesdays.",
    "type": "decision",
    "tags": ["ops"],
    "entities": ["Deploys"],
    "importance": 0.7,
    "metadata": {"team": "core"},
    "occurred_at": "2023-02-01T09:00:00Z",
    "created_at": "2023-02-02T09:00:00Z",
    "updated_at": "2023-02-03T09:00:00Z",
    "deleted_at": None,
}


def edges(ctx, name):
    return {(each.subject, each.predicate, each.object) for each in entity_graph.neighbours(ctx, name, Filter())}


def test_aelios_keeps_ids_times_types_states_moments_and_words(ctx, tmp_path):
    common = {"namespace": "home", "created_at": "2023-01-01 08:00:00", "updated_at": "2023-06-01T00:00:00.000Z"}
    export = [
        {"id": OLD, "content": "Lives in Graz", "metadata": common | {"status": "superseded", "superseded_by_id": NEW}},
        {"id": NEW, "content": "Lives in Linz", "metadata": common | {"type": "habit", "pinned": 1, "tags": '["a"]'}},
        {"id": GONE, "content": "Smokes", "metadata": common | {"status": "archived"}},
        {"id": f"mem_{'4' * 32}", "content": "", "metadata": None},
    ]
    write(tmp_path / "in/export.json", {"data": export, "meta": {"vectorize": {"error": "timed out"}}})
    write(tmp_path / "in/precious.json", {"data": [{"id": f"pcz_{'5' * 32}", "content": "We danced."} | common]})
    write(
        tmp_path / "in/glossary.json",
        {"data": [{"id": "glo_7", "term": "团子", "definition": "猫", "aliases": '["团团"]'}]},
    )

    report = bring(ctx, tmp_path / "in")

    assert report.stored == {"memories": 3, "moments": 1, "words": 1, "aliases": 1}
    assert "holds more" in report.notices[0]
    old, new, gone = stored(ctx)
    assert (new.id, new.namespace, new.type, new.tags, new.pinned) == (NEW, "home", "habit", ("a",), True)
    assert new.created_at == datetime(2023, 1, 1, 8, tzinfo=UTC)
    assert editing.history(ctx, NEW).versions == [old, new]
    assert (gone.status, gone.forgotten) == ("archived", True)
    assert [(each.content, each.created_at.year) for each in stored(ctx, Moment)] == [("We danced.", 2023)]
    assert lifecycle.forget(ctx, "glo_7").item.aliases == ("团团",)
    assert bring(ctx, tmp_path / "in").stored == {}
    assert [word.status for word in stored(ctx, Word)] == ["archived"]


def test_kireo_ids_still_work_in_calls_and_what_was_deleted_stays_so(home, ctx):
    deleted = KIREO | {"id": "mem_01OLD", "deleted_at": "2023-01-05T00:00:00Z"}
    report = upload(ctx, {"items": [deleted, KIREO], "next_cursor": None})
    client = home.client("records", ctx)

    found = client.memory_get(id="mem_01HZX3")

    assert (report.stored, report.notices) == ({"memories": 2}, [])
    assert all(found[key] == KIREO[key] for key in ("namespace", "content", "type", "tags", "importance", "metadata"))
    assert found["occurred_at"] == "2023-02-01T09:00:00.000Z"
    assert "forgotten" in client.error("memory_get", id="mem_01OLD")
    runs.undo(ctx, report.run_id)
    assert stored(ctx) == stored(ctx, Alias) == []


def test_a_later_export_updates_a_memory_unless_it_was_changed_here(local):
    later = KIREO | {"content": "Deploys go out on Fridays.", "updated_at": "2023-03-01T00:00:00Z"}
    upload(local, [KIREO])

    assert upload(local, [later]).stored == {"changed memories": 1}
    assert upload(local, [KIREO]).stored == {}
    assert [each.content for each in editing.history(local, KIREO["id"]).revisions] == [KIREO["content"]]

    editing.edit(local, KIREO["id"], Details(content="No fixed day."))
    upload(local, [later | {"updated_at": "2023-04-01T00:00:00Z"}])
    assert texts(local) == ["No fixed day."]


@pytest.mark.parametrize("remove", [lifecycle.forget, lifecycle.erase])
def test_what_was_forgotten_does_not_come_back_under_any_id(ctx, remove):
    upload(ctx, [KIREO])
    remove(ctx, KIREO["id"])

    report = upload(ctx, [KIREO, KIREO | {"id": "mem_01AGAIN"}])

    assert (report.skipped, texts(ctx)) == ({ERASED if remove is lifecycle.erase else FORGOTTEN: 2}, [])


def test_a_memory_that_is_there_already_gains_the_old_id(local):
    mine = saving.save(local, Draft(content="Likes oolong")).memory

    assert upload(local, [{"id": "abc-1", "memory": "likes oolong."}]).stored == {}
    assert editing.get(local, "abc-1") == mine


def test_secrets_are_masked_in_every_field(local):
    leaky = {"content": f"Use {TOKEN}", "tags": [TOKEN], "metadata": {"db": {"password": "hunter2Xy9!q"}, "n": 1}}
    upload(local, [KIREO | leaky])

    [memory] = stored(local)
    assert (memory.content, memory.tags) == ("Use [secret]", ("[secret]",))
    assert memory.metadata == {"db": {"password": "[secret]"}, "n": 1}


def test_the_reference_server_gives_memories_and_a_graph(ctx, tmp_path):
    records = [
        {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Speaks Welsh, badly", "Ada rows"]},
        {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
        {"type": "relation", "from": "Ada", "to": "Acme", "relationType": "works_at"},
    ]
    path = write(tmp_path / "memory.json", json_lines(records))

    assert bring(ctx, path).formats == ["MCP memory server"]
    assert texts(ctx) == ["Acme: company", "Ada rows", "Ada works at Acme", "Ada: Speaks Welsh, badly"]
    assert ("Ada", "works_at", "Acme") in edges(ctx, "ada")
    assert bring(ctx, path).stored == {}


def test_mem0_keeps_dates_and_relations_and_says_when_there_are_more_pages(local):
    results = [
        {"id": "a", "memory": "Is vegan", "user_id": "sam", "created_at": "2024-07-26T10:29:11.982-07:00"},
        {"id": "b", "memory": "Answer briefly", "agent_id": "tutor", "metadata": None, "updated_at": None},
    ]
    relations = [{"source": "sam", "relationship": "owns", "target": "kayak"}]

    report = upload(local, {"results": results, "relations": relations, "next": "page-2"})

    assert editing.get(local, "a").created_at == datetime(2024, 7, 26, 17, 29, 11, 982000, UTC)
    assert editing.get(local, "b").namespace == "agent:tutor"
    assert ("sam", "owns", "kayak") in edges(local, "kayak")
    assert "other pages" in report.notices[0]


PARAGRAPHS = [f"Paragraph {n} says that " + f"step {n} comes next, " * 30 + "and so on." for n in range(3)]
CHUNKS = [PARAGRAPHS[0], *(f"{PARAGRAPHS[n - 1][-200:].lstrip()}\n\n{PARAGRAPHS[n]}" for n in (1, 2))]


def myelin_row(digit, content, microseconds, **more):
    made = (datetime(2023, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)).isoformat()
    row = {"id": digit * 32, "parent_id": digit * 32, "content": content, "memory_type": "semantic", "created_at": made}
    return row | {"access_count": 1, "project": "a: b", "tags": "x,y"} | more


MYELIN = [myelin_row(str(n), CHUNKS[n], 400 * n + 1, parent_id="f" * 32) for n in (2, 0, 1)]
MYELIN.append(myelin_row("a", "The cache is warmed at six.", 90_000, agent_id="scout"))


def test_myelin_chunks_are_joined_and_agents_stay_private(home, ctx):
    upload(ctx, MYELIN)
    client = home.client("workspace", ctx)

    long, private = stored(ctx)
    assert (long.content, long.tags, long.created_at.year) == ("\n\n".join(PARAGRAPHS), ("x", "y"), 2023)
    assert {editing.get(ctx, digit * 32).id for digit in "012f"} == {long.id}
    assert client.recall(query="cache warmed") == []
    assert [hit["content"] for hit in client.recall(query="cache warmed", agent_id="scout")] == [private.content]


def test_idle_time_runs_from_the_import(sqlite_home, local):
    upload(local, MYELIN)
    assert fading.sweep(local, dry_run=True).memories == []

    sqlite_home.clock.advance(days=92)
    assert len(fading.sweep(local, dry_run=True).memories) == 2


def as_markdown(row):
    fields = "".join(f"{name}: {row[name]}\n" for name in ("id", "project", "memory_type", "tags", "created_at"))
    return f"{row['id']}.md", f"---\n{fields}---\n\n{row['content']}"


def as_obsidian(row):
    tags = "".join(f"  - {tag}\n" for tag in ("myelin", "type/semantic", "project/a: b", "x", "y"))
    fields = f'id: {row["id"]}\ntitle: Title\ntags:\n{tags}project: "a: b"\nmemory_type: semantic\n'
    ending = "\n\n> [!info] Context\n> **Project:** a: b  \n> **Tags:** x,y\n\n## Related\n\n[[one]] [[two]]\n"
    text = f'---\n{fields}created_at: "{row["created_at"]}"\n---\n\n{row["content"]}{ending}'
    return f"Memories/semantic/{row['id'][:8]}-title.md", text


@pytest.mark.parametrize("layout", [as_markdown, as_obsidian])
def test_myelin_notes_give_the_same_memories_as_its_json(local, tmp_path, layout):
    for name, text in map(layout, MYELIN):
        write(tmp_path / "notes" / name, text)
    write(tmp_path / "notes/Memory Index.md", "---\ntags:\n  - myelin\n  - index\n---\n\n# Index")

    report = bring(local, tmp_path / "notes")

    assert texts(local) == ["\n\n".join(PARAGRAPHS), "The cache is warmed at six."]
    assert {(each.project, each.tags) for each in stored(local)} == {("a: b", ("x", "y"))}
    assert "which agent" in report.notices[0]
    assert upload(local, MYELIN).stored == {}


def test_a_repository_gives_its_commit_messages_under_its_name(local, tmp_path):
    folder = write(tmp_path / "shop/README.md", "A shop").parent

    def git(*arguments, date="2022-01-01T00:00:00Z"):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        environment = os.environ | {"GIT_AUTHOR_DATE": date}
        subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, env=environment)

    git("init")
    assert bring(local, folder).stored == {}
    git("commit", "--allow-empty", "-m", "Add the café\n\nPeople asked.")
    assert bring(local, folder).stored == {"memories": 1}
    git("commit", "--allow-empty", "-m", "Fix a typo", date="2022-03-04T23:30:00-05:00")
    assert bring(local, folder).stored == {"memories": 1}

    assert sorted((each.content, each.project, each.about_at) for each in stored(local)) == [
        ("Add the café\n\nPeople asked.", "shop", datetime(2022, 1, 1, tzinfo=UTC)),
        ("Fix a typo", "shop", datetime(2022, 3, 5, 4, 30, tzinfo=UTC)),
    ]
    assert bring(local, folder, notes=True).formats == ["notes"]


def test_a_broken_repository_is_refused_with_the_cause(local, tmp_path):
    with pytest.raises(InvalidInput, match="git cannot read"):
        bring(local, write(tmp_path / "shop/.git", "gitdir: nowhere").parent)
