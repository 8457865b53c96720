"""Nothing is lost, and only what was named is destroyed."""

import shutil
from datetime import date, datetime
from functools import partial

import apsw
import pytest

from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.importing.report import ERASED
from remembrancer.mcp.toolset import Call
from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.memory import editing, glossary, lifecycle, moments, notebook, review, runs, saving
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Fingerprint, RecentErasure
from remembrancer.records.items import Erasure, Memory, Message
from remembrancer.storage import migrations
from remembrancer.storage.rows import to_time
from remembrancer.upkeep import account, backups, health
from tests.support.direct import Tools
from tests.support.exports import chatgpt_chat, exported, upload
from tests.support.home import NO_MODEL
from tests.support.nights import everything, in_sight, learned, rows, save, say

LINE = "My dentist is Dr Okoro. I am allergic to penicillin. My daughter Mia is six."


@pytest.fixture
def quick(sqlite_home):
    return sqlite_home.context(**NO_MODEL)


def holding(ctx, word, record_type=Memory):
    [found] = [each for each in rows(ctx, record_type) if word in each.content]
    return found


def states(ctx):
    return {each.content: each.status for each in rows(ctx, Memory)}


@pytest.mark.parametrize("through_the_trash", [False, True])
def test_erasing_takes_only_the_sentence_that_a_memory_came_from(home, through_the_trash):
    ctx = home.context(**NO_MODEL)
    say(ctx, LINE, "AI: Noted.", conversation_id="c")
    night.run(ctx)
    dentist = holding(ctx, "Okoro")
    if not home.database_url:
        backups.create(ctx)
    parts = [(each.kind, each.text) for each in lifecycle.plan_erase(ctx, dentist.id).parts]
    assert parts == [("item", dentist.content), ("sentence", "My dentist is Dr Okoro.")]

    if through_the_trash:
        lifecycle.forget(ctx, dentist.id, "trashed")
        assert len(learned(ctx)) == 2
        home.clock.advance(days=31)
        night.run(ctx)
    else:
        assert [(each.kind, each.text) for each in lifecycle.erase(ctx, dentist.id).parts] == parts

    assert len(learned(ctx)) == 2 and "penicillin" in diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary
    assert "okoro" not in everything(ctx).lower() and b"koro" not in home.bytes_on_disk()
    home.clock.advance(days=3)
    night.run(ctx)
    assert say(ctx, LINE, "AI: Noted.", conversation_id="c") == []
    lifecycle.erase(ctx, holding(ctx, "Mia").id)
    assert holding(ctx, "penicillin", Message).content == "[…] I am allergic to penicillin. […]"
    assert holding(ctx, "penicillin", Message).is_current and health.index_problems(ctx) == []


def test_only_the_sentence_goes_in_chinese_too_and_an_undated_resend_does_not_restore_it(sqlite_home, quick):
    chat = ("你好", "我对花生过敏。我女儿叫小美。", "AI: 好的")
    say(quick, *chat, at=None, conversation_id="c")
    night.run(quick)
    lifecycle.erase(quick, holding(quick, "花生").id)
    sqlite_home.clock.advance(days=3)
    night.run(quick)

    assert [each.content for each in say(quick, *chat, "再见", at=None, conversation_id="c")] == ["再见"]
    assert holding(quick, "小美", Message).content == "[…]我女儿叫小美。"


def test_erasing_hidden_messages_keeps_what_their_other_sentences_taught(quick):
    say(quick, LINE)
    night.run(quick)
    lifecycle.forget(quick, save(quick, "My dentist is Dr Okoro").id)

    assert lifecycle.erase_hidden(quick) == 1
    assert len(learned(quick)) == len(rows(quick, Memory, derived=True)) == 2


def test_what_overwrite_retired_is_not_erased_with_its_successor(sqlite_home):
    ctx = sqlite_home.context()
    tools = Tools(ctx)
    ada = tools.store(content="Ada is allergic to peanuts")["id"]
    later = tools.store(content="Ada is no longer allergic to peanuts", overwrite=True)["id"]
    assert [each.id for each in lifecycle.plan_erase(ctx, later).spared] == [ada]

    tools.memory_delete(id=later)
    sqlite_home.clock.advance(days=31)
    night.run(ctx)

    assert [hit["id"] for hit in tools.recall(query="Ada peanuts", include_history=True)["hits"]] == [ada]
    assert lifecycle.restore(ctx, ada).status == "active"


