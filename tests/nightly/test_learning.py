import json
from datetime import date
from pathlib import Path

import pytest

from remembrancer.memory import editing, lifecycle, review, runs
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory, Message
from remembrancer.records.review import Proposal
from tests.support.direct import Tools
from tests.support.nights import MONDAY, TUESDAY, everything, in_sight, learned, rows, save, say

JUNK = json.loads(Path(__file__).with_name("junk.json").read_bytes())


def say_apart(ctx, texts, **details):
    for number, text in enumerate(texts):
        say(ctx, text, conversation_id=f"chat {number}", **details)


def test_of_tasks_pastes_and_role_play_only_the_allergy_is_learned(lite):
    say_apart(lite, JUNK)

    night.run(lite)

    assert learned(lite) == ["“I am allergic to walnuts.”"]


@pytest.mark.parametrize(
    ("opening", "in_character", "ending"),
    [
        ("Let's role-play. You run a saloon and I'm an outlaw.", "I live in Dry Gulch.", "OK, enough of the game."),
        ("我们玩角色扮演吧，我是一个剑客。", "我住在华山。", "好了，不演了。"),
    ],
)
def test_nothing_is_learned_while_a_role_play_lasts(lite, opening, in_character, ending):
    say(lite, "I am allergic to walnuts.", opening, in_character, ending, "My sister is a nurse in Leeds.")

    night.run(lite)

    assert sorted(learned(lite)) == ["“I am allergic to walnuts.”", "“My sister is a nurse in Leeds.”"]


def test_among_tasks_a_doubtful_fact_needs_a_plain_one_beside_it(lite):
    doubtful, work = "We have an old printer in the basement.", "AI: " + "Check the cable, then restart it. " * 20
    say(lite, doubtful, work, namespace="task")
    say(lite, doubtful, work, "I am allergic to walnuts.", namespace="telling")
    say(lite, doubtful, "AI: Oh, do you?", namespace="chat")

    night.run(lite)

    assert [f"“{doubtful}”" in learned(lite, namespace=each) for each in ("task", "telling", "chat")] == [0, 1, 1]


def test_the_two_halves_of_a_change_told_at_once_do_not_outdate_each_other(lite):
    say(lite, "I work at the Elm Road clinic. I don't work at the hospital any more.")

    night.run(lite)

    assert len(learned(lite)) == 2
    assert not rows(lite, Proposal, kind="outdated")


@pytest.mark.parametrize(
    ("earlier", "later", "links"),
    [
        ("I grew up in Chengdu and I live in Leeds now.", "I moved to Manchester today!", 1),
        ("Callum and I broke up yesterday.", "Don't mention Callum unless I bring him up.", 0),
    ],
)
def test_a_move_outdates_half_a_sentence_and_a_boundary_outdates_no_event(lite, earlier, later, links):
    say(lite, earlier)
    say(lite, later, at=TUESDAY)

    night.run(lite)

    assert len(learned(lite)) == 2
    assert len(rows(lite, Proposal, kind="outdated")) == links


def test_the_diary_quotes_a_request_and_not_what_was_pasted_after_it(lite):
    say(lite, "Tidy this cover letter. I'm Gareth Pugh, a chartered surveyor with twelve years in commercial property.")

    night.run(lite)

    [day] = rows(lite, DiaryEntry, span="day")
    assert "cover letter" in day.summary
    assert "Gareth" not in day.title + day.summary


def test_a_save_under_the_persons_own_name_is_judged_as_about_them(lite):
    save(lite, "The user's name is Imke Roos.")
    texts = [f"{name} is severely allergic to sesame." for name in ("Imke", "The user", "Joost")]
    for text in texts:
        save(lite, text)

    backlog.judge_all(lite)

    own, plain, other = (rows(lite, Memory, content=text)[0].need for text in texts)
    assert abs(own - plain) < 0.01 < plain - other


