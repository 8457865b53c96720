"""The archive: whole, the same on both engines, and confined to the caller."""

import hashlib
import itertools
import json
import re
import stat
import sys
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import get_type_hints

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from remembrancer import storage
from remembrancer.errors import InvalidInput
from remembrancer.exporting import archive, tables
from remembrancer.importing.own_records import Records
from remembrancer.memory import editing, fading, glossary, lifecycle, runs
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Details
from remembrancer.nightly import night
from remembrancer.records.access import AccessRecord
from remembrancer.records.caller import Caller
from remembrancer.records.catalogue import record_types
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Alias, Erasure, Memory, Message, Moment, Revision, Word
from remembrancer.records.runs import Change
from remembrancer.text.diary_entries import Quote
from remembrancer.upkeep import health
from tests.support.exports import bring, chatgpt_chat, exported, stored, texts, upload, write, zipped
from tests.support.filling import MAY, fill, remember
from tests.support.home import NO_MODEL

DAY = DiaryEntry(id="d", namespace="a", span="day", label="2024-05-03", title="", summary="", updated_at=MAY)
# What belongs to one store or one engine, and has no record type.
MACHINERY = {"users", "leases", "state", "receipts", "tallies"}


def as_user(ctx, name, *namespaces):
    return ctx.acting_as(Caller(name, namespaces or None))


def forged(*records, user=None):
    """An archive with a right checksum, as anyone can make one."""
    lines = [{"format": archive.FORMAT, "version": 1}, {"user": user, "timezone": "Asia/Tokyo"}]
    lines += [
        each if isinstance(each, dict) else {"table": each.table, "record": tables.to_plain(each)} for each in records
    ]
    body = "".join(json.dumps(line) + "\n" for line in lines).encode()
    names = [line["table"] for line in lines[2:]]
    end = {"counts": {name: names.count(name) for name in names}, "sha256": hashlib.sha256(body).hexdigest()}
    return body + json.dumps(end).encode()


def test_every_table_is_carried_or_deliberately_left_out():
    schema = "".join(file.read_text("utf-8") for file in Path(storage.__file__).parent.glob("schema/0*/*.sql"))
    listed = [*tables.CARRIED, *tables.ACCESS, *tables.PASSING]

    assert sorted(listed) == sorted(record_types()), "Name each new table in exporting/tables.py."
    assert set(re.findall(r"CREATE TABLE (\w+) \(", schema)) - MACHINERY == set(listed)
    assert set(tables.ACCESS) == {name for name, each in record_types().items() if issubclass(each, AccessRecord)}


