"""Tables, JSON lists and text with a memory on each line."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.errors import InvalidInput
from remembrancer.importing import tables
from tests.support.exports import bring, stored, texts, upload, write

FACTS = ["Has a dog; a spaniel", "Likes tea, not café", "喜欢秋天"]
TABLE = 'content,tags\nHas a dog; a spaniel,a\n"Likes tea, not café",a\n喜欢秋天,a\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", TABLE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.CSV", "My facts,\nExported,today\n,\n" + TABLE.replace("content", " Text ") + ",\n"),
        ("a.csv", 'Memory;Tags\n"Has a dog; a spaniel";a\nLikes tea, not café;a\n喜欢秋天;a'),
        ("a.csv", "sep=|\ncontent|tags\n" + "|a\n".join(FACTS)),
        ("a.tsv", ("tags\tnote\n" + "".join(f"a\t{fact}\n" for fact in FACTS)).encode("utf-16")),
        ("a.csv", f"```csv\n{TABLE}```\n"),
        ("a.csv", "content\n" + "\n".join(FACTS)),
        ("a.csv", "\n".join(FACTS)),
        ("a.json", json.dumps(FACTS, ensure_ascii=False).encode("utf-16")),
        ("a.json", json.dumps({"memories": [{"Text": fact} for fact in FACTS]}).encode("utf-16-le")),
        ("a.jsonl", "\n".join(json.dumps({"content": fact}) for fact in FACTS)),
        ("a.ndjson", "\n".join(map(json.dumps, FACTS))),
        ("a.json", f"```json\n{json.dumps(FACTS, indent=2)}\n```\n"),
        ("a.jsonl", "```jsonl\n" + "".join(json.dumps({"text": fact}) + "\n" for fact in FACTS) + "```"),
    ],
    ids=range(14),
)
def test_a_list_as_people_save_it_gives_the_same_memories(local, tmp_path, name, data):
    assert bring(local, write(tmp_path / name, data)).errors == []
    assert texts(local) == FACTS


@pytest.mark.parametrize("dated", [{"timestamp": "2025-08-15T12:10:40.848820"}, {"createdAt": 1755259840848}])
def test_an_entry_is_dated_as_programs_date_it(local, tmp_path, dated):
    bring(local, write(tmp_path / "a.json", json.dumps([{"memory": "Climbed the Zugspitze", **dated}])))

    assert [each.about_at.date().isoformat() for each in stored(local)] == ["2025-08-15"]


def test_an_export_that_came_out_empty_is_called_so(local, tmp_path):
    with pytest.raises(InvalidInput, match=r"a\.json: it is empty"):
        bring(local, write(tmp_path / "a.json", ""))


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.json", "a.html"])
@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_text_in_another_encoding_is_refused_with_that_cause(local, name, encoding):
    with pytest.raises(InvalidInput, match="not UTF-8"):
        upload(local, '["Likes café au lait"]'.encode(encoding), name)


def test_the_other_columns_of_a_row_stay_with_it(local):
    upload(local, b"Name,Note,Date,Project\nMarta,Allergic to walnuts,2024-05-07,home\nJoel,,,\n", "a.csv")

    marta, joel = stored(local)
    assert (marta.content, joel.content) == ("Allergic to walnuts\n\nname: Marta", "name: Joel")
    assert (marta.about_at.date().isoformat(), marta.project) == ("2024-05-07", "home")


def test_a_table_with_no_text_column_is_read_only_when_it_is_named(local, tmp_path):
    path = write(tmp_path / "in/people.csv", "Name;Phone;Town\nAda;0101\nBen;0202")
    write(tmp_path / "in/a.md", "A note")

    assert list(bring(local, tmp_path / "in").unread.values()) == [[str(path)]]
    assert "name, phone" in bring(local, path).notices[0]
    assert "name: Ben\nphone: 0202" in texts(local)


@pytest.mark.parametrize(("row", "cause"), [("Two,a,b", "more cells"), ('"Two,a\nThree,a', "not valid CSV")])
def test_a_broken_row_is_named(local, row, cause):
    [error] = upload(local, f"content,tags\nOne,a\n{row}".encode(), "a.csv").errors

    assert error.startswith("a.csv, row 3: ") and cause in error and texts(local) == ["One"]


@pytest.mark.parametrize("text", ["content,tags\n", "name,phone", ""])
def test_a_table_without_rows_is_an_error(local, text):
    with pytest.raises(InvalidInput, match="no rows"):
        upload(local, text.encode(), "a.csv")


def test_lines_in_bold_are_not_lost_as_headings(local):
    upload(local, b"**Vegan**\n**Left-handed**", "a.txt", each_line=True)

    assert texts(local) == ["**Left-handed**", "**Vegan**"]


CELLS = st.text('ab,;\t"\n 秋', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=80)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_is_read_back(rows, delimiter):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator="\n").writerows([("Who", "Content"), *rows])

    assert [(note.fields["who"], note.body) for _, note in tables.table_in(saved.getvalue()).entries()] == rows


def test_an_entry_that_is_not_text_is_refused_with_its_cause(local):
    report = upload(local, [{"text": "One"}, {"content": ["a"]}, {"content": 4417}, "Two", {"colour": "red"}], "a.json")

    assert texts(local) == ["One", "Two"]
    assert [error.split(": ")[1][:24] for error in report.errors] == [
        "its content is a list, n",
        "its content is a number,",
        "it has no text under any",
    ]


def test_each_line_takes_the_place_of_the_file_that_was_imported_whole(local, tmp_path):
    pasted = "Is a nurse.\n\n- Has a dog.\n2. [2024-05-07] - Is 1.8 m tall.\n---\n## Marta\n• Keeps bees.\n"
    path = write(tmp_path / "saved.txt", pasted)
    assert "--each-line" in bring(local, path).notices[0]

    bring(local, path, each_line=True)

    assert texts(local) == ["Has a dog.", "Is 1.8 m tall.", "Is a nurse.", "Marta\n\nKeeps bees."]
    assert bring(local, path, each_line=True).stored == {} and len(texts(local)) == 4
