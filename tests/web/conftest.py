import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.support.home import Home
from tests.support.serving import Served


@contextmanager
def _served(folder, database_url=None):
    home = Home(folder / "home", database_url)
    with home.cleanup:
        yield Served(home)


@pytest.fixture(scope="package")
def sqlite_server(tmp_path_factory, downloaded_model):
    with _served(tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.fixture(scope="package")
def postgres_server(tmp_path_factory, downloaded_model, cluster):
    with _served(tmp_path_factory.mktemp("served"), cluster.url(cluster.new_database())) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def served(request):
    """A server that tests share, each as a user of its own."""
    server = request.getfixturevalue(f"{request.param}_server")
    logged_before = len(server.log)
    yield server
    server.close_clients()
    assert "ERROR" not in server.log[logged_before:]


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def api(served, user):
    return served.http(served.key(user))


# For one module at a time, since Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else Playwright's own."""
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chrome"))), None)
    if program is None:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
