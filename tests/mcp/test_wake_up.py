"""The briefing, with the real judges."""

import json
import time
from dataclasses import replace

import pytest

from remembrancer.memory import editing, review
from remembrancer.memory.drafts import Details
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.records.review import Proposal, proposal_id
from remembrancer.settings import load_settings
from remembrancer.storage.sqlite.engine import SqliteConnection
from remembrancer.upkeep.opening import open_context
from tests.support.direct import Tools
from tests.support.filling import remember

BOOKS = ["Dune", "Emma", "Beloved", "Circe", "Stoner", "Sapiens", "Piranesi", "Ulysses", "Rebecca", "Dracula"]


@pytest.fixture
def local(sqlite_home):
    sqlite_home.clock.set("2026-06-01T09:00Z")
    return sqlite_home.context()


def briefed(ctx, part="core"):
    return [each["content"] for each in json.loads(Tools(ctx).text("wake_up"))["data"][part]]


def outdate(ctx, old, new):
    ctx.catch_up(ctx, time.monotonic() + 60)
    ends = {"memory_id": new.id, "other_id": old.id, "namespace": "default"}
    proposal = Proposal(id=proposal_id(old.id, new.id), kind="outdated", created_at=ctx.now(), **ends)
    with ctx.write() as tx:
        tx[Proposal].put(proposal)
    return proposal


def test_what_is_needed_comes_before_what_is_new_and_work_stays_out(ctx):
    needed = ["The user is severely allergic to nuts.", "The user's name is Maya.", "The user lives in Ghent."]
    for text in needed:
        remember(ctx, text)
    remember(ctx, "Never mention Daniel.", type="boundary")
    for title in BOOKS:
        remember(ctx, f"The user finished reading {title}.")
    remember(ctx, "We use Redis rather than memcached for the session cache.")
    remember(ctx, "Always run the linter first.", project="shop", type="boundary")

    core = briefed(ctx)

    assert core[:2] == ["Never mention Daniel.", needed[0]]
    assert set(core[2:4]) == set(needed[1:])
    assert 0 < len(core[4:]) <= 4
    assert all("reading" in each for each in core[4:])


def test_an_outdated_fact_gives_way_until_the_guess_is_rejected(local):
    old, new = remember(local, "The user lives in Ghent."), remember(local, "The user unpacked the last box in Porto.")
    proposal = outdate(local, old, new)
    assert briefed(local) == [new.content]

    review.reject(local, proposal.id)
    assert old.content in briefed(local)


def test_a_forgotten_successor_outdates_nothing_and_a_pin_is_only_marked(local):
    old, new = remember(local, "The user lives in Ghent."), remember(local, "The user moved to Porto.")
    outdate(local, old, new)
    editing.pin(local, old.id, 1, "")
    assert json.loads(Tools(local).text("wake_up"))["data"]["core"][0]["outdated_by"] == new.id

    editing.unpin(local, old.id)
    Tools(local).forget(id=new.id)
    assert briefed(local) == [old.content]


def test_a_guess_from_another_topic_cannot_hide_an_allergy(local):
    allergy, book = remember(local, "The user is severely allergic to nuts."), remember(local, "The user read Dune.")
    outdate(local, allergy, book)
    first = json.loads(Tools(local).text("wake_up"))["data"]["core"][0]
    assert (first["id"], first["outdated_by"]) == (allergy.id, book.id)


def judged(ctx, memory, **fields):
    ctx.catch_up(ctx, time.monotonic() + 60)
    with ctx.write() as tx:
        tx[Memory].put(replace(tx[Memory].get(memory.id), **fields))


def reject_guesses(ctx):
    ctx.catch_up(ctx, time.monotonic() + 60)
    with ctx.write() as tx:
        tx[Proposal].put(*(replace(each, status="rejected") for each in tx[Proposal].find(status="pending")))


@pytest.mark.parametrize(("topic", "need"), [("health", 0.5), ("plans", 0.9)])
def test_what_keeps_the_person_safe_is_never_a_finished_plan(sqlite_home, local, topic, need):
    dose = remember(local, "The user's levothyroxine goes up to 75 micrograms on 3 June 2026.")
    judged(local, dose, topic=topic, need=need, memory_type="prospective")
    sqlite_home.clock.advance(days=30)
    assert briefed(local) == [dose.content]


def test_a_learned_name_stands_beside_the_one_that_it_seems_to_outdate(local):
    name, role = remember(local, "I'm Nadia Shen."), remember(local, "My name is Vex.")
    judged(local, name, topic="identity", need=0.7)
    judged(local, role, topic="identity", need=0.7, derived=True)
    outdate(local, name, role)
    assert set(briefed(local)) == {name.content, role.content}


def test_a_move_is_told_beside_an_address_that_nothing_links_it_to(sqlite_home, local):
    texts = ["I live in Leeds.", "The flat has a balcony.", "The boiler is old.", "I moved to Manchester!"]
    for text, need in zip(texts, (0.7, 0.6, 0.6, 0.55), strict=True):
        sqlite_home.clock.advance(days=5)
        judged(local, last := remember(local, text), topic="home", need=need)
    judged(local, last, memory_type="episodic")
    reject_guesses(local)
    sqlite_home.clock.advance(days=200)
    assert briefed(local)[:2] == [texts[0], texts[3]]


