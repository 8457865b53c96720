"""The admin page, in Chromium."""

import re
from pathlib import Path

import jinja2.ext
from playwright.sync_api import expect

from remembrancer.access import keys
from remembrancer.memory import editing, glossary, moments, notebook, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Details, Draft
from remembrancer.nightly import night
from remembrancer.records.items import TYPES
from remembrancer.text.roles import ROLES
from remembrancer.web import admin
from remembrancer.web.admin.refusals import BY_STATUS, PHRASES
from remembrancer.web.admin.wording import CHINESE
from tests.web.browsing import act, confirm, follow, press, refused, shows
from tests.web.test_oauth import Connector

VIEWS = ["", "/memories", "/diary", "/review", "/moments", "/words", "/notebook", "/map", "/insights", "/settings"]
VIEWS += ["/told/companion", "/told/coding", "/search", "/names", "/conversations"]
MARKUP = """<i id="loose">"'&{{7*7}}</i>"""


def test_every_view_fits_a_phone_in_chinese_and_in_the_dark(filled, visit):
    page = visit(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 740})
    for view in VIEWS:
        assert page.goto("/admin" + view).ok
        assert re.fullmatch(r"[一-鿿]+", page.locator("h1").inner_text())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == "rgb(22, 25, 23)"
    page.goto("/admin/settings")
    press(page, "English")
    press(page, "Light")
    expect(page.locator("html")).to_have_css("background-color", "rgb(247, 244, 237)")


def test_today_diary_review_and_runs(filled, visit):
    page = visit("/conversations")
    press(page.locator(".line", has_text="keep pedalling"), "Keep as a moment")
    shows(page, "Kept as a moment")
    follow(page, "Earlier conversations")
    shows(page, "I planted the garlic")
    follow(page, "Moments")
    shows(page, "keep pedalling")

    follow(page, "Diary")
    page.locator(".calendar td a").last.click()
    expect(page.locator(".entry:target")).to_be_visible()
    follow(page, "The month before")
    expect(page).to_have_url(re.compile("month="))

    follow(page, "About you")
    follow(page, "for your decision")
    press(page.locator(".proposal", has_text="Oolong is what"), "Approve")
    shows(page, "Approved.")
    expect(page.locator(".proposal", has_text="Oolong is what")).to_have_count(0)
    page.locator(".rows a").first.click()
    shows(page, "Ines drinks oolong.")
    press(page, "Undo")
    confirm(page, "Undo")
    shows(page, "Undone.")
    follow(page, "Review")
    press(page, "Run the nightly pass now")
    expect(page.get_by_role("status")).to_have_text(re.compile("finished|nothing new"))


def test_rejecting_keeps_both(filled, visit):
    page = visit()
    follow(page, "Review")
    press(page.locator(".proposal", has_text="Oolong is what"), "Reject, keep both")
    shows(page, "Both are kept")
    follow(page, "Memories")
    expect(page.locator(".memory", has_text=re.compile("oolong", re.IGNORECASE))).to_have_count(2)


def test_a_memory_from_adding_to_erasing_by_keyboard_and_mouse(visit):
    page = visit()
    shows(page, "Welcome")
    page.goto("/admin/memories")
    for text in ("The spare key is under the fern.", "Spare key: fern pot.\nBy the door."):
        page.locator(".adder summary").press("Enter")
        expect(page.locator("textarea")).to_be_focused()
        page.keyboard.insert_text(text)
        page.keyboard.press("Control+Enter")
        expect(page.locator(".memory").first).to_contain_text(text)
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.insert_text("where is the spare key?")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=where*")
    page.get_by_label("This page").check()
    press(page, "Merge…")
    page.get_by_role("radio", name="under the fern").check()
    press(page, "Merge")
    expect(page.locator(".timeline")).to_contain_text("fern pot")

    page.get_by_text("Edit", exact=True).click()
    page.locator("textarea").fill("The spare key is under the mat.")
    page.get_by_label("Project").fill("House")
    press(page, "Save")
    expect(page.locator(".timeline li")).to_have_count(3)
    press(page, "Pin")
    shows(page, "Pinned.")
    act(page, "Split", "Split.")
    page.get_by_role("combobox", name="Project").select_option("House")
    press(page, "Search")
    expect(page.locator(".memory")).to_have_count(1)
    follow(page, "under the mat")
    act(page, "Archive", "Archived.")
    act(page, "Restore", "Restored.")
    follow(page, "Erase")
    shows(page, "under the mat")
    press(page, "Erase")
    shows(page, "Erased for good.")
    expect(page.locator("main")).not_to_contain_text("under the mat")


