from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from remembrancer.access import sign_ins
from remembrancer.records.caller import Caller
from tests.web import sample

expect.set_options(timeout=30_000)


@pytest.fixture
def served(sqlite_server):
    return sqlite_server


@pytest.fixture
def ctx(served, user):
    return served.ctx.acting_as(Caller(user))


@pytest.fixture
def filled(served, ctx):
    sample.fill(served.home, ctx)


@pytest.fixture
def visit(browser, served, ctx):
    """Opens a window through a one-time link. A script error or a breach of the page's policy fails the test."""
    windows, faults = [], []

    def open_window(view="", **options):
        windows.append(browser.new_context(base_url=served.url, **{"timezone_id": "UTC"} | options))
        page = windows[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        page.on("request", lambda request: f":{served.port}/" in request.url or faults.append(request.url))
        # Yes to leaving a page that has unsaved text.
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/admin/sign-in?" + urlencode({"code": sign_ins.new_link(ctx), "next": "/admin" + view}))
        return page

    yield open_window
    for window in windows:
        window.close()
    assert faults == []