def test_a_busy_fortnight_is_listed_in_full(local):
    for number, title in enumerate(BOOKS[:8]):
        remember(local, f"The user has a meeting about {title} at the town library on {number + 2} June 2026.")
    reject_guesses(local)
    assert len(briefed(local, "upcoming")) == 8


def test_only_another_date_outdates_a_birthday(local):
    birthday, other = remember(local, "Ana's birthday is 9 June."), remember(local, "Ana teaches pottery.")
    outdate(local, birthday, other)
    assert briefed(local, "upcoming") == [birthday.content]

    outdate(local, birthday, corrected := remember(local, "Ana's birthday is really on 10 June."))
    assert briefed(local, "upcoming") == [corrected.content]


def test_the_next_two_weeks(home, ctx, companion):
    home.clock.set("2026-12-24T09:00Z")
    companion.remember(content="Priya's birthday is 2 January.")
    companion.remember(content="The user has the dentist tomorrow.")
    companion.remember(content="Boiler service.", valid_as_of="2026-12-30")
    companion.remember(content="The user will fly to Oslo on 20 January.")
    companion.remember(content="The user went skating on Monday.")
    companion.remember(content="The release is tomorrow.", project="shop")

    def dates():
        return [each["date"] for each in companion.wake_up()["upcoming"]]

    assert dates() == ["2026-12-25", "2026-12-30", "2027-01-02"]
    home.clock.set("2027-12-28T09:00Z")
    assert dates() == ["2028-01-02"]
    assert not [each for each in briefed(ctx) if "dentist" in each or "Oslo" in each]


def test_an_edited_plan_counts_from_the_day_of_the_edit(sqlite_home, local):
    plan = remember(local, "The user has the dentist tomorrow.")
    sqlite_home.clock.advance(days=5)
    editing.edit(local, plan.id, Details(content="The user has the hygienist tomorrow."))
    assert [each["date"] for each in json.loads(Tools(local).text("wake_up"))["data"]["upcoming"]] == ["2026-06-07"]


def test_without_the_judges_types_and_dates_still_make_a_briefing(tmp_path):
    ctx = open_context(load_settings(tmp_path / "home", cache=tmp_path / "empty"), Caller(), download=False)
    remember(ctx, "Ana is the user's wife.", type="relationship")
    remember(ctx, "Never mention Daniel.", type="boundary")
    remember(ctx, "The bus was late.", type="event")
    remember(ctx, "Dentist tomorrow.")

    assert briefed(ctx) == ["Never mention Daniel.", "Ana is the user's wife.", "The bus was late."]
    assert briefed(ctx, "upcoming") == ["Dentist tomorrow."]
    ctx.store.close()


def test_a_credential_that_got_into_the_store_is_never_shown(local):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    pin, plan = remember(local, "A token."), remember(local, "Rotate the token tomorrow.")
    with local.write() as tx:
        tx[Memory].put(replace(pin, content=f"Token {secret}", pin_priority=1))
        tx[Memory].put(replace(plan, content=f"Rotate {secret} tomorrow."))
    assert secret[:10] not in Tools(local).text("wake_up")


def test_a_full_life_fits_and_says_what_was_left_out(local):
    tools = Tools(local)
    for number, title in enumerate(BOOKS):
        tools.remember(content=f"The user's friend {title} has lived at number {number} by the canal for many years.")
        tools.remember(content=f"The user has a meeting about {title} on {number + 2} June 2026.")
        tools.remember(content=f"The user loves the wine called {title}.")
        tools.keep_moment(content=f"I will never forget the evening when we read {title} aloud. " * 9)
        tools.learn_word(term=title, definition="What we say when one of us has had a long and tiring day at work.")

    text = tools.text("wake_up")

    reply = json.loads(text)["data"]
    assert 4_000 < len(text) < 5_000
    assert [len(reply[part]) + reply["left_out"][part] for part in ("precious", "glossary")] == [10, 10]
    assert "Dracula" in reply["precious"][-1]["content"]


def test_no_query_of_the_briefing_sorts_or_scans_the_memories(local, monkeypatch):
    remember(local, "The user will fly to Oslo on 10 June.")
    briefed(local)
    execute, steps = SqliteConnection.execute, []

    def explained(connection, sql, parameters=()):
        if "FROM memories" in sql and "pin_priority IS NOT NULL" not in sql:
            steps.extend(row[-1] for row in execute(connection, f"EXPLAIN QUERY PLAN {sql}", parameters))
        return execute(connection, sql, parameters)

    monkeypatch.setattr(SqliteConnection, "execute", explained)
    briefed(local)

    assert sum("memories_by_need" in step for step in steps) > 20
    assert not [step for step in steps if "TEMP B-TREE" in step or step.startswith("SCAN memories")]


def test_the_command_shows_each_line_with_its_source(sqlite_home):
    ctx = sqlite_home.context()
    tools = Tools(ctx)
    for text in ("The user lives in Ghent.", "The user's sister Priya Nair sings.", "Priya visits tomorrow."):
        tools.remember(content=text)
    ctx.catch_up(ctx, time.monotonic() + 60)

    shown = sqlite_home.run("profile").stdout

    assert "Home\n  The user lives in Ghent.\n      saved by an assistant on " in shown
    assert "Priya visits tomorrow." in shown.partition("Coming up")[2]
    assert "Priya Nair (sister, 2 memories)" in shown
    sqlite_home.run("unlink", "Priya", "Priya Nair")
    assert "not priya" in sqlite_home.run("people").stdout