def test_facts_are_learned_in_any_wording_and_nothing_else_is(lite):
    facts = [
        "Daniel and I broke up",
        "i live in lisbon",
        "我姐姐在成都当护士。",
        "Ich wohne in Hamburg.",
        "私は猫が好きです。",
    ]
    others = [
        "Hello, how are you today?",
        "If I had a dog, what should I call it?",
        "Imagine I live in Paris. I work as a baker.",
        "I ran the script and it printed 42.",
        "Translate this: I live in Rome and I have two kids.",
        "Please proofread this email.\n\nDear Sam,\nI moved to Berlin last week.",
        "> I moved to Berlin last week.",
        "帮我翻译：我住在罗马。",
    ]
    say_apart(lite, [*facts, *others, "Hi! I work as a nurse.\n```\nI live in Rome.\n```"])

    night.run(lite)

    assert learned(lite) == sorted(f"“{each}”" for each in (*facts, "I work as a nurse."))


def test_an_answer_is_learned_with_its_question_and_goes_when_that_is_erased(lite):
    question, answer = say(lite, "AI: Nice to see you. Any luck with a flat in Porto?", "Signed yesterday!")
    night.run(lite)

    [memory] = rows(lite, Memory)
    assert memory.content == "“Any luck with a flat in Porto?” → “Signed yesterday [8 March 2026]!”"
    assert memory.source_message_ids == (answer.id,)
    assert "Porto" in diary_reading.entry(lite, "day", date(2026, 3, 9)).summary

    lifecycle.erase(lite, question.id)
    assert "Porto" not in everything(lite)


def test_a_sentence_that_leans_on_the_one_before_stays_with_it(lite):
    say(lite, "I have a cat. Her name is Miso. Can you suggest a toy?")

    night.run(lite)

    assert learned(lite) == ["“I have a cat. Her name is Miso.”"]


def test_a_line_that_says_what_a_save_says_becomes_its_source_and_outlasts_an_erase(lite):
    saved = save(lite, "The user is allergic to peanuts")
    [line] = say(lite, "I'm allergic to peanuts.")

    done = night.run(lite)

    assert learned(lite) == []
    assert [each.id for each in diary_reading.source_of(lite, saved.id).messages] == [line.id]
    assert [part.kind for part in lifecycle.plan_erase(lite, saved.id).parts] == ["item"]
    assert [part.kind for part in lifecycle.plan_erase(lite, line.id).parts] == ["item"]
    runs.undo(lite, done.run_id)
    assert (rows(lite, Citation), editing.get(lite, saved.id).status) == ([], "active")


def test_a_line_behind_a_save_that_was_since_replaced_is_marked_and_not_learned(lite):
    old = save(lite, "The user works at Acme as a designer")
    say(lite, "I work at Acme as a designer.", at=None)
    new = save(lite, "The user works at Birch as a designer", replaces=old.id)

    night.run(lite)

    assert learned(lite) == []
    assert new.id in json.dumps(Tools(lite).recall(query="where do I work as a designer")["excerpts"])


def test_going_back_to_an_earlier_fact_is_news(lite):
    for year, name in ((2023, "Okoro"), (2024, "Lind"), (2025, "Okoro"), (2026, "Okoro")):
        say(lite, f"My dentist is Dr {name}.", at=f"{year}-01-01T10:00:00+00:00")

    night.run(lite)

    assert learned(lite) == [f"“My dentist is Dr {name}.”" for name in ("Lind", "Okoro", "Okoro")]


def test_decisions_are_learned_for_the_project_and_every_toolset_finds_them(sqlite_home, lite):
    decided = "Let's go with Redis rather than memcached, since we need persistence."
    say_apart(lite, [decided, "Always use ruff format here", "fix the typo in the README"], project="atlas")

    night.run(lite)

    found = sorted((each.content, each.type, each.project) for each in rows(lite, Memory))
    assert found == [(f"“{each}”", "decision", "atlas") for each in ("Always use ruff format here", decided)]
    for toolset, tool, where in (
        ("companion", "recall", {}),
        ("records", "memory_search", {}),
        ("workspace", "recall", {"project": "atlas"}),
    ):
        assert "persistence" in sqlite_home.client(toolset, lite).text(tool, query="why Redis?", **where)


