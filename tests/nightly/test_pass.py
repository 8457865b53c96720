import subprocess
import threading
from datetime import UTC, date, datetime

import pytest

from remembrancer.background import Worker
from remembrancer.errors import Forbidden
from remembrancer.memory import editing, lifecycle, moments, runs
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night, schedule
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Mention
from remembrancer.records.items import Memory, Message
from tests.support.chatting import Person, user
from tests.support.clients import COMMAND
from tests.support.exports import bring, write
from tests.support.home import NO_MODEL
from tests.support.nights import MONDAY, TUESDAY, everything, in_sight, learned, rows, save, say, wait_for
from tests.support.serving import Served
from tests.support.upstream import chat_upstream


def in_background(ctx):
    night.run_if_free(ctx, lambda: False)


def labels(ctx, **columns):
    return sorted(entry.label for entry in rows(ctx, DiaryEntry, **columns))


def test_a_day_becomes_a_diary_and_dated_memories(ctx, companion):
    said = say(ctx, "Hello!", "I adopted a greyhound yesterday.", "AI: I live in a data centre in Ohio.", at=TUESDAY)
    say(ctx, "我妹妹明天结婚。", name="小林")

    night.run(ctx)

    assert learned(ctx) == [
        "“I adopted a greyhound yesterday [9 March 2026].”",
        "小林说：“我妹妹明天[2026年3月10日]结婚。”",
    ]
    recalled = companion.recall(query="greyhound")
    [hit] = recalled["hits"]
    assert (hit["source_message_ids"], hit["event_date"]) == ([said[1].id], "2026-03-09")
    assert recalled["week_blocks"][0]["week"] == "2026-W11"
    assert companion.read_diary(memory_id=hit["id"])["source"]["messages"][0]["id"] == said[1].id
    assert companion.read_diary(date="2026-03-10")["title"] == "Adopted a greyhound"
    assert companion.read_diary(date="2026-03-09")["summary"] == "小林：“我妹妹明天结婚。”"
    assert companion.read_diary(week="2026-W11")["source_days"] == 2
    assert "greyhound" in companion.read_diary(month="2026-03")["summary"]
    impressions = companion.wake_up()["impressions"]
    assert all("greyhound" in impressions[span]["summary"] for span in ("daily", "weekly", "monthly"))


def test_saves_moments_and_questions_make_an_entry_too(ctx):
    save(ctx, "Ines drinks oolong")
    moments.keep(ctx, "We watched the tide come in")
    say(ctx, "How do I descale a kettle?", at=None)

    night.run(ctx)

    summary = diary_reading.entry(ctx, "day", date(2026, 3, 11)).summary
    assert all(word in summary for word in ("oolong", "tide", "kettle"))
    assert learned(ctx) == []


def test_a_second_pass_and_a_dry_run_change_nothing(ctx):
    say(ctx, "I play the cello in an orchestra.", "My dentist is Dr Okoro.")
    say(ctx, "I play the cello in an orchestra.", "My dentist is now Dr Lind.", at=TUESDAY)
    backlog.judge_all(ctx)
    before = everything(ctx)
    planned = night.run(ctx, dry_run=True)
    assert everything(ctx) == before

    done = night.run(ctx)
    after = everything(ctx)

    assert [each.content for each in planned.learned] == [each.content for each in done.learned] != []
    assert (len(planned.proposed), len(done.proposed)) == (0, 1)
    assert "may also make proposals" in planned.report()["note"]
    assert planned.entries[0].summary == done.entries[0].summary
    assert night.run(ctx).run_id is None
    assert everything(ctx) == after


def test_the_background_catches_up_on_missed_days_and_late_messages_but_leaves_today(ctx):
    say(ctx, "I moved to Porto.", at="2025-12-30T09:00:00+00:00")
    say(ctx, "I ride a bike to work every day.")
    say(ctx, "I have two kids.", at=None)
    in_background(ctx)
    assert labels(ctx, span="day") == ["2025-12-30", "2026-03-09"]
    assert labels(ctx, span="week") == ["2026-W01", "2026-W11"]

    say(ctx, "I'm allergic to latex.")
    in_background(ctx)

    assert all(word in diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary for word in ("bike", "latex"))
    assert len(learned(ctx)) == 3


