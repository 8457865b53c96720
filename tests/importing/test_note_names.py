"""A note keeps whose it is: its title, properties, date and links."""

import pytest

from remembrancer.importing import links, notes
from remembrancer.importing.fields import written_time
from tests.support.exports import bring, json_lines, stored, texts, upload, write, zipped

VAULT = {
    "People/Ada Brill.md": "---\nphone: 555-0101\n---\n## Meetings\n![[Meetings.base]]",
    "People/Ben Okafor.md": "---\nphone: 555-0202\n---\n## Meetings\n![[Meetings.base]]",
    "People/Al.md": "Allergic to walnuts.",
    "People/王芳.txt": "Allergic to walnuts.",
    "Films/The Glass Orchard.md": '---\ndirector: "[[Ida Venn]]"\nyear: 1994\n---\n',
    "trip.md": "---\naliases: [Spice Isle]\n---\nFerry leaves at nine.",
}


def test_notes_are_found_by_name_alias_and_property_and_each_hit_says_whose_it_is(sqlite_home, local):
    assert upload(local, zipped(VAULT)).stored == {"memories": 6}
    client = sqlite_home.client("workspace", local)

    for query, title in [
        ("Okafor", "Ben Okafor"),
        ("555-0101", "Ada Brill"),
        ("Ida Venn", "The Glass"),
        ("Spice Isle", "trip"),
    ]:
        assert client.recall(query=query)[0]["content"].startswith(title)
    assert {hit["content"].split("\n")[0] for hit in client.recall(query="walnuts")} == {"Al", "王芳"}


@pytest.mark.parametrize(
    ("name", "text", "content"),
    [
        ("billing-notes.md", "# Billing notes\nMonthly.", "# Billing notes\nMonthly."),
        ("x.md", "---\ntitle: Al\n---\nAllergic to eggs.", "Al\n\nAllergic to eggs."),
        ("Bank.md", "---\npassword: hunter2swordfish\n---\nLog in.", "Bank\n\nLog in.\n\npassword: [secret]"),
        ("Ann.md", "---\nhome: {city: Oslo}\npermalink: ann\n---", "Ann\n\nhome: city: Oslo"),
        ("Ann.md", "---\ntags: person\n---", "Ann"),
        ("k.org", ":PROPERTIES:\n:ID: 1\n:END:\n#+TITLE: Kiln\n* See [[id:2][Glaze]]", "Kiln\n\n* See [[Glaze]]"),
    ],
    ids=range(6),
)
def test_the_text_of_a_note(local, name, text, content):
    upload(local, text.encode(), name)

    assert texts(local) == [content]


def test_an_observation_names_its_entity_although_it_begins_with_the_same_letters(local):
    entity = {"name": "Al", "entityType": "person", "observations": ["Allergic to shellfish", "Al's car is red"]}

    upload(local, json_lines([entity]).encode())

    assert texts(local) == ["Al's car is red", "Al: Allergic to shellfish"]


def test_a_logseq_graph_has_its_dates_and_page_names_and_no_backups(local, tmp_path):
    write(tmp_path / "g/journals/2024_03_09.md", "- Signed the lease")
    write(tmp_path / "g/journals/2024_03_10.org", "* Bought a kiln")
    page = write(tmp_path / "g/pages/work___Studio%3F.md", "tags:: rent, [[odd jobs]]\n\n- Rent is due on the first")
    backup = write(tmp_path / "g/logseq/bak/pages/Studio/2024-03-01.md", "- Rent is due on the fifteenth")

    report = bring(local, tmp_path / "g")

    lease, kiln, studio = stored(local)
    assert [each.about_at.date().isoformat() for each in (lease, kiln)] == ["2024-03-09", "2024-03-10"]
    assert (studio.tags, studio.metadata) == (("rent", "odd jobs"), {"path": str(page), "title": "work/Studio?"})
    assert report.unread == {"Logseq's backup copies": [str(backup)]}


def test_a_day_on_which_nothing_was_written_is_no_memory(local, tmp_path):
    write(tmp_path / "g/journals/2024_03_09.md", "-\n\t- \n")
    write(tmp_path / "g/journals/2024_03_10.org", "*\n")
    write(tmp_path / "g/journals/2024_03_11.md", "- 🎂")

    assert bring(local, tmp_path / "g").skipped == {"empty": 2}
    assert [each.content for each in stored(local)] == ["- 🎂"]


@pytest.mark.parametrize("tag", ["हिंदी", "ที่บ้าน", "cafe\u0301s"])
def test_a_tag_keeps_its_combining_marks(local, tmp_path, tag):
    bring(local, write(tmp_path / "Trip.md", f"Booked #{tag}, at last."))

    assert [each.tags for each in stored(local)] == [(tag,)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("- depends-on [[X]]", [("depends-on", "X")]),
        ('- "works at" [[X]] (since May)', [("works at", "X")]),
        ("- Called [[Ann]] about rent", [("links_to", "Ann")]),
        ("- went to see [[Ann]]", [("links_to", "Ann")]),
        ("- [x] [[Ann]]", [("links_to", "Ann")]),
        ("- met [[Ann]] [[Bo]]", [("links_to", "Ann"), ("links_to", "Bo")]),
        ("author:: [[Ann]], [[Bo]]", [("author", "Ann"), ("author", "Bo")]),
        ('---\ncast: ["[[Ann|A]]", Cy]\nby: [[Bo]]\n---', [("cast", "Ann"), ("by", "Bo")]),
        (
            "![[a.mov]] ![[b.ogg]] ![[c.base#View]] [[d.pdf]] ![[Plan]] [[Node.js]]",
            [("links_to", "Plan"), ("links_to", "Node.js")],
        ),
        ("[a](People/Ann%20Lee.md) [b](https://example.org/b.md)", [("links_to", "Ann Lee")]),
    ],
    ids=range(10),
)
def test_links_follow_the_rules_of_the_apps(text, found):
    assert links.links_of(notes.markdown_note(text)) == found


@pytest.mark.parametrize(
    "text", ["25/03/2024", "3/25/2024", "Mar 25th, 2024", "2024年3月25日", "25-Mar-2024", "2024_03_25"]
)
def test_a_date_that_can_mean_only_one_day_is_read(local, text):
    assert written_time(text, local.zone()).date().isoformat() == "2024-03-25"


@pytest.mark.parametrize("text", ["01/02/2024", "March 2024", "5 March", "soon"])
def test_any_other_date_is_reported_and_stays_in_the_text(local, text):
    report = upload(local, f"---\ndate: {text}\n---\nRain.".encode(), "Walk.md")

    assert stored(local)[0].occurred_at is None and texts(local) == [f"Walk\n\nRain.\n\ndate: {text}"]
    assert any(repr(text) in notice for notice in report.notices)