def values_of(kind):
    text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
    plain = st.dictionaries(text, st.none() | st.integers() | text | st.lists(st.floats(0, 1), max_size=2), max_size=2)
    simple = {
        str: text,
        int: st.integers(0, 2**40),
        float: st.floats(0, 1),
        bool: st.booleans(),
        datetime: st.datetimes(datetime(1100, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
        type(None): st.none(),
    }
    origin, arguments = getattr(kind, "__origin__", None), getattr(kind, "__args__", ())
    if kind in simple or origin is dict:
        return simple.get(kind, plain)
    if origin is tuple:
        return st.lists(values_of(arguments[0]), max_size=2).map(tuple)
    return st.sampled_from(arguments) if isinstance(arguments[0], str) else st.one_of(*map(values_of, arguments))


@st.composite
def memories_of_any_shape(draw):
    """Two records for each table, with any value in any field but those that tie records together."""
    records = []
    for (table, record_type), number in itertools.product(tables.carried_types().items(), "01"):
        fixed = {"id": table + number, "namespace": draw(st.sampled_from(["default", "agent:甲", "Zed"]))}
        fixed |= {"memory_id": "memories0", "other_id": "memories1", "message_id": "messages0", "item_table": "diary"}
        fixed |= {"term": number, "name": number, "span": "day", "label": f"2024-05-1{number}"}
        fixed |= {"quotes": (Quote("m", "said", "", "Hi", 2.5)._asdict(),)}
        fixed |= {"notable": ({"start": 0, "stop": 1, "roles": {"fact": 0.9}},)}
        kinds = get_type_hints(record_type)
        names = {field.name for field in fields(record_type)} - {"occurred_on"}
        records.append(record_type(**{name: fixed.get(name) or draw(values_of(kinds[name])) for name in sorted(names)}))
    return records


def test_export_import_and_export_again_give_the_same_archive(sqlite_home, postgres_home):
    engines, names = [each.context(**NO_MODEL) for each in (sqlite_home, postgres_home)], itertools.count()

    @settings(max_examples=8, phases=[Phase.generate])
    @given(memories_of_any_shape(), st.permutations([0, 0, 1, 1]))
    def travels(records, route):
        first, *others = (as_user(engines[engine], f"user-{next(names)}") for engine in route)
        with first.write() as tx:
            for record in records:
                tx[type(record)].put(record)
        original = data = exported(first)
        assert len(original.splitlines()) == len(records) + 3
        for ctx in others:
            assert upload(ctx, data).errors == []
            assert (data := exported(ctx)) == original

    travels()


def test_a_backup_taken_during_writes_restores_whole_with_another_embedder(home, ctx, tmp_path, endpoint):
    shed = fill(ctx)
    before, writer = exported(ctx), home.context(**NO_MODEL)
    path = tmp_path / "memory.jsonl"

    counts = archive.export(
        ctx, path, progress=lambda done, total: editing.edit(writer, shed.id, Details(content=f"Edit {done}"))
    )

    assert path.read_bytes() == before != exported(ctx)
    assert list(counts) == list(tables.CARRIED)
    assert b"secret_hash" not in before and b"Quetzalcoatl" not in before
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600

    elsewhere = type(home)(tmp_path / "elsewhere")
    with elsewhere.cleanup:
        target = elsewhere.context(embedding_url=endpoint.url, embedding_model="another")
        assert bring(target, path, dry_run=True).stored == bring(target, path).stored == counts
        assert exported(target) == before
        assert editing.get(target, "old-id").content == "Likes oolong"
        assert health.reindex(target).embedded and not health.index_problems(target)
        [learned] = [each for each in stored(target) if each.derived]
        assert fading.expiry_times(target, [learned]) == fading.expiry_times(ctx, [editing.get(ctx, learned.id)])
        [nightly] = [run for run in runs.latest(target) if run.kind == "nightly"]
        runs.undo(target, nightly.id)
        assert learned.content not in texts(target)


def test_importing_again_adds_nothing_and_undo_leaves_nothing(ctx):
    fill(ctx)
    data, target = exported(ctx), as_user(ctx, "new")

    report = upload(target, zipped({"memory.jsonl": b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")}))
    assert (exported(target), upload(target, data).stored) == (data, {})

    runs.undo(target, report.run_id)
    assert json.loads(exported(target).splitlines()[-1])["counts"] == {}


def test_imported_chats_get_a_diary_and_the_pass_does_not_redo_it_after_a_move(ctx):
    upload(ctx, [chatgpt_chat("a", ("I started learning the cello last week.", "2021-05-03"))])
    night.run(ctx)
    data, moved = exported(ctx), as_user(ctx, "moved")

    upload(moved, data)
    night.run(moved)

    assert "cello" in next(each.summary for each in stored(moved, DiaryEntry) if each.label == "2021-05-03")
    assert exported(moved) == data


def test_an_import_that_was_interrupted_is_finished_by_the_next(local, monkeypatch):
    fill(local)
    data, target = exported(local), as_user(local, "new")
    store = Records.store

    def crash(self, job, tx):
        if isinstance(self.records[0], Revision):
            raise KeyboardInterrupt
        store(self, job, tx)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("remembrancer.importing.job.BATCH_WEIGHT", 1)
        patch.setattr(Records, "store", crash)
        upload(target, data)

    assert "memories" not in upload(target, data).stored
    assert exported(target) == data


def test_an_old_archive_brings_back_nothing_that_was_erased_forgotten_or_changed(sqlite_home, local):
    shed = fill(local)
    data = exported(local)
    lifecycle.erase(local, shed.id)
    lifecycle.erase(local, next(each.id for each in stored(local) if each.derived))
    lifecycle.forget(local, "old-id")
    lifecycle.restore(local, next(each.id for each in stored(local) if "Imogen" in each.content))
    after = exported(local)

    assert upload(local, data).stored == {}
    assert exported(local) == after
    assert not re.search(b"slate|cello", sqlite_home.bytes_on_disk())


def test_an_old_archive_does_not_refill_an_erased_namespace(local):
    fill(local)
    data = exported(local)
    lifecycle.erase_namespace(local, "default")

    assert upload(local, data).stored.keys() <= {"erasures"}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[: data.rindex(b'{"counts"')], "cut short"),
        (lambda data: data.replace(b"slate grey", b"slate gray"), "altered"),
        (lambda data: data + data, "damaged"),
        (lambda data: data.replace(b'"version":2', b'"version":3'), "Upgrade"),
        (lambda data: forged({"table": "credentials", "record": {"id": "key"}}), "not a record"),
        (lambda data: forged({"table": "memories", "record": {"id": "mem"}}), "namespace: Field required"),
        (lambda data: forged(Moment(id="a", namespace="a", content="\0", created_at=MAY)), "cannot be stored"),
        (lambda data: forged(replace(DAY, label="May")), "do not fit"),
        (lambda data: forged(replace(DAY, quotes=({"text": 1},))), "do not fit"),
    ],
    ids=range(10),
)
def test_a_truncated_or_altered_archive_changes_nothing(local, monkeypatch, spoil, cause):
    fill(local)
    target = as_user(local, "new")
    monkeypatch.setattr("remembrancer.importing.job.BATCH_WEIGHT", 1)

    with pytest.raises(InvalidInput, match=cause):
        upload(target, spoil(exported(local)))
    assert "new" not in local.store.engine.users()


def test_a_failed_export_leaves_the_earlier_file_and_no_other_file_is_replaced(local, tmp_path):
    remember(local, "One")
    path, notes = tmp_path / "out/memory.jsonl", write(tmp_path / "out/notes.txt", "Mine")
    archive.export(local, path)
    earlier = path.read_bytes()
    remember(local, "Two")

    def disk_full(done, total):
        raise OSError(28, "No space left on device")

    with pytest.raises(InvalidInput, match="No space left"):
        archive.export(local, path, progress=disk_full)
    with pytest.raises(InvalidInput, match="not an archive"):
        archive.export(local, notes)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == (earlier, [path, notes])


def test_all_users_move_from_sqlite_to_postgres(sqlite_home, postgres_home, local, tmp_path):
    fill(local)
    remember(as_user(local, "alice"), "Alice rows.")
    one, everyone, again = (tmp_path / name for name in ("one", "everyone", "again"))

    assert "--all-users" in sqlite_home.run("export", one).stderr
    sqlite_home.run("export", everyone, "--all-users")
    postgres_home.run("import", everyone, **NO_MODEL)
    postgres_home.run("export", again, "--all-users")

    assert b"Alice" not in one.read_bytes()
    assert again.read_bytes() == everyone.read_bytes()
    assert texts(as_user(postgres_home.context(), "alice")) == ["Alice rows."]


def test_an_upload_touches_no_other_user(ctx):
    remember(as_user(ctx, "alice"), "Alice rows.")
    remember(as_user(ctx, "bob"), "Bob sails.")
    planted = Moment(id="pcz_1", namespace="default", content="Planted", created_at=MAY)
    before = exported(as_user(ctx, "alice"))

    report = upload(as_user(ctx, "bob"), forged(planted, user="alice"))

    assert (report.stored, report.refused) == ({}, 1)
    assert exported(as_user(ctx, "alice")) == before
    assert b"Alice" not in exported(as_user(ctx, "bob"))


def test_a_confined_key_exports_only_its_namespaces(ctx):
    fill(ctx)
    moved = remember(ctx, "A private draft")
    editing.edit(ctx, moved.id, Details(content="A public plan", namespace="work"))
    left = remember(ctx, "Was at work", namespace="work", entities=["Hushed"])
    editing.edit(ctx, left.id, Details(namespace="default"))

    lines = [json.loads(line) for line in exported(as_user(ctx, "local", "work")).splitlines()]

    assert [line["record"].get("content", line["table"]) for line in lines[2:-1]] == [
        "部署在周二进行。",
        "A public plan",
        "occasions",
    ]


def test_a_confined_key_cannot_reach_out_by_namespace_id_or_reference(ctx):
    outside = remember(ctx, "A private fact")
    [line] = message_log.log(ctx, [message_log.Line("user", "A private line")]).messages
    upload(ctx, [{"id": "old-id", "memory": "A private import"}])
    inside = replace(outside, id="mem_new", namespace="work", content="Planted")
    revision = {name: getattr(inside, name) for name in Revision.__dataclass_fields__ if name in vars(inside)}
    data = forged(
        replace(inside, namespace="default", id="mem_elsewhere"),
        replace(inside, id=outside.id),
        replace(inside, id=line.id),
        replace(inside, id="old-id"),
        replace(inside, superseded_by_id=outside.id),
        replace(inside, id="mem_citing", source_message_ids=(line.id,)),
        Revision(**revision, memory_id=outside.id, replaced_at=MAY),
        Alias(id="handle", item_id=outside.id),
        Change(id="c", run_id="r", item_table="memories", item_id=outside.id, owner_id="o", earlier={}, outcome=None),
        Erasure(id=outside.id, namespace="work", erased_at=MAY),
    )
    key, before = (
        as_user(ctx, "local", "work"),
        [stored(ctx, each) for each in (Memory, Message, Revision, Alias, Erasure)],
    )

    report = upload(key, data)
    foreign = [
        upload(key, [{"id": outside.id, "content": "Planted", "updated_at": "2999-01-01"}]),
        upload(key, [{"id": "old-id", "memory": "Planted", "updated_at": "2999-01-01"}]),
        upload(key, [{"id": "mem_1", "content": "Planted", "namespace": "home", "entities": []}]),
        upload(key, [{"id": "a" * 32, "content": "Planted", "parent_id": "b", "agent_id": "scout"}]),
    ]

    assert (report.stored, report.refused) == ({}, 10)
    assert [(each.stored, each.refused) for each in foreign] == [({}, 1)] * 4
    assert [stored(ctx, each) for each in (Memory, Message, Revision, Alias, Erasure)] == before
    assert ctx.zone().key == "UTC"


def test_a_word_of_the_same_name_is_kept_and_reported(local):
    other = as_user(local, "other")
    glossary.learn(local, "Pip", "The dog")
    glossary.learn(other, "Pip", "The cat")

    assert upload(other, exported(local)).skipped == {"words: one with that term is there already": 1}
    assert [word.definition for word in stored(other, Word)] == ["The cat"]
