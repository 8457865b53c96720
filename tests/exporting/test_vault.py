"""The export for people."""

import io
import re
from dataclasses import replace

import pytest
import yaml

from remembrancer.errors import InvalidInput
from remembrancer.exporting import vault
from remembrancer.memory import editing, lifecycle
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.graph import Relation
from remembrancer.records.items import Memory, Message, Moment, Page, Word
from tests.support.exports import bring, stored, texts, upload
from tests.support.filling import MAY, fill, remember

AWKWARD = [
    "CON",
    "nul.txt",
    "../../up",
    'a<b>:c"|?*\\',
    "trailing. ",
    "Same",
    "same, ",
    "字" * 300,
    "🎉",
    "---\na: b\n---\nx",
]


def in_sight(ctx, record_type):
    records = stored(ctx, record_type)
    shown = [
        each for each in records if vars(each).get("status", "active") == "active" and not vars(each).get("hidden")
    ]
    local = {"used_at": MAY, "logged_at": MAY, "origin": None}
    return [replace(each, **{name: value for name, value in local.items() if name in vars(each)}) for each in shown]


def test_a_vault_imports_again_as_it_was(ctx):
    fill(ctx)
    message_log.log(ctx, [Line("user", '> quoted\n\n### user\n<!-- {"id": "x"} -->\n  indented', "a --> b")])
    for content in AWKWARD:
        remember(ctx, content, tags=["a, b", "no"], project="1.10")
    data, other = io.BytesIO(), ctx.acting_as(Caller("other"))

    vault.write_zip(ctx, data)

    assert upload(other, data.getvalue(), "vault.zip").errors == []
    for record_type in (Memory, Moment, Word, Page, DiaryEntry, Message, Relation):
        assert in_sight(other, record_type) == in_sight(ctx, record_type) != []
    assert upload(ctx, data.getvalue(), "vault.zip").stored == {}


def test_file_names_are_safe_everywhere_and_nothing_forgotten_is_written(sqlite_home, local, tmp_path):
    fill(local)
    for content in AWKWARD:
        remember(local, content, namespace=content.split()[0][:20])
    remember(local, "Lower case", namespace="con")

    counts = sqlite_home.json("export", tmp_path / "vault", "--markdown")["counts"]

    notes = list((tmp_path / "vault").rglob("*.md"))
    names = [note.relative_to(tmp_path / "vault") for note in notes]
    assert len({str(name).casefold() for name in names}) == sum(counts.values())
    assert counts["memories"] == len(texts(local))
    for part in {part for name in names for part in name.parts}:
        assert not re.search(r'[<>:"\\|?*#^\[\]\x00-\x1f]|[. ]$|^[. ]|^(con|nul)(\.|$)', part, re.IGNORECASE)
        assert len(part.encode()) <= 100
    everything = [note.read_text("utf-8") for note in notes]
    assert all(yaml.safe_load(text.split("\n---\n")[0])["remembrancer"] for text in everything)
    assert "[[Shed]] painted [[Grey]]" in "".join(everything)
    assert not re.search("Imogen|bike lock|green", "".join(everything))
    with pytest.raises(InvalidInput, match="left alone"):
        vault.export(local, tmp_path / "vault")


def test_an_edited_note_updates_its_memory_and_a_forgotten_one_stays_out(local, tmp_path):
    edited, erased = remember(local, "The port is 80."), remember(local, "The host is ash.")
    vault.export(local, tmp_path / "vault")
    [note] = (tmp_path / "vault").rglob("The port*.md")
    note.write_bytes(note.read_bytes().replace(b"is 80", b"is 443").replace(b"\n", b"\r\n"))
    lifecycle.erase(local, erased.id)

    assert bring(local, tmp_path / "vault").stored == {"changed memories": 1}
    assert texts(local) == ["The port is 443."]
    assert [each.content for each in editing.history(local, edited.id).revisions] == ["The port is 80."]


def test_a_confined_key_exports_and_imports_only_its_namespaces(local):
    fill(local)
    whole, own = io.BytesIO(), io.BytesIO()
    vault.write_zip(local, whole)

    assert vault.write_zip(local.acting_as(Caller(namespaces=("work",))), own) == {"memories": 1}

    upload(local.acting_as(Caller("other", ("default",))), whole.getvalue())
    assert {each.namespace for each in stored(local.acting_as(Caller("other")))} == {"default"}
