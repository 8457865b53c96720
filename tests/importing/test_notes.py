"""Notes in files, through the `ingest` tool and through `import`."""

import os
import time
from functools import partial

import pytest

from remembrancer.importing import ingest
from remembrancer.memory import editing, lifecycle, runs
from remembrancer.memory.drafts import Details
from remembrancer.memory.graph import entity_graph
from remembrancer.records.filters import Filter
from tests.support.exports import TOKEN, bring, stored, texts, upload, write, zipped
from tests.support.home import NO_MODEL

NOTE = "---\nproject: shop\ntags: [billing, café]\n---\nInvoices go out monthly.\n\nAsk Zoë first.\n"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".config" / "My Notés v1.2"


@pytest.fixture
def load(home, ctx, folder):
    return partial(home.client("workspace", ctx).ingest, path=str(folder))


@pytest.fixture(params=["ingest", "import"])
def read(request, sqlite_home, local, folder):
    """Loads the folder one way or the other, and gives the errors."""
    if request.param == "import":
        return lambda: bring(local, folder).errors
    return lambda: sqlite_home.client("workspace", local).ingest(path=str(folder / ".." / folder.name))["errors"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "\ufeff" + NOTE.replace("\n", "\r\n")),
        ("A b.MD", "\n \n" + NOTE.replace("[billing, café]", "billing, café")),
        ("a.TXT", NOTE.replace("tags: [billing, café]", "Tags:\n  - billing\n  - '#café'")),
        ("a", NOTE.replace("[billing, café]", "#billing #café")),
        ("a.md", NOTE.replace("shop", "shop\nsummary: a: b")),
        (
            "a.JSON",
            [{"content": "Invoices go out monthly.\r\n\r\nAsk Zoë first.", "project": "shop", "tags": "billing,café"}],
        ),
    ],
    ids=range(6),
)
def test_a_note_as_people_save_it_gives_the_same_memory(local, folder, read, name, text):
    write(folder / name, text)

    assert read() == []
    [memory] = stored(local)
    assert "Invoices go out monthly.\n\nAsk Zoë first." in memory.content and memory.project == "shop"
    assert memory.tags == ("billing", "café")


@pytest.mark.parametrize(
    ("text", "content", "tags"),
    [
        ("# Billing\n\n---\ntags: a\n---\nMonthly.", "# Billing\n\nMonthly.", ("a",)),
        ("Billing\n---\ntags: a\n---\nMonthly.", "Billing\n\nMonthly.", ("a",)),
        ("---\ntitle: a: b\ntags: a\n---\nMonthly.", "a: b\n\nMonthly.", ("a",)),
        ("Billing\n---\nWhen: monthly\n---\nEnd", "Billing\n---\nWhen: monthly\n---\nEnd", ()),
        ("---\nJust a rule.\n---\nMore.", "Billing\n\n---\nJust a rule.\n---\nMore.", ()),
        (
            "---\na: &a [x, x]\nb: [*a, *a]\ntags: a\n---\nMonthly.",
            "Billing\n\nMonthly.\n\na: &a [x, x]\nb: [*a, *a]",
            ("a",),
        ),
    ],
    ids=range(6),
)
def test_no_text_is_lost_around_front_matter(local, text, content, tags):
    upload(local, text.encode(), "Billing.md")

    assert [(each.content, each.tags) for each in stored(local)] == [(content, tags)]


def test_a_file_that_cannot_be_read_is_named_and_the_rest_load(local, folder, read):
    write(folder / "a latin.txt", "café".encode("latin-1"))
    write(folder / "b type.md", "---\nmemory_type: odd\n---\nText")
    write(folder / "c cut.json", '[{"content": "x')
    write(folder / "d wide.txt", "text".encode("utf-16-le"))
    write(folder / "e.md", f"The token is {TOKEN}")
    write(folder / ".obsidian/hidden.md", "Not a note")
    (folder / "f dangling.md").symlink_to(folder / "nothing")
    (folder / "loop").symlink_to(folder)
    (folder / "self.md").symlink_to(folder / "self.md")

    errors = read()

    assert texts(local) == ["e\n\nThe token is [secret]"]
    causes = {
        "a latin": "UTF-8",
        "b type": "'odd'",
        "c cut": "",
        "d wide": "UTF-16",
        "f dangling": "link",
        "self": "link",
    }
    assert len(errors) == len(causes)
    assert all(
        f"{os.sep}{name}." in error and cause in error
        for (name, cause), error in zip(causes.items(), errors, strict=True)
    )


def test_again_adds_nothing_and_a_changed_file_replaces_its_version_until_undone(ctx, folder, load):
    write(folder / "a.md", "The port is 80.")
    write(folder / "deep/b.txt", "The host is ash.")
    assert load(recursive=False) == {"stored": 1, "skipped": 0, "errors": []}
    assert load() == {"stored": 1, "skipped": 1, "errors": []}

    write(folder / "a.md", "The port is 443.")
    assert load()["stored"] == 1
    assert texts(ctx) == ["a\n\nThe port is 443.", "b\n\nThe host is ash."]
    assert texts(ctx, "superseded") == ["a\n\nThe port is 80."]

    runs.undo(ctx, runs.latest(ctx)[0].id)
    assert [(each.content, each.status) for each in stored(ctx)] == [
        ("a\n\nThe port is 80.", "active"),
        ("b\n\nThe host is ash.", "active"),
    ]


