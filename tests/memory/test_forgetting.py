import json
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial

import pytest

from remembrancer.errors import NotFound
from remembrancer.exporting import archive
from remembrancer.memory import editing, lifecycle, moments, runs
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.drafts import Details
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.judging import backlog
from remembrancer.memory.lifecycle import erasing, states
from remembrancer.nightly import night
from remembrancer.recall import search
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.nights import TUESDAY, everything, in_sight, learned, rows, save, say

CHAT = (
    "My dentist is Dr Okoro.",
    "AI: Okoro, noted.",
    "AI: Anything else?",
    "I play the cello.",
    "AI: A fine instrument.",
)


def hidden(ctx):
    backlog.judge_all(ctx)
    return sorted(message.content for message in lifecycle.hidden_messages(ctx))


def test_a_forgotten_memory_is_gone_from_every_surface_until_restored(ctx, companion):
    say(ctx, *CHAT, at=TUESDAY)
    night.run(ctx)
    before = learned(ctx), diary_reading.entry(ctx, "day", date(2026, 3, 10)).summary
    memory = companion.remember(content="The user's dentist is Dr Okoro")
    night.run(ctx)

    assert companion.forget(id=memory["id"])["hidden_messages"] == 2

    shown = [companion.wake_up(), companion.recall(query="dentist Okoro cello"), companion.list_memories()]
    shown += [companion.read_diary(), companion.read_diary(week="2026-W11"), companion.read_diary(month="2026-03")]
    assert "Okoro" not in json.dumps(shown)
    assert all("cello" in json.dumps(each) for each in shown)
    assert hidden(ctx) == ["My dentist is Dr Okoro.", "Okoro, noted."]
    with pytest.raises(NotFound):
        entity_graph.neighbours(ctx, "Okoro", Filter())

    lifecycle.restore(ctx, memory["id"])

    assert hidden(ctx) == []
    assert (learned(ctx), diary_reading.entry(ctx, "day", date(2026, 3, 10)).summary) == before


@pytest.mark.parametrize("act", [lifecycle.forget, lifecycle.erase])
def test_what_is_logged_later_is_hidden_too_and_not_learned(ctx, act):
    act(ctx, save(ctx, "The user's dentist is Dr Okoro").id)

    for line in CHAT:
        say(ctx, line, conversation_id="one at a time")
    say(ctx, "My dentist is Dr Lind now.", at=TUESDAY)
    night.run(ctx)

    assert hidden(ctx) == ["My dentist is Dr Okoro.", "Okoro, noted."]
    assert sorted(("Lind" in each, "cello" in each) for each in learned(ctx)) == [(False, True), (True, False)]


def test_corrections_other_facts_saves_and_other_namespaces_stay(ctx):
    staying = ["Actually my dentist is Dr Lind.", "My sister's dentist is Dr Okoro."]
    say(ctx, "Please forget that my dentist is Dr Okoro.", *staying)
    say(ctx, "My dentist is Dr Okoro.", namespace="other")
    twin = save(ctx, "Dr Okoro is the user's dentist")

    lifecycle.forget(ctx, save(ctx, "My dentist is Dr Okoro").id)

    assert hidden(ctx) == ["Please forget that my dentist is Dr Okoro."]
    assert editing.get(ctx, twin.id).status == "active"
    assert lifecycle.hidden_messages(ctx.acting_as(Caller(namespaces=("other",)))) == []


def test_one_speakers_fact_does_not_hide_anothers(ctx):
    say(ctx, "I have a guinea pig.", name="Ines")
    say(ctx, "I have a guinea pig too.", name="Tomas")

    lifecycle.forget(ctx, save(ctx, "Ines has a guinea pig called Oscar").id)

    assert hidden(ctx) == ["I have a guinea pig."]


REWORDED = {
    "The user had an abortion in March 2024": ("I had an abortion.", "My sister had an abortion in March."),
    "The user earns 85,000 a year": ("My salary is 85k.", "My brother earns 85,000 a year."),
    "The user is pregnant": ("我怀孕了。", "我姐姐怀孕了。"),
    "The user is allergic to peanuts": ("Peanuts make my throat swell up.", "My son is allergic to peanuts."),
}


@pytest.mark.parametrize("act", [lifecycle.forget, lifecycle.erase])
@pytest.mark.parametrize("logged", ["before", "after"])
def test_the_same_fact_in_other_words_goes_and_a_look_alike_stays(sqlite_home, act, logged):
    ctx = sqlite_home.context()
    for step in ("before", "forget", "after"):
        for fact, lines in REWORDED.items():
            for line in lines if step == logged else ():
                say(ctx, line)
            if step == "forget":
                act(ctx, save(ctx, fact).id)

    assert hidden(ctx) == sorted(said for said, _ in REWORDED.values())