def test_a_plan_holds_its_date_and_each_memory_has_a_fitting_type(lite):
    said = ["I booked my flight for 20 June", "I love jazz.", "My sister is called Ines.", "I live in Ghent."]
    say_apart(lite, said)

    night.run(lite)

    found = {each.content: each for each in rows(lite, Memory)}
    plan = found.pop("“I booked my flight for 20 June [20 June 2026]”")
    assert (plan.type, plan.memory_type) == ("event", "prospective")
    assert [found[f"“{each}”"].type for each in said[1:]] == ["preference", "relationship", "fact"]


def test_a_line_that_asks_to_forget_is_neither_learned_nor_quoted(lite):
    say(lite, "I was diagnosed with lupus. Please don't remember that.")
    say(lite, "I play the cello.", conversation_id="another")

    night.run(lite)

    assert learned(lite) == ["“I play the cello.”"]
    assert "lupus" not in repr(rows(lite, DiaryEntry))


def test_without_the_judges_learning_waits_and_upkeep_goes_on(sqlite_home, lite, without_judges):
    lifecycle.forget(lite, save(lite, "The quokka is in the shed").id, "trashed")
    say(without_judges, "I play the cello.")
    sqlite_home.clock.advance(days=31)

    planned, done = night.run(without_judges, dry_run=True), night.run(without_judges)

    assert "wait for the model" in done.report()["note"] == planned.report()["note"]
    assert (done.counts["erased_from_trash"], learned(lite), rows(lite, DiaryEntry)) == (1, [], [])
    assert rows(lite, Message, digested=True) == []
    night.run(lite)
    assert learned(lite) == ["“I play the cello.”"]


def test_proposals_are_reported_whoever_judged_first_and_an_undo_takes_those_of_what_was_learned(lite):
    save(lite, "Ines drinks oolong")
    save(lite, "Oolong is what Ines drinks")
    save(lite, "My dentist is Dr Okoro.")
    backlog.judge_all(lite)
    say(lite, "My dentist is now Dr Lind.", at=None)

    planned, done = night.run(lite, dry_run=True), night.run(lite)

    assert planned.counts["proposed"] == done.counts["proposed"] == review.count_pending(lite) == 2
    runs.undo(lite, done.run_id)
    assert [each.proposal.kind for each in review.proposals(lite)] == ["repeat"]


def test_a_days_entry_tells_its_events_in_order(sqlite_home, lite):
    say(lite, "Good morning!", "I adopted a greyhound today.", at="2026-03-11T07:00:00+00:00", conversation_id="early")
    save(lite, "Ines is coming to stay on Friday")
    save(lite, "Fix typo in the parser", source="git")
    sqlite_home.clock.advance(hours=3)
    say(lite, "We decided to drop Python 3.9 support.", at=None, project="atlas", conversation_id="late")

    night.run(lite)

    assert diary_reading.entry(lite, "day", date(2026, 3, 11)).summary.split("\n\n") == [
        "I adopted a greyhound today.",
        "Noted: Ines is coming to stay on Friday.",
        "[atlas] We decided to drop Python 3.9 support.",
    ]


def test_the_rest_of_a_line_returns_to_the_diary_once_it_is_judged_again(lite):
    say(lite, "I play the cello. I'm allergic to latex.", at=MONDAY)
    say(lite, "I moved to Porto.", at=TUESDAY)
    night.run(lite)

    lifecycle.erase(lite, next(each.id for each in rows(lite, Memory) if "latex" in each.content))
    night.run(lite)

    assert "latex" not in in_sight(lite)
    assert diary_reading.entry(lite, "day", date(2026, 3, 9)).summary == "I play the cello."
    assert night.run(lite).run_id is None


@pytest.mark.parametrize(
    "facts", [("I live in Leeds.", "I have two cats.", "I work as a nurse."), ("我对花生过敏。", "我女儿六岁。")]
)
def test_several_plain_facts_in_one_message_are_all_learned(ctx, facts):
    say(ctx, " ".join(facts))

    night.run(ctx)

    assert all(any(fact in memory for memory in learned(ctx)) for fact in facts)
