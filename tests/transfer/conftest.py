import pytest

from remembrancer.api import open_context
from remembrancer.transfer import backups
from tests.support.home import NO_MODEL


@pytest.fixture
def ctx(home):
    """Importing needs no model."""
    return home.context(**NO_MODEL)


@pytest.fixture
def local(sqlite_home):
    """For what does not depend on the engine, such as reading a format."""
    return sqlite_home.context(**NO_MODEL)


@pytest.fixture(autouse=True)
def erasing_reaches_backups(monkeypatch):
    def opened(*arguments):
        backups.reach_with_erasures(ctx := open_context(*arguments))
        return ctx

    monkeypatch.setattr("tests.support.home.open_context", opened)