def test_a_refused_form_keeps_what_was_typed(visit):
    page = visit()
    page.goto("/admin/memories")
    page.locator(".adder summary").click()
    page.locator("textarea").fill("The spare key is under the fern.")
    page.get_by_label("Tags").fill("x" * 201)
    press(page, "Remember")
    refused(page.locator(".adder"), "the limit is 200")
    expect(page.get_by_role("textbox", name="Memory")).to_have_value("The spare key is under the fern.")


def test_moments_words_and_the_notebook(ctx, visit):
    page = visit()
    follow(page, "Moments")
    page.get_by_text("Add a moment").click()
    page.get_by_label("Moment").fill("The sea was still.")
    act(page, "Keep", "Kept")
    page.get_by_text("Edit", exact=True).click()
    page.locator("article textarea").fill("The sea was so still.")
    press(page, "Save")
    expect(page.locator("blockquote")).to_have_text("The sea was so still.")

    follow(page, "Words")
    page.get_by_text("Add a word").click()
    page.get_by_label("Word", exact=True).fill("the jungle")
    page.get_by_label("What it means").fill("The overgrown end.")
    page.get_by_label("Other spellings").fill("丛林\nthe wild, wild end")
    press(page, "Save")
    shows(page, "Saved.")
    assert glossary.words(ctx)[0].aliases == ("丛林", "the wild, wild end")

    follow(page, "Notebook")
    page.get_by_label("Page name").fill("Trip")
    page.get_by_label("Page text").fill("tea\ncello")
    press(page, "Save")
    shows(page, "Saved.")
    assert notebook.read(ctx, "Trip").content == "tea\ncello"


def test_the_map_and_the_insights(filled, visit):
    page = visit()
    page.goto("/admin/map")
    priya = page.get_by_role("link", name="Priya", exact=True).locator("circle")
    priya.hover()
    expect(page.get_by_role("link", name="Porto", exact=True)).to_have_class("node dim")
    before = priya.bounding_box()
    page.mouse.down()
    page.mouse.move(page.locator(".map").bounding_box()["x"] + 25, before["y"], steps=3)
    page.mouse.up()
    assert priya.bounding_box()["x"] < before["x"]
    press(page, "Zoom out")
    assert priya.bounding_box()["width"] < before["width"]
    priya.click()
    follow(page, "Priya leads Lantern from Lisbon.")
    expect(page.locator(".facts")).to_contain_text("Lantern")

    follow(page, "Insights")
    expect(page.locator(".chart h2")).to_have_text(["Growth", "Types", "Projects", "How long ago it happened", "Use"])
    page.get_by_role("searchbox").fill("who is my dentist?")
    press(page, "Explain")
    expect(page.locator(".hit").first).to_contain_text(re.compile(r"Dr Lind.*meaning \+", re.DOTALL))


def test_settings(served, ctx, visit):
    page = visit()
    follow(page, "Settings")
    shows(page, "Working")
    page.get_by_text("New key").click()
    page.get_by_label("Only these namespaces").check()
    page.get_by_label("Or a new one").fill("work")
    press(page, "Make the key")
    api = served.http(page.locator(".copyable code", has_text="rmb_").inner_text())
    assert api.get("/api/me").json()["namespaces"] == ["work"]
    follow(page, "Done")
    press(page, "Revoke")
    confirm(page, "Revoke")
    shows(page, "There are no keys.")
    assert api.get("/api/me").status_code == 401

    page.get_by_label("Time zone").fill("Asia/Shanghai")
    press(page, "Save")
    shows(page, "Saved.")
    assert ctx.zone().key == "Asia/Shanghai"

    note = {"name": "note.md", "mimeType": "text/markdown", "buffer": b"The spare key is under the fern."}
    page.get_by_label("File to import").set_input_files(note)
    press(page, "Import")
    follow(page, "See or undo this run")
    shows(page, "under the fern")
    follow(page, "Settings")
    with page.expect_download() as download:
        follow(page, "Download an archive")
    assert b"under the fern" in download.value.path().read_bytes()
    press(page, "Erase everything in “default”")
    page.get_by_label("Type its name to confirm").fill("default")
    confirm(page, "Erase everything in “default”")
    shows(page, "Erased for good.")
    follow(page, "About you")
    shows(page, "0 memories")


