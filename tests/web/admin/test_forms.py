"""Tidying in bulk, typed text that is never lost, and forms that are sent only once, in Chromium."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from remembrancer.access import keys
from remembrancer.memory import editing, glossary, lifecycle, notebook, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.records.items import Memory
from tests.support.nights import rows, save
from tests.web.browsing import act, follow, press, refused, shows
from tests.web.test_oauth import VERIFIER, Connector


@pytest.fixture
def notes(ctx):
    """Two pages of them, beside a memory that the filter leaves out."""
    save(ctx, "My dentist is Dr Lind.", type="fact")
    with ctx.write() as tx:
        tx[Memory].put(
            *(saving.new_memory(ctx, Draft(content=f"Locker {number}", type="note")) for number in range(35))
        )


def test_ticked_rows_are_tagged_moved_and_erased_without_losing_the_place(ctx, notes, visit):
    page = visit("/memories?type=note")
    first_page = page.locator(".memory a").all_inner_texts()
    follow(page, "Older")
    place, ticks = page.url, page.locator(".memory input")
    ticks.nth(0).check()
    ticks.nth(2).click(modifiers=["Shift"])
    shows(page, "3 ticked")
    press(page, "Tag…")
    page.keyboard.press("Enter")
    refused(page.get_by_role("dialog"), "Type at least one tag.")
    page.keyboard.insert_text("gym")
    page.keyboard.press("Enter")
    shows(page, "Changed 3 memories.")
    expect(page.locator(".memory .tag")).to_have_text(["gym"] * 3)
    expect(page).to_have_url(place)

    ticks.nth(0).check()
    press(page, "Move…")
    page.get_by_label("To the namespace").fill("work")
    act(page, "Move", "Moved 1 memory.")
    assert len(rows(ctx, Memory, namespace="work")) == 1
    page.get_by_label("This page").check()
    press(page, "Erase…")
    follow(page, "Cancel")
    shows(page, "4 ticked")
    press(page, "Erase…")
    # Two of them were tagged, and their revisions go too.
    expect(page.locator(".rows .meta")).to_have_text(["Revision"] * 2)
    expect(page.locator(".rows .text", has_text="Locker")).to_have_count(6)
    act(page, "Erase", "Erased 4 memories for good.")
    expect(page).to_have_url(place)
    assert len(rows(ctx, Memory)) == 32
    follow(page, "Newer")
    expect(page.locator(".memory a")).to_have_text(first_page)


def test_all_that_match_are_archived_and_brought_back(ctx, notes, visit):
    page = visit("/memories?type=note")
    page.get_by_label("All 35 that match").check()
    act(page, "Archive", "Archived 35 memories.")
    assert [each.type for each in rows(ctx, Memory, status="active")] == ["fact"]
    act(page, "Undo", "Undone.")
    expect(page.get_by_label("Type", exact=True).first).to_have_value("note")
    assert len(rows(ctx, Memory, status="active")) == 36


def test_a_draft_outlives_another_page_a_reload_and_the_sign_in(served, user, ctx, visit):
    for name in ("Seeds", "Trip"):
        notebook.write(ctx, name, "tea")
    page = visit("/notebook?name=Trip")
    text = page.get_by_label("Page text")
    text.fill("tea\ncello")
    follow(page, "Seeds")
    page.get_by_text("Not saved yet").click()
    follow(page, "Go on with it")
    expect(text).to_have_value("tea\ncello")
    page.reload()
    expect(text).to_have_value("tea\ncello")

    page.context.clear_cookies()
    press(page, "Save")
    refused(page, "Your sign-in has ended")
    follow(page, "Sign in again")
    page.get_by_label("Your key").fill(served.key(user))
    press(page, "Sign in")
    expect(text).to_have_value("tea\ncello")
    page.get_by_label("Page name").fill("Porto")
    act(page, "Save", "Saved.")
    assert notebook.read(ctx, "Porto").content == "tea\ncello"
    assert page.evaluate("sessionStorage.length") == 0

    follow(page, "Versions")
    expect(page.locator(".timeline li").last).to_contain_text("Trip")
    act(page, "Bring this text back", "Saved.")
    assert notebook.read(ctx, "Porto").content == "tea"


def test_a_conflict_shows_both_texts_and_nothing_is_overwritten_unseen(ctx, visit):
    notebook.write(ctx, "Trip", "tea")
    page = visit("/notebook")
    page.get_by_label("Page text").fill("tea, bowl")
    notebook.write(ctx, "Trip", "tea, tickets")
    for _ in range(2):
        press(page, "Save")
        expect(page.locator(".refusal .text")).to_have_text(["tea, tickets", "tea, bowl"])
        page.reload()
    press(page, "Save")
    page.get_by_label("Page text").fill("tea, tickets, bowl")
    act(page, "Replace it with mine", "Saved.")
    assert notebook.read(ctx, "Trip").content == "tea, tickets, bowl"

    glossary.learn(ctx, "den", "The loft.")
    follow(page, "Words")
    glossary.learn(ctx, "den", "The shed.")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox", name="What it means").fill("The attic.")
    press(page, "Save")
    refused(page, "The shed.")
    with page.expect_event("load"):
        press(page, "Keep the stored text")
    expect(page.locator(".draft")).to_have_count(0)
    assert [each.definition for each in glossary.words(ctx)] == ["The shed."]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_stale_tab_takes_back_no_correction(ctx, visit, scripts):
    memory = save(ctx, "My dentist is Dr Okoro.")
    page = visit(f"/memories/{memory.id}", java_script_enabled=scripts)
    editing.edit(ctx, memory.id, Details(content="My dentist is Dr Lind."))
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Tags").fill("health")
    act(page, "Save", "Saved.")
    assert (editing.get(ctx, memory.id).content, editing.get(ctx, memory.id).tags) == (
        "My dentist is Dr Lind.",
        ("health",),
    )

    editing.edit(ctx, memory.id, Details(content="My dentist is Dr Sato."))
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox", name="Memory").fill("My dentist is Dr Lindqvist.")
    press(page, "Save")
    shows(page, re.compile("What is stored now.*Dr Sato.*What you wrote.*Dr Lindqvist", re.DOTALL))
    act(page, "Replace it with mine", "Saved.")
    assert editing.get(ctx, memory.id).content == "My dentist is Dr Lindqvist."


def test_erasing_takes_the_draft_too(ctx, visit):
    page = visit(f"/memories/{save(ctx, 'The safe opens with 4711.').id}")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox", name="Memory").fill("The safe opens with 4711, then left.")
    follow(page, "Erase")
    act(page, "Erase", "Erased for good.")
    assert "4711" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")


def test_refusals_are_in_chinese_with_no_ids(ctx, visit):
    memory = save(ctx, "Never suggest peanuts.", type="boundary")
    page = visit(locale="zh-CN")
    lifecycle.forget(ctx, memory.id)
    press(page, "置顶")
    expect(page.get_by_role("alert")).to_have_text("它已被归档或删除，请先恢复。")
    page.goto("/admin/memories/mem_" + "0" * 32)
    expect(page.get_by_role("alert")).to_have_text("找不到这项内容，可能已被删除或移走。")


def test_reloading_a_new_key_makes_no_second_one(ctx, visit):
    page = visit("/settings")
    page.get_by_text("New key").click()
    press(page, "Make the key")
    shows(page, "rmb_")
    page.reload()
    shows(page, "A key is shown only once.")
    assert "rmb_" not in page.content() and len(keys.listed(ctx, None)) == 1


@pytest.mark.parametrize(("everything", "reached"), [(False, ["garden"]), (True, None)])
def test_consent_grants_what_the_page_shows(served, ctx, visit, everything, reached):
    # This server under its other name stands in for the app.
    app = f"http://localhost:{served.port}/health"
    connector, page = Connector(served, redirect_uris=[app]), visit()
    page.goto(connector.authorize(redirect_uri=app).headers["location"])
    page.get_by_label("Only these namespaces").check()
    press(page, "Allow")
    refused(page, "Tick at least one namespace")
    if everything:
        page.get_by_label("default").check()
        page.get_by_label("Everything that I can").check()
        press(page, "Allow")
    else:
        page.get_by_label("Or a new one").fill("garden")
        page.keyboard.press("Enter")
    page.wait_for_url(f"{app}?*code=*")
    [code] = parse_qs(urlsplit(page.url).query)["code"]
    connector.post(
        grant_type="authorization_code", code=code, code_verifier=VERIFIER, redirect_uri=app
    ).raise_for_status()
    [grant] = keys.listed(ctx, None)
    assert (grant.namespaces and list(grant.namespaces)) == reached