def test_without_the_model_exact_repeats_go_at_once_and_the_rest_when_any_process_has_it(home, tmp_path):
    settings = load_settings(home.path, **home.settings, cache=tmp_path / "empty")
    with closing((waiting := open_context(settings, Caller(), download=False)).store):
        say(waiting, "the user is PREGNANT", "我怀孕了。", "I play the cello.")
        done = lifecycle.forget(waiting, save(waiting, "The user is pregnant.").id)
        assert (done.hidden_messages, done.notice) == (1, states.TO_FOLLOW)
        assert lifecycle.erase(waiting, save(waiting, "The user has lupus").id).notice == erasing.NOT_COMPARED

    ctx = home.context()

    assert "怀孕" not in json.dumps(home.client("companion", ctx).recall(query="怀孕"), ensure_ascii=False)
    assert hidden(ctx) == ["the user is PREGNANT", "我怀孕了。"]


def test_the_reply_names_what_is_still_in_sight(sqlite_home):
    ctx = sqlite_home.context()
    twin, moment = save(ctx, "The user has type 1 diabetes"), moments.keep(ctx, "The day I learned I was diabetic")
    save(ctx, "The user plays the cello")
    say(ctx, "I have diabetes.")

    done = sqlite_home.client("companion", ctx).forget(id=save(ctx, "The user has diabetes").id)

    assert {each["id"]: each["text"] for each in done["still_mentioned"]} == {
        each.id: each.content for each in (twin, moment)
    }


def test_sharing_the_persons_name_or_being_short_is_not_touching_the_matter(sqlite_home):
    ctx = sqlite_home.context()
    for text in ("The user's name is Nadia Shen.", "Nadia lives in Leeds.", "Nadia's birthday is 14 March."):
        save(ctx, text)
    related = save(ctx, "Never bring up Nadia's weight or dieting.")
    say(ctx, "No stew. My brother is waiting outside with the horses.")

    done = lifecycle.forget(ctx, save(ctx, "Nadia had an eating disorder at university.").id)

    assert [each.item.id for each in done.still_mentioned] == [related.id]


def test_a_line_that_the_person_brought_back_is_not_hidden_again(ctx):
    [line] = say(ctx, "My dentist is Dr Okoro.")
    lifecycle.forget(ctx, (memory := save(ctx, "The user's dentist is Dr Okoro")).id)

    lifecycle.restore(ctx, line.id)

    assert hidden(ctx) == []
    lifecycle.erase(ctx, memory.id)
    assert hidden(ctx) == []


def test_forgetting_a_learned_memory_a_message_or_a_moment_holds_alike(ctx):
    asked, *_ = say(
        ctx, "How is shingles treated?", "AI: Shingles needs antivirals.", "我对花生过敏。", "AI: 好的，不吃花生。"
    )
    say(ctx, "I proposed to Dana on the pier.", "Thanks!", "I play the cello.", at=TUESDAY)
    moment = moments.keep(ctx, "I proposed to Dana on the pier")
    night.run(ctx)
    [allergy] = [each for each in rows(ctx, Memory) if "花生" in each.content]

    for item in (asked, allergy, moment):
        lifecycle.forget(ctx, item.id)

    assert not [word for word in ("shingles", "花生", "dana") if word in in_sight(ctx)]
    assert "thanks" in in_sight(ctx)
    assert [entry.label for entry in diary_reading.latest_days(ctx)] == ["2026-03-10"]
    lifecycle.restore(ctx, allergy.id)
    assert diary_reading.entry(ctx, "day", date(2026, 3, 9)).summary == "我对花生过敏。"


def test_a_message_stays_hidden_while_any_cause_is_forgotten(ctx):
    [message] = say(ctx, "I'm allergic to latex. I play the cello.")
    first, second = save(ctx, "The user is allergic to latex"), save(ctx, "The user plays the cello")
    lifecycle.forget(ctx, first.id)
    lifecycle.erase(ctx, second.id)
    night.run(ctx)

    lifecycle.restore(ctx, first.id)
    assert lifecycle.count_hidden(ctx) == 1
    lifecycle.restore(ctx, message.id)
    assert lifecycle.count_hidden(ctx) == 0
    assert night.run(ctx).counts["messages_read"] == 1


def test_undo_does_not_bring_back_a_forgotten_diary_text(ctx):
    say(ctx, *CHAT)
    first = night.run(ctx)
    say(ctx, "I moved to Porto.")
    second = night.run(ctx)
    lifecycle.forget(ctx, save(ctx, "My dentist is Dr Okoro").id)

    runs.undo(ctx, second.run_id)
    assert "okoro" not in in_sight(ctx)
    runs.undo(ctx, first.run_id)
    assert rows(ctx, DiaryEntry) == []