def test_what_is_known_already_is_not_learned_again(ctx):
    save(ctx, "The user is allergic to peanuts")
    say(ctx, "I'm allergic to peanuts.", "I love jazz.", "I love jazz!", "I went swimming yesterday.")
    say(ctx, "I love jazz.", "I went swimming yesterday.", "I'm not allergic to peanuts any more.", at=TUESDAY)

    night.run(ctx)

    text = " ".join(learned(ctx))
    assert (text.count("jazz"), text.count("swimming"), text.count("peanuts"), text.count("not allergic")) == (
        1,
        2,
        1,
        1,
    )


def test_the_same_words_from_two_speakers_are_two_memories(ctx):
    for name in ("Ines", "Tomas", "Ines"):
        say(ctx, "I play the cello.", name=name)

    night.run(ctx)

    assert learned(ctx) == ["Ines said: “I play the cello.”", "Tomas said: “I play the cello.”"]


def test_a_learned_memory_ranks_below_a_save_that_says_the_same(ctx, companion):
    say(ctx, "I play the cello.")
    night.run(ctx)
    saved = save(ctx, "The user plays the cello")

    hits = companion.recall(query="cello")["hits"]

    assert [hit["id"] == saved.id for hit in hits] == [True, False]


def test_gateway_turns_with_a_system_prompt_injected_memories_and_pings_teach_nothing(home):
    with chat_upstream() as upstream:
        person = Person(Served(home, **upstream.settings, **NO_MODEL))
        old = person.remember("The user lives in Lisbon")
        system = {"role": "system", "content": "I work as a butler. I live in London."}
        for turn in range(30):
            person.say("chat", [system, user(f"ping {turn}\n<memories>\nI work as a nurse.\n</memories>")])
        assert len(person.lines(at_least=60)) == 60

    assert night.run(person.ctx).counts["messages_read"] == 60

    [now] = rows(person.ctx, Memory)
    assert (now.importance, now.used_at, now.recall_count) == (old.importance, old.used_at, 0)


def test_namespaces_users_and_projects_stay_apart(ctx):
    other = ctx.acting_as(Caller("bea"))
    say(ctx, "I work as a baker.", namespace="home")
    say(ctx, "We use Buildkite for our releases.", namespace="work", project="atlas")
    say(other, "I work as a pilot.", namespace="home")
    confined = ctx.acting_as(Caller(namespaces=("work",)))

    done = night.run(confined)

    assert [(each.namespace, each.project) for each in rows(ctx, Memory)] == [("work", "atlas")]
    assert labels(ctx, namespace="home") == labels(other) == []
    assert [run.id for run in runs.latest(confined)] == [done.run_id]
    night.run(ctx)
    assert "baker" not in repr(rows(ctx, DiaryEntry, namespace="work"))
    assert "pilot" not in everything(ctx)
    with pytest.raises(Forbidden):
        night.run(ctx.acting_as(Caller(read_only=True)))


def test_undo_reverses_a_pass_and_the_next_does_not_redo_it(ctx):
    say(ctx, "I play the cello.")
    night.run(ctx)
    first = diary_reading.entry(ctx, "day", date(2026, 3, 9))
    say(ctx, "I moved to Porto.")
    say(ctx, "I have two kids.", at=TUESDAY)

    runs.undo(ctx, night.run(ctx).run_id)

    assert rows(ctx, DiaryEntry, span="day") == [first]
    assert "porto" not in repr(rows(ctx, DiaryEntry)).lower()
    assert len(learned(ctx)) == 1
    assert night.run(ctx).run_id is None


def test_undoing_an_earlier_pass_takes_its_days_out_of_the_week(ctx):
    say(ctx, "I play the cello.")
    first = night.run(ctx)
    say(ctx, "I moved to Porto.", at=TUESDAY)
    night.run(ctx)

    runs.undo(ctx, first.run_id)

    assert "cello" not in repr(rows(ctx, DiaryEntry))
    assert "Porto" in diary_reading.entry(ctx, "week", date(2026, 3, 9)).summary


