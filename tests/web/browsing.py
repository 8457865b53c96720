"""What a person does on the admin page, in Chromium."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def follow(scope, name):
    scope.get_by_role("link", name=name).first.click()
    getattr(scope, "page", scope).wait_for_load_state()


def confirm(page, name):
    press(page.get_by_role("alertdialog"), name)


def shows(page, text):
    expect(page.locator("body")).to_contain_text(text)


def act(scope, name, notice):
    """Press a button, and wait for the page that follows to say what was done."""
    page = getattr(scope, "page", scope)
    with page.expect_event("load"):
        press(scope, name)
    expect(page.locator(".toast")).to_contain_text(notice)


def refused(scope, text):
    expect(scope.get_by_role("alert")).to_contain_text(text)
