"""Files that are unknown, damaged, oddly saved or too large."""

import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.errors import Forbidden, InvalidInput, TooLarge
from remembrancer.importing import json_stream, limits
from remembrancer.importing.json_stream import JsonStream
from remembrancer.memory import runs
from remembrancer.records.caller import Caller
from tests.support.exports import bring, chatgpt_chat, json_lines, stored, texts, upload, write, zipped


def record(number, **more):
    return {"id": f"mem_{number}", "content": f"Fact {number} é", "occurred_at": "2024-05-07T12:30:00Z"} | more


THREE = [record(1), record(2), record(3)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.json", {"hello": "world"}),
        ("data.json", [{"colour": "red"}]),
        ("data.json", "not JSON"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0"),
        ("photos.zip", zipped({"a.png": b"\x89PNG", "package.json": {"name": "x"}})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unknown_format_is_refused_with_the_known_ones(local, tmp_path, name, content):
    with pytest.raises(InvalidInput, match=r"Known formats: .*ChatGPT.*Myelin.*git"):
        bring(local, write(tmp_path / name, content))
    assert runs.latest(local) == []


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + json.dumps(THREE, indent=2).replace("\n", "\r\n"),
        "\n\n" + json_lines(THREE).replace("\n", "\r\n\r\n") + "\n\n",
        json.dumps({"memories": THREE[:1]}) + json.dumps({"items": THREE[1:]}),
        json.dumps([{"items": THREE[:2], "next_cursor": "c"}, {"items": THREE[2:], "next_cursor": None}]),
        json.dumps([each | dict.fromkeys(("tags", "metadata", "namespace", "type", "importance")) for each in THREE]),
        *(
            json.dumps([each | {"occurred_at": spelling} for each in THREE])
            for spelling in ("2024-05-07 12:30:00", "2024-05-07T14:30+0200", "20240507T123000Z", 1715085000000)
        ),
    ],
    ids=range(9),
)
def test_a_file_as_people_save_it_gives_the_same_result(sqlite_home, text):
    local = sqlite_home.context(timezone="Asia/Tokyo")
    report = upload(local, text.encode(), "saved.txt")

    assert (report.errors, report.notices) == ([], [])
    assert sorted((each.content, each.about_at.isoformat(), each.tags) for each in stored(local)) == [
        (f"Fact {number} é", "2024-05-07T12:30:00+00:00", ()) for number in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (json.dumps(record(2, occurred_at="01/02/2024")), "occurred_at: '01/02/2024' is not a date"),
        (json.dumps(record(2, importance="high")), "importance is 'high'"),
        (json.dumps(record(2, content=["a"])), "content must be a single value"),
        (json.dumps(record(2, content="x" * 500_001)), "limit is 500,000"),
        (json.dumps(record(2))[:30], "not valid JSON"),
        ('{"id": "mem_2", "content": "caf\udce9"}', "not UTF-8"),
        ('{"a":' * 150 + "1" + "}" * 150, "nested more than 100"),
        ('{"a":' + "[" * 1_000_000, "nested more than 100"),
        ('"text"', "not an object"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("layout", ["{}\n{}\n{}", "[\n  {},\n  {},\n  {}\n]"], ids=["lines", "list"])
def test_one_bad_record_is_reported_and_the_rest_load(local, layout, bad, cause):
    text = layout.format(json.dumps(record(1)), bad, json.dumps(record(3)))

    report = upload(local, text.encode(errors="surrogateescape"), "kireo.json")

    assert texts(local) == ["Fact 1 é", "Fact 3 é"]
    [error] = report.errors
    assert error.startswith("kireo.json, record 2: ") and cause in error


def test_a_download_that_was_cut_short_loads_its_whole_records_and_says_so(local):
    report = upload(local, json.dumps(THREE).encode()[:-20], "kireo.json")

    assert report.stored == {"memories": 2}
    assert "cut short" in report.errors[0]
    with pytest.raises(InvalidInput, match="zip is damaged or cut short"):
        upload(local, zipped({"kireo.json": THREE})[:-30])


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("UPLOAD_BYTES", json.dumps(THREE).encode()),
        ("UNPACKED_BYTES", zipped({"a.md": "a" * 1000})),
        ("FILES_IN_A_ZIP", zipped({f"{n}.md": "a" for n in range(51)})),
        ("MYELIN_BYTES", json.dumps([{"id": "a" * 32, "parent_id": "a", "content": "Text"}]).encode()),
        ("RECORD_CHARACTERS", json.dumps(THREE).encode()),
    ],
    ids=range(5),
)
def test_past_a_limit_nothing_is_read(local, monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 50)

    with pytest.raises(TooLarge, match="over 50"):
        upload(local, data, "large.json")
    assert runs.latest(local) == []


def test_a_zip_member_that_could_unpack_without_bound_is_refused(local):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as bundle:
        bundle.writestr("a.md", "Packed with bzip2", zipfile.ZIP_BZIP2)
        bundle.writestr("b.md", "Stored plainly")

    assert "unusual way" in upload(local, data.getvalue()).errors[0]
    assert texts(local) == ["b\n\nStored plainly"]


def test_the_live_database_is_never_opened_as_a_file(sqlite_home, local):
    with pytest.raises(InvalidInput, match="store's own database"):
        bring(local, sqlite_home.path / "remembrancer.db")


def test_a_read_only_key_cannot_import(local):
    with pytest.raises(Forbidden):
        upload(local.acting_as(Caller(read_only=True)), THREE)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60)
@given(st.lists(st.dictionaries(st.text(max_size=4), JSON, max_size=3), max_size=4), st.integers(1, 20), st.booleans())
def test_records_are_the_same_wherever_the_chunks_end(records, chunk, as_ascii):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        assert list(JsonStream(io.BytesIO(json.dumps(records, ensure_ascii=as_ascii).encode()))) == records


SAMPLES = [
    chatgpt_chat("a", ("Hello", "2024-01-01")),
    {"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "content": [{"text": "Hi"}], "created_at": None}]},
    {"type": "user", "sessionId": "s", "cwd": "/a", "uuid": "u", "timestamp": None, "message": {"content": "Hi"}},
    record(1, namespace="n", tags=[], metadata={}, importance=1, deleted_at=None, type="fact"),
    {
        "id": "mem_" + "a" * 32,
        "content": "x",
        "metadata": {"status": "active", "recall_count": 1, "supersedes_id": None},
    },
    {"id": "glo_1", "term": "a", "definition": "b", "aliases": [], "namespace": "n", "updated_at": None},
    {"id": "a" * 32, "parent_id": "b", "content": "x", "agent_id": "a", "access_count": 1, "created_at": None},
    {"name": "A", "entityType": "b", "observations": ["c"]},
    {"from": "A", "to": "B", "relationType": "c"},
    {"id": "1", "memory": "x", "user_id": "u", "metadata": {}, "categories": []},
    {"content": "x", "tags": [], "project": "p", "title": "t", "date": None, "other": 1},
]
ODD = [None, "", "\0\ud800", "x" * 300, -1, 1e308, 10**30, True, [], [None, [1]], {}, {"a": {"b": None}}]


def variations(value):
    """The value with each of its parts, in turn, replaced by each odd one."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {key: other} for key in value for other in variations(value[key]))
    elif isinstance(value, list) and value:
        yield from ([other] for other in variations(value[0]))


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_no_value_in_any_field_crashes_an_import(local, sample):
    report = upload(local, [sample, *variations(sample)], "odd.json")

    assert report.stored and report.refused + report.skipped.total()