def test_a_moment_is_erased_or_unkept_without_destroying_what_its_line_taught(quick):
    [line] = say(quick, "I proposed to Dana on the pier.")
    night.run(quick)

    moments.unkeep(quick, moments.keep_message(quick, line.id).id)
    assert len(learned(quick)) == 1 and lifecycle.count_hidden(quick) == 0
    lifecycle.erase(quick, moments.keep_message(quick, line.id).id)
    assert holding(quick, "Dana").hidden


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The code is aB3x", "The code is Ab3X"),
        ("Run it with -v", "Run it with -V"),
        ("It is in /srv/Data", "It is in /srv/data"),
        ("The limit is 5 Mb", "The limit is 5 mb"),
        ("The branch is ABCD", "The branch is abcd"),
        ("密码提示是aB", "密码提示是Ab"),
    ],
)
def test_case_counts_in_codes_flags_paths_and_units(quick, first, second):
    save(quick, first)
    assert saving.save(quick, Draft(content=second)).created
    assert not saving.save(quick, Draft(content=second + ".")).created


def test_a_replacement_may_correct_nothing_but_case(quick):
    save(quick, "Her name is DeWitt", replaces=save(quick, "Her name is Dewitt").id)
    save(quick, "He is Polish", replaces=save(quick, "He is polish").id)
    assert [text for text, status in sorted(states(quick).items()) if status == "active"] == [
        "He is Polish",
        "Her name is DeWitt",
    ]


def test_an_older_fact_under_a_key_becomes_history_in_its_place(quick):
    tools = Tools(quick)
    for city, day in (
        ("Porto", "2026-01-05"),
        ("Leeds", "2015-06-01"),
        ("Ghent", "2020-06-01"),
        ("Leeds", "2015-06-01"),
    ):
        reply = tools.remember(content=f"Lives in {city}", fact_key="home", valid_as_of=day)

    assert not reply["created"] and "stays current" in reply["notice"]
    for city, day in (("Leeds", "2016"), ("Ghent", "2021"), ("Porto", None)):
        assert [hit["content"] for hit in tools.recall(query="lives in", as_of=day)["hits"]] == [f"Lives in {city}"]


def test_a_save_after_the_home_was_replaced_by_a_copy_is_kept_or_refused(sqlite_home, quick, tmp_path):
    save(quick, "Before")
    sqlite_home.path.rename(tmp_path / "aside")
    with pytest.raises(StorageError, match="cannot be reached"):
        save(quick, "Meanwhile")
    shutil.copytree(tmp_path / "aside", sqlite_home.path)

    save(quick, "After")

    assert {each["content"] for each in sqlite_home.json("list", **NO_MODEL)} == {"Before", "After"}


def test_a_running_server_stops_writing_when_the_format_moves_on(sqlite_home, quick):
    save(quick, "Before")
    other = apsw.Connection(str(sqlite_home.path / "remembrancer.db"))
    # How every write of format 1 begins.
    with pytest.raises(apsw.ConstraintError, match="Restart this app"):
        other.execute("INSERT INTO users (user_id) VALUES ('local') ON CONFLICT DO NOTHING")
    other.pragma("user_version", migrations.FORMAT_VERSION + 1)
    other.close()
    with pytest.raises(StorageError, match="newer Remembrancer"):
        save(quick, "After")


def test_words_pages_and_moments_keep_their_earlier_text_until_erased(home):
    ctx = home.context(**NO_MODEL)
    word = glossary.learn(ctx, "blip", "The quokka", ["Q"])
    lifecycle.forget(ctx, word.id)
    glossary.learn(ctx, "blip", "The car")
    page, _ = notebook.write(ctx, "List", "quokka food")
    notebook.write(ctx, "List", "bread")
    moment = moments.keep(ctx, "We saw a quokka")
    night.run(ctx)
    moments.edit(ctx, moment.id, "We saw a wombat")

    assert "quokka" not in in_sight(ctx) and "wombat" in in_sight(ctx)
    assert editing.earlier_texts(ctx, word.id)[1][0].details["aliases"] == ["Q"]
    for item in (word, page, moment):
        assert "quokka" in editing.earlier_texts(ctx, item.id)[1][0].content
        lifecycle.erase(ctx, item.id)
    assert "quokka" not in everything(ctx)