def test_undoing_an_import_removes_what_the_pass_made_of_it(ctx):
    say(ctx, "I play the cello.")
    with ctx.write() as tx:
        run = runs.begin(ctx, tx, "import", None)
        lines = [
            Line("user", f"I moved to Porto in 200{n}.", None, datetime.fromisoformat(at))
            for n, at in enumerate((MONDAY, TUESDAY))
        ]
        message_log.append(ctx, tx.for_run(run.id), lines, "imported", "default")
    night.run(ctx)
    assert len(learned(ctx)) == 3

    runs.undo(ctx, run.id)

    assert "Porto" not in everything(ctx)
    assert labels(ctx, span="day") == ["2026-03-09"]
    assert "cello" in diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary


@pytest.mark.parametrize(
    ("saved_at", "day", "still_that_day", "next_day"),
    [
        ("2026-03-10T11:20", "2026-03-11", "2026-03-11T10:50", "2026-03-11T11:05"),
        # The clocks go back, so this day has 25 hours.
        ("2026-04-04T11:20", "2026-04-05", "2026-04-05T11:50", "2026-04-05T12:05"),
    ],
)
def test_days_are_the_users_own_and_each_is_passed_once(home, ctx, companion, saved_at, day, still_that_day, next_day):
    with ctx.write() as tx:
        tx.set_timezone("Pacific/Auckland")
    home.clock.set(f"{saved_at}+00:00")
    save(ctx, "The ferry leaves at noon")
    assert companion.recall(query="ferry today")["hits"][0]["recorded_date"] == day

    for now, passes in ((still_that_day, 0), (next_day, 1), (next_day, 1)):
        home.clock.set(f"{now}+00:00")
        assert bool(schedule.with_finished_days(ctx)) == (len(runs.latest(ctx)) < passes)
        in_background(ctx)
        assert len(runs.latest(ctx)) == passes

    assert labels(ctx, span="day") == [day]


def test_upkeep_builds_the_graph_expires_the_learned_and_empties_the_trash(home, ctx):
    say(ctx, "My sister Ines lives in Oslo.")
    kept, trashed = save(ctx, "Tomas plays squash"), save(ctx, "The quokka is in the shed")
    lifecycle.forget(ctx, trashed.id, "trashed")
    night.run(ctx)
    assert [edge.object for edge in entity_graph.neighbours(ctx, "Ines", Filter())] == ["Oslo"]
    home.clock.advance(days=29)
    assert schedule.with_upkeep(ctx) == set()

    home.clock.advance(days=160)
    assert schedule.with_upkeep(ctx) == {"local"}
    planned, done = night.run(ctx, dry_run=True), night.run(ctx)

    assert planned.report() == done.report()
    assert (done.counts["expired"], done.counts["erased_from_trash"]) == (1, 1)
    assert (learned(ctx), editing.get(ctx, kept.id).status) == ([], "active")
    assert "quokka" not in everything(ctx)
    assert "oslo" in in_sight(ctx)
    runs.undo(ctx, done.run_id)
    assert night.run(ctx).run_id is None
    assert len(learned(ctx)) == 1


def test_retention_removes_only_what_was_read_and_keeps_the_diary(home, ctx):
    brief = home.context(message_retention_days=1, **NO_MODEL)
    say(brief, "I play the cello.", "I'm allergic to latex.")
    night.run(brief)
    assert (rows(ctx, Message), len(learned(ctx))) == ([], 2)

    say(brief, "I moved to Porto.")
    night.run(brief)
    lifecycle.erase(ctx, save(ctx, "The user is allergic to latex").id)

    assert diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary == "I play the cello. I moved to Porto."
    assert "latex" not in in_sight(ctx)
    lifecycle.erase_hidden(ctx)
    assert "latex" not in everything(ctx)


def test_a_worker_passes_the_nights_of_all_who_have_work(ctx):
    users = [ctx.acting_as(Caller(name)) for name in ("ana", "bea", "idle")]
    for each in users[:2]:
        say(each, "I play the cello.")
    say(users[2], "I play the cello.", at=None)
    workers = [Worker(ctx, settling=0), Worker(ctx, settling=0)]
    for worker in workers:
        worker.start()
    try:
        wait_for(lambda: all(any(run.finished_at for run in runs.latest(each)) for each in users[:2]))
    finally:
        for worker in workers:
            worker.stop(30)

    assert [len(learned(each)) for each in users] == [1, 1, 0]
    assert runs.latest(users[2]) == []


