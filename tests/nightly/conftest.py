import pytest

from remembrancer.records.caller import Caller
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.chat_endpoint import chat_endpoint
from tests.support.home import NO_MODEL


@pytest.fixture
def ctx(home):
    """With the judges but no embedder, which nothing here may depend on. It is noon on Wednesday 11 March 2026."""
    home.clock.set("2026-03-11T12:00:00+00:00")
    return home.context(**NO_MODEL)


@pytest.fixture
def lite(sqlite_home):
    """With the default model, at the same time, for what does not depend on the engine."""
    sqlite_home.clock.set("2026-03-11T12:00:00+00:00")
    return sqlite_home.context()


@pytest.fixture
def without_judges(sqlite_home, tmp_path):
    """The store of `lite`, on a machine where the model was never downloaded."""
    settings = load_settings(sqlite_home.path, **sqlite_home.settings, cache=tmp_path / "empty")
    ctx = open_context(settings, Caller(), sqlite_home.clock, download=False)
    yield ctx
    ctx.store.close()


@pytest.fixture
def chat():
    with chat_endpoint() as server:
        yield server
