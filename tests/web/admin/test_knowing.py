"""Seeing what is known, finding it, and putting it right, in Chromium."""

import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect
from starlette.testclient import TestClient

from remembrancer.access import sign_ins
from remembrancer.memory import editing, glossary, moments, notebook, projects, runs, saving
from remembrancer.memory.conversations import coding_sessions, message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.nightly import night
from remembrancer.records.items import Memory
from remembrancer.upkeep import health
from remembrancer.web.addresses import Addresses
from remembrancer.web.app import create_app
from tests.support.exports import chatgpt_chat
from tests.support.nights import rows, save
from tests.web.browsing import PHONE, act, confirm, follow, press, refused, shows
from tests.web.visiting import signed_in

MARCH = datetime(2025, 3, 9, 12, tzinfo=UTC)
SISTER = "My sister Rosalind is a midwife in Aberdeen."


def test_about_you_is_corrected_pinned_and_forgotten_in_place(ctx, visit):
    soon = ctx.now() + timedelta(days=3)
    save(ctx, SISTER)
    save(ctx, f"Dentist appointment on {soon.day} {soon:%B %Y}.")
    memory = save(ctx, "Never suggest recipes with peanuts.", type="boundary", tags=["food"], source="mcp")
    health.reindex(ctx)
    page = visit()
    expect(page.locator("#upcoming")).to_contain_text("Dentist appointment")
    expect(page.locator("#people .person")).to_have_text(["Rosalindsister"])

    line = page.locator("#topics .fact", has_text="Never suggest")
    line.get_by_text("Correct").click()
    line.get_by_role("textbox").fill("Never suggest recipes with walnuts.")
    act(line, "Save", "Saved.")
    corrected = editing.get(ctx, memory.id)
    assert (corrected.content, corrected.tags) == ("Never suggest recipes with walnuts.", ("food",))
    act(line, "Pin", "Pinned.")
    expect(page.locator("#topics h2").first).to_have_text("Pinned")
    act(line, "Forget", "Archived")
    expect(line).to_have_count(0)
    act(page, "Undo", "Restored.")
    follow(line, "Saved by an assistant")
    expect(page.locator("#source")).to_contain_text("Saved by an assistant")


def test_it_shows_exactly_what_assistants_are_told(served, user, ctx, visit):
    save(ctx, "I am severely allergic to peanuts and carry adrenaline pens.")
    save(ctx, "We chose PostgreSQL for the queue, because it is already deployed.", type="decision", project="lantern")
    health.reindex(ctx)
    page = visit("/told/companion")
    expect(page.locator(".fact")).to_contain_text(["peanuts"])
    assert page.locator("pre").text_content() == served.mcp(served.key(user)).text("wake_up")

    follow(page, "Told to a coding agent")
    page.get_by_label("Project").select_option("lantern")
    press(page, "Show")
    expect(page.locator(".fact")).to_contain_text(["PostgreSQL"])
    told = coding_sessions.CodingSession(ctx, "session", projects.named(ctx, "lantern")).brief()
    assert page.locator("pre").text_content() == told and "peanuts" not in told