def test_forgetting_covers_earlier_versions_and_restoring_leaves_one_current(home):
    ctx = home.context(**NO_MODEL)
    old = save(ctx, "The user takes lithium 300mg")
    home.clock.advance(days=1)
    night.run(ctx)
    new = save(ctx, "The user takes lithium 600mg", replaces=old.id)
    history = partial(Tools(ctx).text, "recall", query="lithium", include_history=True)

    lifecycle.forget(ctx, new.id)
    assert "300mg" not in in_sight(ctx) + history()
    lifecycle.restore(ctx, new.id)
    assert "300mg" in history() and "300mg" in in_sight(ctx)

    assert lifecycle.restore_in_detail(ctx, old.id).replaced.id == new.id
    assert states(ctx) == {old.content: "active", new.content: "superseded"}


def test_a_record_deleted_at_its_source_is_as_if_deleted_here(quick):
    record = {"id": "mem_" + "1" * 32, "content": "My dentist is Dr Okoro", "updated_at": "2026-03-09T10:00:00Z"}
    upload(quick, [record])
    say(quick, "My dentist is Dr Okoro.")
    night.run(quick)

    report = upload(quick, [record | {"status": "deleted", "updated_at": "2026-03-10T10:00:00Z"}])
    assert "okoro" not in in_sight(quick)
    runs.undo(quick, report.run_id)
    assert lifecycle.count_hidden(quick) == 0


def test_a_moved_memory_still_hides_its_message(quick):
    say(quick, "My dentist is Dr Okoro.")
    night.run(quick)
    lifecycle.forget(quick, editing.edit(quick, holding(quick, "Okoro").id, Details(namespace="health")).id)
    assert "okoro" not in in_sight(quick)


def test_what_was_erased_is_imported_again_only_on_request(home):
    ctx = home.context(**NO_MODEL)
    chats, listed = [chatgpt_chat("a", ("I keep a quokka.", "2024-01-01"))], [{"id": "1", "memory": "Likes oolong"}]
    upload(ctx, chats), upload(ctx, listed), notebook.write(ctx, "List", "bread")
    archive = exported(ctx)

    for data in (chats, listed, archive):
        lifecycle.erase_namespace(ctx, "default")
        report = upload(ctx, data)
        assert not report.stored and report.skipped[ERASED]
        assert upload(ctx, data, include_erased=True).stored
    assert "quokka" in in_sight(ctx) and "oolong" in in_sight(ctx) and notebook.read(ctx, "List")


@pytest.mark.parametrize(
    "data",
    [
        [chatgpt_chat("a", ("My dentist is Dr Lind now.", "2026-03-12"))],
        [{"id": "1", "memory": "My dentist is Dr Lind now"}],
    ],
)
def test_undoing_an_import_reverses_an_approval_that_came_of_it(sqlite_home, quick, data):
    own = save(quick, "My dentist is Dr Okoro", occurred_at=datetime.fromisoformat("2025-01-01T10:00:00+00:00"))
    report = upload(quick, data)
    night.run(quick)
    backlog.judge_all(quick)
    review.approve(quick, review.proposals(quick)[0].proposal.id)
    backups.create(quick)

    assert runs.undo(quick, report.run_id).left == []
    assert states(quick) == {own.content: "active"} and b"Lind" in sqlite_home.bytes_on_disk()
    runs.undo(quick, report.run_id, erase=True)
    assert b"Lind" not in sqlite_home.bytes_on_disk()


def test_editing_a_memory_withdraws_its_proposals(quick):
    save(quick, "My dentist is Dr Okoro")
    later = save(quick, "My dentist is Dr Lind now")
    night.run(quick)
    [proposed] = review.proposals(quick)
    editing.edit(quick, later.id, Details(content="The gate sticks"))
    with pytest.raises(NotFound):
        review.approve(quick, proposed.proposal.id)