def test_signing_in_and_consenting_leads_back_to_the_app(served, user, visit):
    # This server under its other name stands in for the app.
    app = f"http://localhost:{served.port}/health"
    connector = Connector(served, redirect_uris=[app], client_name=MARKUP)
    page = visit()
    page.goto(connector.authorize(redirect_uri=app).headers["location"])
    press(page, "Use another key")
    page.get_by_label("Your key").fill(served.key(user, ["work"]))
    press(page, "Sign in")
    shows(page, f"Let {MARKUP} use your memory?")
    press(page, "Allow")
    page.wait_for_url(f"{app}?*code=*")


def test_a_users_text_stays_text_everywhere(ctx, visit):
    place = {"namespace": MARKUP}
    draft = Draft(content=MARKUP, tags=[MARKUP], project=MARKUP, relations=[(MARKUP, MARKUP, "Ines")], **place)
    memory = saving.save(ctx, draft).memory
    message_log.log(
        ctx,
        [
            message_log.Line("user", f"I adopted a cat named {MARKUP} today.", MARKUP),
            message_log.Line("assistant", MARKUP),
        ],
        **place,
    )
    editing.pin(ctx, memory.id)
    moments.keep(ctx, MARKUP, **place)
    glossary.learn(ctx, MARKUP, MARKUP, [MARKUP], [MARKUP], **place)
    notebook.write(ctx, MARKUP, f"</textarea>{MARKUP}", **place)
    keys.create(ctx, MARKUP, [MARKUP])
    run_id = night.run(ctx).run_id
    page = visit()
    page.locator(".switcher summary").click()
    follow(page, MARKUP)
    page.wait_for_url("**namespace=*")
    query = page.url.partition("?")[2]
    for view in [*VIEWS, f"/memories/{memory.id}", f"/runs/{run_id}", "/forget"]:
        assert page.goto(f"/admin{view}?{query}&{query.replace('namespace', 'q')}").ok
        shows(page, MARKUP)
        assert page.locator("#loose").count() == 0, view
    page.goto(f"/admin/names?{query}")
    page.get_by_label("Go to a name").fill("<i id")
    page.locator(".suggestions a").first.click()
    expect(page.locator("h1")).to_contain_text("<i id=")
    page.get_by_text("Correct").first.click()
    page.get_by_role("textbox", name="Memory").fill(MARKUP * 2)
    editing.edit(ctx, memory.id, Details(content=MARKUP * 3))
    press(page, "Save")
    refused(page, MARKUP * 3)
    assert page.locator("#loose").count() == 0
    follow(page, "Diary")
    expect(page.locator(".draft summary")).to_contain_text(MARKUP * 2)


def test_every_phrase_has_its_chinese():
    environment, phrases = jinja2.Environment(), {*TYPES, *ROLES.values(), *PHRASES.values(), *BY_STATUS.values()}
    for template in Path(admin.__file__).with_name("templates").iterdir():
        source = template.read_text(encoding="utf-8")
        calls = jinja2.ext.extract_from_ast(environment.parse(source), ["_"], babel_style=False)
        phrases |= {phrase for _, _, found in calls for phrase in found}
        phrases |= set(re.findall(r'_\.count\([^"]+"[^"]+", "([^"]+)"', source))
    assert len(phrases) > 200
    assert phrases - CHINESE.keys() == set()
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", chinese)), english