def test_a_file_may_change_back_lose_a_tag_lose_entries_or_be_emptied(ctx, folder, load):
    for text in ("One", "Two", "---\ntags: a, b\n---\nOne", "---\ntags: b\n---\nOne"):
        write(folder / "a.md", text)
        load()
    assert [(each.content, each.tags) for each in stored(ctx) if each.status == "active"] == [("a\n\nOne", ("b",))]

    write(folder / "a.md", "")
    write(folder / "list.json", [{"content": "Three"}, {"content": "Four"}])
    load()
    write(folder / "list.json", [{"content": "Four"}, 5, {"content": " "}])
    assert load() == {"stored": 0, "skipped": 4, "errors": []}
    assert texts(ctx) == ["Four"]


def test_undo_leaves_a_note_that_was_edited_since(ctx, folder, load):
    write(folder / "list.json", [{"content": "One"}, {"content": "Two"}])
    load()
    edited = editing.edit(ctx, stored(ctx)[0].id, Details(content="Mine now"))

    assert runs.undo(ctx, runs.latest(ctx)[0].id).left == [edited.id]
    assert texts(ctx) == ["Mine now"]


@pytest.mark.parametrize("remove", [lifecycle.forget, lifecycle.erase])
def test_a_forgotten_note_stays_out_even_when_its_file_is_moved(local, folder, read, remove):
    write(folder / "a.md", NOTE)
    read()
    remove(local, stored(local)[0].id)
    write(folder / "copy.md", NOTE.replace("billing", "money"))

    assert (read(), texts(local)) == ([], [])


def test_a_link_does_not_lead_out_of_the_allowed_folder(local, folder, tmp_path):
    write(folder / "a.md", "Allowed")
    (folder / "b.md").symlink_to(write(tmp_path / "private/b.md", "Private"))
    (folder / "more").symlink_to(tmp_path / "private")

    ingest.ingest(local, folder, ingest.IngestOptions(allowed_folders=[folder]))

    assert texts(local) == ["a\n\nAllowed"]


def test_out_of_time_it_says_so_and_the_next_call_goes_on(local, folder):
    for number in range(3):
        write(folder / f"{number}.md", f"Note {number}")

    def slow_client(done, total):
        time.sleep(1)

    hurried = ingest.ingest(local, folder, ingest.IngestOptions(seconds=1), slow_client)

    assert hurried.stored == 1 and "Run it again" in hurried.errors[0]
    assert ingest.ingest(local, folder, ingest.IngestOptions()).stored == 2


def test_one_bad_entry_of_a_list_does_not_lose_the_others(local, folder, read):
    write(folder / "a.json", '[\n {"content": "One"},\n {"content": Two},\n {"content": "Three"}\n]')

    [error] = read()

    assert "entry 2: it is not valid JSON" in error and texts(local) == ["One", "Three"]


def test_a_server_reports_progress_and_leaves_embedding_to_the_backlog(sqlite_home, local, folder):
    for number in range(30):
        write(folder / f"{number}.md", f"Note number {number}")
    client, steps = sqlite_home.server("--tools", "workspace", **NO_MODEL), []

    async def on_progress(done, total, message):
        steps.append((done, total))

    client.portal.call(partial(client.sdk.call_tool, "ingest", {"path": str(folder)}, progress_callback=on_progress))

    assert (steps[0], steps[-1]) == ((1, 30), (30, 30))
    assert client.status()["embedding_backlog"] == 30


def test_a_vault_keeps_front_matter_tags_dates_and_links(local):
    note = """---
type: Person
source: [[Address book]]
aliases: [Countess]
created: 2021-03-04
---
- [skill] Writes programs #maths (see [[Notes/Engine#Cards|the engine]]) in #ff0000 and `#code [[Nothing]]`
- works_with [[Charles Babbage]]
![[portrait.png]]
"""
    upload(local, zipped({"People/Ada.md": note, "2022-01-05.md": "Rain.", ".trash/Old.md": "Gone"}), "vault.zip")

    daily, ada = stored(local)
    assert (daily.about_at.date().isoformat(), ada.about_at.year) == ("2022-01-05", 2021)
    assert (ada.tags, ada.source, ada.metadata["aliases"], ada.sweepable) == (
        ("maths",),
        "Address book",
        ["Countess"],
        False,
    )
    asserted = {(each.predicate, each.object) for each in entity_graph.neighbours(local, "Ada", Filter())}
    assert {each for each in asserted if each[0] != "co_occurs"} == {
        ("links_to", "Engine"),
        ("works_with", "Charles Babbage"),
    }