def test_a_deleted_page_stays_deleted_and_can_be_restored_or_erased(sqlite_home, quick):
    notebook.write(quick, "List", "quokka food")
    archive, _ = exported(quick), backups.create(quick)
    page = notebook.delete(quick, "List")
    assert not upload(quick, archive).stored and notebook.pages(quick) == []
    notebook.write(quick, "List", "bread")
    with pytest.raises(InvalidInput, match="another page"):
        lifecycle.restore(quick, page.id)

    sqlite_home.clock.advance(days=31)
    night.run(quick)
    assert not upload(quick, archive).stored and b"quokka" not in sqlite_home.bytes_on_disk()


@pytest.mark.parametrize("by_setting", [False, True])
def test_a_date_stays_that_date_and_the_diary_follows_the_zone(home, by_setting):
    ctx = home.context(**NO_MODEL)
    for text, when in (("The exam", "2026-05-07"), ("The launch", "2026-05-07T00:00:00Z")):
        Tools(ctx).remember(content=text, valid_as_of=when)
    say(ctx, "I adopted a greyhound.", at="2026-03-10T03:00:00+00:00")
    night.run(ctx)

    if by_setting:
        ctx = home.context(**NO_MODEL, timezone="America/Los_Angeles")
    else:
        account.set_timezone(ctx, "America/Los_Angeles")

    assert [holding(ctx, word).about_at.astimezone(ctx.zone()).day for word in ("exam", "launch")] == [7, 6]
    assert [each.label for each in rows(ctx, DiaryEntry, span="day") if "greyhound" in each.summary] == ["2026-03-09"]


def test_yesterday_is_indexed_by_the_persons_day(sqlite_home):
    ctx = sqlite_home.context(**NO_MODEL, timezone="America/Los_Angeles")
    say(ctx, "I ran a marathon yesterday.", at="2026-03-10T20:00:00-07:00")
    with ctx.read() as tx:
        [(start,)] = tx.connection.execute("SELECT named_from FROM passages")
    assert to_time(start) == datetime.fromisoformat("2026-03-09T00:00:00-07:00")


def test_an_unknown_namespace_or_project_gets_a_notice(quick):
    def notice(tool, **arguments):
        return load_toolset("all").tools[tool].run(Call(quick), arguments).aside

    assert notice("remember", content="A note", namespace="private", project="atlas")
    assert notice("list_memories", namespace="private") is None
    assert "Did you mean 'private'?" in notice("memory_search", query="note", namespace="privat")
    assert "Did you mean 'atlas'?" in notice("remember", content="Another", project="Atlass")


def test_nothing_made_from_erased_words_is_exported_backed_up_or_kept_past_two_days(sqlite_home):
    def left_by(secret):
        """Two stores that differ only in erased words of the same length must keep the same digests."""
        shutil.rmtree(sqlite_home.path, ignore_errors=True)
        ctx = sqlite_home.context(**NO_MODEL)
        [line] = say(ctx, secret, conversation_id="c")
        upload(ctx, [{"memory": secret, "user_id": "u", "hash": "h"}])
        for item in (*rows(ctx, Memory), line):
            lifecycle.erase(ctx, item.id)
        passing = [
            each.id.encode()
            for each in rows(ctx, Fingerprint) + rows(ctx, RecentErasure)
            if not each.id.startswith("mem_")
        ]
        outside = exported(ctx) + backups.create(ctx).path.read_bytes()
        assert passing and not any(key in outside for key in passing)
        sqlite_home.clock.advance(days=2)
        night.run(ctx)
        on_disk = sqlite_home.bytes_on_disk()
        assert not any(key in on_disk for key in passing)
        assert upload(ctx, [{"memory": secret, "user_id": "u", "hash": "h"}]).skipped == {ERASED: 1}
        kept = {each.id for each in rows(ctx, Erasure) if "_" not in each.id}
        ctx.store.close()
        return kept

    assert left_by("I was diagnosed with cancer") == left_by("I was nominated for a prize") != set()