def test_erasing_leaves_nothing_in_any_record_or_on_the_disk(home, ctx, tmp_path):
    first = save(ctx, "The vault word is quokka-7731")
    night.run(ctx)
    editing.edit(ctx, first.id, Details(content="The vault word is quokka-7731, in lower case"))
    second = save(ctx, "The word for the vault is quokka-7731", replaces=first.id, reason="quokka-7731 reworded")
    save(ctx, "Tomas plays squash")
    entity_graph.consolidate(ctx)
    night.run(ctx)
    latest = save(ctx, "The vault has a new word", replaces=second.id, reason="It was quokka-7731")
    home.clock.advance(days=1)
    night.run(ctx)

    lifecycle.erase(ctx, second.id)

    assert "quokka" not in everything(ctx)
    assert b"quokka" not in home.bytes_on_disk()
    archive.export(ctx, tmp_path / "archive.jsonl")
    assert b"quokka" not in (tmp_path / "archive.jsonl").read_bytes()
    assert editing.get(ctx, latest.id).status == "active"
    assert "squash" in diary_reading.entry(ctx, "day", date(2026, 3, 11)).summary


def test_erasing_destroys_cited_messages_and_only_hides_similar_ones(home, ctx):
    say(ctx, "My locker code is quokka-7731.", "I play the cello.")
    say(ctx, "Was it quokka-7731 or something else?", "AI: It was quokka-7731.", at=TUESDAY)
    night.run(ctx)
    [memory] = [each for each in rows(ctx, Memory) if "quokka" in each.content]

    assert lifecycle.erase(ctx, memory.id).hidden_messages == 2
    assert len(rows(ctx, Message)) == 3
    assert "quokka" not in in_sight(ctx)

    with pytest.raises(NotFound):
        lifecycle.erase_hidden(ctx, [rows(ctx, Message, hidden=False)[0].id])
    assert (lifecycle.erase_hidden(ctx, []), lifecycle.erase_hidden(ctx)) == (0, 2)
    assert "quokka" not in everything(ctx)
    assert b"quokka" not in home.bytes_on_disk()
    assert len(learned(ctx)) == 1


def test_erasing_a_message_or_a_namespace_takes_what_came_of_it(home, ctx):
    [message] = say(ctx, "I adopted a quokka yesterday.")
    say(ctx, "I adopted a wombat yesterday.", namespace="red")
    night.run(ctx)
    say(ctx, "I play the cello.", namespace="red")
    night.run(ctx)

    lifecycle.erase(ctx, message.id)
    lifecycle.erase_namespace(ctx, "red")

    assert rows(ctx, DiaryEntry) == []
    assert not [
        word for word in ("quokka", "wombat") if word in everything(ctx) or word.encode() in home.bytes_on_disk()
    ]


def test_an_edit_or_a_move_reaches_the_diary(ctx):
    memory = save(ctx, "The tender price is 90k")
    night.run(ctx)

    editing.edit(ctx, memory.id, Details(namespace="work"))

    assert rows(ctx, DiaryEntry, namespace="default") == []
    night.run(ctx)
    assert "90k" in diary_reading.entry(ctx, "day", date(2026, 3, 11), "work").summary


@pytest.mark.parametrize("act", [lifecycle.forget, lifecycle.erase, partial(lifecycle.forget, into="trashed")])
def test_saving_it_again_on_purpose_ends_the_hiding_of_new_messages(home, ctx, act):
    say(ctx, "My dentist is Dr Okoro.")
    act(ctx, save(ctx, "The user's dentist is Dr Okoro").id)
    for other in ("The user asked to forget that their dentist is Dr Okoro", "The user's dentist is not Dr Okoro"):
        save(ctx, other)
    say(ctx, "Yes, my dentist is Dr Okoro.", at=TUESDAY)

    again = save(ctx, "the user's dentist is Dr Okoro.")
    say(ctx, "As you know, my dentist is Dr Okoro.", at=TUESDAY)
    backlog.judge_all(ctx)
    home.clock.set("2026-05-11T12:00:00+00:00")
    night.run(ctx)

    assert hidden(ctx) == ["My dentist is Dr Okoro.", "Yes, my dentist is Dr Okoro."]
    lifecycle.forget(ctx, again.id)
    assert len(hidden(ctx)) == 3


def test_chat_that_is_not_yet_compared_with_what_was_forgotten_is_not_recalled(ctx, companion):
    companion.forget(id=companion.remember(content="The user's dentist is Dr Okoro")["id"])
    say(ctx, "Dr Okoro looks after my teeth, as my dentist.", at=TUESDAY)
    unhurried = replace(ctx, catch_up=lambda ctx, deadline: None)
    ctx.embeddings.judges.get()

    found = search.recall(unhurried, "dentist Okoro", Filter(namespaces=("default",)), excerpts=5)

    assert found.excerpts == []
    say(ctx, "The dentist's waiting room has a fish tank.", at=TUESDAY)
    later = search.recall(ctx, "dentist Okoro fish tank", Filter(namespaces=("default",)), excerpts=5)
    assert [hit.item.content for hit in later.excerpts] == ["The dentist's waiting room has a fish tank."]
