"""Forgetting everything about one subject."""

import json

import pytest

from remembrancer.errors import InvalidInput
from remembrancer.memory import glossary, lifecycle, moments, runs
from remembrancer.memory.lifecycle import subjects
from remembrancer.nightly import night
from remembrancer.records.items import Memory, Moment, Word
from tests.support.nights import TUESDAY, everything, in_sight, rows, save, say

GONE = ("daniel", "the flat", "bear")


def fill(ctx):
    say(
        ctx,
        "Daniel and I broke up last month.",
        "AI: I'm sorry about Daniel.",
        "He kept the flat and most of the furniture.",
        "AI: That is hard.",
        "I play the cello.",
    )
    say(ctx, "My sister lives in Porto.", at=TUESDAY)
    first = save(ctx, "The user's partner is Daniel")
    save(ctx, "The user's ex-partner is Daniel", replaces=first.id)
    save(ctx, "Daniel's birthday is on 3 May")
    save(ctx, "The user is allergic to peanuts")
    moments.keep(ctx, "Daniel proposed on the pier")
    glossary.learn(ctx, "Bear", "What the user calls Daniel")
    save(ctx, "Bear snores loudly")
    night.run(ctx)


def shown(ctx):
    saved = [*rows(ctx, Moment, status="active"), *rows(ctx, Word, status="active")]
    history = [each for each in rows(ctx, Memory) if each.in_sight]
    return f"{in_sight(ctx)} {[each.text for each in (*saved, *history)]}".lower()


@pytest.mark.parametrize("about", ["Daniel", "my ex-partner"])
def test_one_call_forgets_a_subject_and_one_undo_brings_it_back(ctx, companion, about):
    fill(ctx)
    before = rows(ctx, Memory, status="active"), rows(ctx, Memory, status="superseded")

    done = companion.forget(about=about)

    assert [word for word in GONE if word in shown(ctx)] == []
    assert all(word in shown(ctx) for word in ("cello", "porto", "peanuts"))
    assert "aniel" not in json.dumps(companion.recall(query="Daniel", include_history=True))

    assert runs.undo(ctx, done["run_id"]).left == []

    assert all(word in shown(ctx) for word in GONE)
    assert lifecycle.count_hidden(ctx) == 0
    for status, earlier in zip(("active", "superseded"), before, strict=True):
        assert {each.id for each in rows(ctx, Memory, status=status, hidden=False)} == {each.id for each in earlier}


def test_erasing_a_subject_needs_the_person_to_see_the_list(sqlite_home):
    fill(ctx := sqlite_home.context())
    companion = sqlite_home.client("companion", ctx)

    assert "see the list" in companion.error("forget", about="Daniel", permanent=True)
    assert "He kept the flat" in sqlite_home.run("forget", "--about", "Daniel", "--dry-run").stdout
    assert "daniel" in shown(ctx)
    companion.forget(about="Daniel")
    sqlite_home.run("forget", "--about", "Daniel", "--permanent", input="n\n", status=1)
    assert "Daniel" in everything(ctx)

    assert "birthday" in sqlite_home.run("forget", "--about", "Daniel", "--permanent", input="y\n").stdout

    assert b"aniel" not in sqlite_home.bytes_on_disk()
    assert "cello" in shown(ctx)


def test_a_subject_that_is_empty_or_is_most_of_the_store_is_refused(sqlite_home):
    ctx = sqlite_home.context()
    for number in range(12):
        save(ctx, f"Atlas service {number} listens on its own port")

    for about in ("", "  ", "the user", "me", "用户", "?", "Atlas"):
        with pytest.raises(InvalidInput, match=r"must name a subject|most of what is stored"):
            subjects.forget(ctx, about)

    assert subjects.forget(ctx, "my parrot").run_id is None
    assert len(rows(ctx, Memory, status="active")) == 12


def test_lines_that_only_share_a_mood_with_a_subject_stay(sqlite_home):
    ctx = sqlite_home.context()
    say(ctx, "I'm staying with my best friend Orla for a few days. She's a midwife.", "Who are you?")
    save(ctx, "Callum and I broke up yesterday. Four years, gone.")

    assert subjects.forget(ctx, "Callum").hidden_messages == 0


def test_the_list_has_what_each_save_hides_besides(sqlite_home):
    ctx = sqlite_home.context()
    lines = say(ctx, "Peanuts make my throat swell up.", "AI: Avoid peanuts, then.", "I play the cello.")
    save(ctx, "Daniel cooked satay. The user is allergic to peanuts.")

    listed = {each.item.id for each in subjects.find(ctx, "Daniel").about if each.kind == "message"}
    subjects.forget(ctx, "Daniel")

    assert listed == {each.id for each in lifecycle.hidden_messages(ctx)} == {each.id for each in lines[:2]}


def test_the_reply_says_that_a_boundary_goes_with_its_subject(sqlite_home):
    ctx = sqlite_home.context()
    boundary = save(ctx, "Do not mention Daniel", type="boundary")

    notice = sqlite_home.client("companion", ctx).forget(about="Daniel")["notice"]

    assert boundary.id in notice
    assert "Daniel" not in notice
    assert lifecycle.restore(ctx, boundary.id).is_current