def test_a_person_is_found_by_a_part_of_their_name_and_forgotten_whole(ctx, visit):
    old = save(ctx, "Rosalind drives a red van.")
    for text, replaces in ((SISTER, None), ("Rosalind drives a blue estate car.", old.id), ("Tea, no sugar.", None)):
        save(ctx, text, replaces=replaces)
    save(ctx, "My friend Rosa keeps bees.")
    entity_graph.consolidate(ctx)
    page = visit("/names?entity=ros")
    expect(page.locator(".rows .person")).to_have_text(["Rosa", "Rosalind"])
    page.get_by_label("Go to a name").fill("sali")
    expect(page.locator(".suggestions a")).to_have_text(["Rosalind"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#current a.text")).to_have_text(["Rosalind drives a blue estate car.", SISTER])
    expect(page.locator(".timeline")).to_contain_text("red van")
    act(page, "That is someone else", "Saved.")
    act(page, "It is the same one", "Saved.")

    follow(page, "Forget all of this")
    act(page, "Forget the ticked items", "Forgotten.")
    left = [each.content for each in rows(ctx, Memory, status="active")]
    assert "Tea, no sugar." in left and not any("Rosalind" in each for each in left)


def test_one_search_finds_every_kind_and_leads_to_it(ctx, visit):
    said = "I planted the garlic at Fernhill this morning, three rows of it."
    message_log.log(ctx, [Line("user", said, created_at=MARCH)])
    save(ctx, "My allotment is at Fernhill.")
    moments.keep(ctx, "Fernhill smelled of rain.")
    glossary.learn(ctx, "the jungle", "The far end of Fernhill.")
    notebook.write(ctx, "Seeds", "Beans for Fernhill")
    night.run(ctx)
    page = visit()
    page.get_by_label("Search everything").fill("Fernhill")
    page.keyboard.press("Enter")
    expect(page.locator(".found h2")).to_have_text(
        ["Memories", "Conversations", "Moments", "Words", "Notebook", "Diary"]
    )
    follow(page.locator("#moments"), "smelled of rain")
    expect(page.locator(".keepsake:target")).to_contain_text("smelled of rain")
    page.go_back()
    follow(page.locator("#messages"), "planted the garlic")
    expect(page.locator(".line:target")).to_contain_text(said)
    expect(page.locator("h1")).to_have_text("9 Mar 2025")

    page.get_by_label("Day", exact=True).fill("2025-01-20")
    press(page, "Go")
    shows(page, "A quiet day")
    follow(page, "Go to 9 Mar 2025")
    shows(page, said)


def test_an_import_leads_to_its_days_and_is_not_repeated(ctx, visit):
    chat = chatgpt_chat("roses", ("How do I prune roses?", "2025-03-09"), ("Above a bud.", "2025-03-09"))
    file = {"name": "conversations.json", "mimeType": "application/json", "buffer": json.dumps([chat]).encode()}
    page = visit()
    for heading in ("Imported", "Nothing new"):
        page.goto("/admin/settings")
        page.get_by_label("File to import").set_input_files(file)
        press(page, "Import")
        expect(page.locator("h1")).to_have_text(heading)
        expect(page.get_by_role("link", name="9 Mar 2025")).to_have_count(int(heading == "Imported"))
        page.reload()
    assert [run.kind for run in runs.latest(ctx)].count("import") == 1

    follow(page, "Review")
    expect(page.locator(".rows li", has_text="Import")).to_contain_text(
        re.compile(r"default\s*conversations.json\s*ChatGPT export")
    )
    follow(page.locator(".rows"), "Import")
    follow(page, "9 Mar 2025")
    shows(page, "How do I prune roses?")


def test_the_page_tells_how_much_of_a_history_is_embedded(sqlite_home, browser):
    ctx = sqlite_home.context()
    save(ctx, "Tea, no sugar.")
    health.reindex(ctx)
    with ctx.write() as tx:
        tx[Memory].put(*(saving.new_memory(ctx, Draft(content=f"Locker {number}")) for number in range(3)))
    # In this process, where nothing works the backlog off meanwhile.
    client = TestClient(create_app(ctx, Addresses.of(ctx.settings, "127.0.0.1", 80)), "http://127.0.0.1")
    page = browser.new_page()
    page.set_content(client.get(f"/admin/sign-in?code={sign_ins.new_link(ctx)}&next=/admin/settings").text)
    expect(page.locator(".progress")).to_contain_text("1 of 4 passages")
    assert page.get_by_role("progressbar").evaluate("bar => bar.position") == 0.25
    page.close()


def test_runs_go_on_past_fifty_and_a_nightly_one_warns(ctx, visit):
    message_log.log(ctx, [Line("user", "I have decided to learn the cello.", created_at=MARCH)])
    night.run(ctx)
    with ctx.write() as tx:
        for _ in range(55):
            runs.finish(ctx, tx, runs.begin(ctx, tx, "sweep", None).id, {})
    page = visit("/review")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    for _ in range(2):
        follow(page, "Older")
    press(page, "Undo")
    expect(page.get_by_role("alertdialog")).to_contain_text("It will not be redone")
    confirm(page, "Undo")
    expect(page.locator(".rows li", has_text="Nightly")).to_contain_text("Undone")
    expect(page.get_by_role("link", name="Newer")).to_be_visible()


def test_a_typed_memory_says_so_and_its_date_can_be_cleared(ctx, visit):
    message_log.log(ctx, [Line("user", "I planted the garlic this morning, three rows of it.")])
    page = visit("/memories")
    page.get_by_text("Add a memory").click()
    page.get_by_role("textbox", name="Memory").fill("The spare key is under the fern.")
    page.get_by_label("When it happened").fill("2025-03-09")
    act(page, "Remember", "Saved.")
    night.run(ctx)
    follow(page, "under the fern")
    expect(page.locator("#source .card")).to_have_text(re.compile(r"^\s*Typed by you · \w+ [\d:]+\s*$"))
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("When it happened").clear()
    act(page, "Save", "Saved.")
    assert [each.occurred_at for each in rows(ctx, Memory, derived=False)] == [None]


def test_a_reply_is_rendered_safely_and_kept_with_its_day_and_speaker(ctx, visit):
    reply = (
        "**Keep** pedalling.\n\n- [map](https://example.com)\n- [x](javascript:alert(1))\n\n![p](/p.png) <img src=x>"
    )
    message_log.log(
        ctx, [Line("user", "Any **advice**?", created_at=MARCH), Line("assistant", reply, created_at=MARCH)]
    )
    page = visit("/conversations?day=2025-03-09")
    shows(page, "Any **advice**?")
    expect(page.locator(".prose strong")).to_have_text("Keep")
    expect(page.locator(".prose a")).to_have_text(["map"])
    expect(page.locator(".prose img")).to_have_count(0)
    act(page.locator(".line.assistant"), "Keep as a moment", "Kept")
    follow(page, "Moments")
    expect(page.locator(".keepsake .meta")).to_have_text(re.compile(r"Assistant\s*9 Mar 2025"))
    expect(page.locator("main")).not_to_contain_text("Your own words")
    follow(page, "See the conversation")
    expect(page.locator(".line:target")).to_contain_text("pedalling")


def test_the_insights_add_up_and_keep_to_their_namespace(served, user, ctx, visit):
    for number in range(14):
        save(ctx, f"The spare key of shed {number} is under a fern.", project=f"p{number}", occurred_at=MARCH)
    save(ctx, "The Zenith tender closes in March.", namespace="work")
    at_work = ctx.acting_as(ctx.caller.narrowed(["work"], False))
    coding_sessions.CodingSession(at_work, "session", "").prompted("When does the Zenith tender close?")
    page = visit("/insights?q=spare+key+of+shed+7")
    totals = [int(each) for each in page.locator(".ranking .score b").all_inner_texts()]
    sums = [sum(map(int, each.locator("b").all_inner_texts())) for each in page.locator(".ranking .reasons").all()]
    assert len(totals) > 1 and sums == totals == sorted(totals, reverse=True)
    expect(page.locator(".bars tr", has_text="4 others").locator("td").last).to_have_text("4")
    expect(page.locator(".bars tr", has_text="Under a week").locator("td").last).to_have_text("0")

    expect(page.locator("main")).not_to_contain_text("Zenith")
    page.goto("/admin/insights?namespace=work")
    expect(page.locator(".offered")).to_contain_text("Zenith")
    confined = served.key(user, ["default"])
    for query in ("", "?namespace=work"):
        assert "Zenith" not in signed_in(served, confined).get(f"/admin/insights{query}").text
        assert "Zenith" not in served.http(confined).get(f"/api/injections{query}").text


def test_on_a_phone_a_tapped_name_shows_its_latest_memories_first(ctx, visit):
    texts = [f"Met Rosalind in Aberdeen for walk {number}." for number in range(4)]
    for days, text in enumerate(texts):
        save(ctx, text, entities=["Rosalind", "Aberdeen"], occurred_at=MARCH - timedelta(days))
    page = visit("/map", **PHONE)
    page.get_by_role("link", name="Rosalind", exact=True).locator("circle").tap()
    expect(page.locator("#memories a.text")).to_have_text(texts)
    expect(page.locator("#memories a.text").first).to_be_in_viewport()
    expect(page.locator(".map > svg")).to_have_css("touch-action", re.compile("pan-y"))


def test_the_browsers_zone_is_offered_and_a_city_will_do(ctx, visit):
    page = visit("/conversations", timezone_id="Asia/Shanghai")
    expect(page.locator(".heading")).to_contain_text("Times are in UTC.")
    act(page, "Use the browser’s zone", "Saved.")
    expect(page.locator(".heading")).to_contain_text("Times are in Asia/Shanghai.")
    expect(page.locator("[data-zone]")).to_be_hidden()

    follow(page, "Settings")
    page.get_by_label("Time zone").fill("Atlantis")
    press(page, "Save")
    refused(page.locator("#zone"), "That is not a time zone.")
    page.get_by_label("Time zone").fill("Tokyo")
    act(page, "Save", "Saved.")
    assert ctx.zone().key == "Asia/Tokyo"
    press(page, "Leave it")
    page.reload()
    expect(page.locator("[data-zone]")).to_be_hidden()