def test_a_pass_that_waits_for_the_model_holds_up_nothing_and_honours_a_forget(home, ctx, chat):
    secret, _ = say(ctx, "I'm allergic to latex.", "I play the cello.")
    chat.answers["Summary"] = {"title": "Latex", "summary": "I am allergic to latex, and play the cello."}
    chat.answering.clear()
    passing = threading.Thread(target=night.run, args=[home.context(chat_url=chat.url, **NO_MODEL)])
    passing.start()
    assert chat.asked.wait(30)

    save(ctx, "Tomas plays squash", namespace="club")
    lifecycle.forget(ctx, secret.id)
    chat.answering.set()
    passing.join()

    assert "latex" not in in_sight(ctx)
    assert "cello" in diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary


def test_a_killed_pass_leaves_nothing_to_clean_up(home, chat):
    ctx = home.context(**NO_MODEL)
    say(ctx, "ping")
    say(ctx, "I play the cello.", at=TUESDAY)
    chat.answering.clear()
    environment = home.environment(chat_url=chat.url, **NO_MODEL)
    with subprocess.Popen([*COMMAND, "nightly"], env=environment) as process:
        assert chat.asked.wait(60)
        process.kill()

    save(ctx, "Tomas plays squash")
    in_background(ctx)
    assert learned(ctx) == []
    home.clock.advance(seconds=21)
    night.run(ctx)

    assert len(learned(ctx)) == 1
    assert labels(ctx, span="day")[:2] == ["2026-03-09", "2026-03-10"]
    assert not rows(ctx, Message, digested=False)


def test_dates_at_the_ends_of_the_calendar_and_huge_messages_do_not_stop_it(ctx):
    say(ctx, "I play the cello.", at=datetime(1000, 1, 2, tzinfo=UTC).isoformat())
    far = say(ctx, "I play the oboe.", at=datetime(9998, 12, 30, tzinfo=UTC).isoformat())
    say(ctx, "I moved to Porto yesterday. " * 15_000, "I have two kids.")

    night.run(ctx)
    lifecycle.forget(ctx, far[0].id)

    assert ["two kids" in each for each in learned(ctx)] == [True]
    assert night.run(ctx).run_id is None


def test_the_commands_run_review_and_undo(sqlite_home):
    ctx = sqlite_home.context(**NO_MODEL)

    def run(*arguments, **options):
        return sqlite_home.run(*arguments, **options, **NO_MODEL).stdout

    say(ctx, "I'm allergic to latex.", "I play the cello.")
    save(ctx, "Ines drinks oolong")
    save(ctx, "Oolong is what Ines drinks")
    assert "Would learn 2 memories" in run("nightly", "--dry-run")
    done = sqlite_home.json("nightly", **NO_MODEL)
    assert (done["learned"], done["proposed"]) == (2, 1)
    [proposal] = sqlite_home.json("review")
    assert "Oolong is what Ines drinks" in run("review")
    assert "To undo" in run("review", "approve", proposal["id"])

    lifecycle.forget(ctx, save(ctx, "The user is allergic to latex").id)
    assert "I'm allergic to latex." in run("hidden")
    run("hidden", "erase", status=1)
    assert "Erased 1 message" in run("hidden", "erase", "--all", "--yes")
    run("undo", done["run_id"])
    assert learned(ctx) == labels(ctx) == []


def test_notes_from_files_stay_out_of_the_diary_and_quotations_out_of_the_graph(ctx, tmp_path):
    bring(ctx, write(tmp_path / "boiler.md", "# Boiler\nServiced in winter."))
    say(ctx, "我从小就学弹钢琴", at=None)
    night.run(ctx)

    [memory] = rows(ctx, Memory, derived=True)
    [day] = rows(ctx, DiaryEntry, span="day")
    assert "钢琴" in day.summary and "Boiler" not in day.summary
    assert rows(ctx, Mention) and not rows(ctx, Mention, memory_id=memory.id)
