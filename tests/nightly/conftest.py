import pytest

from tests.support.chat_endpoint import chat_endpoint
from tests.support.home import NO_MODEL


@pytest.fixture
def ctx(home):
    """With no embedding model, which nothing here may depend on. It is noon on Wednesday 11 March 2026."""
    home.clock.set("2026-03-11T12:00:00+00:00")
    return home.context(**NO_MODEL)


@pytest.fixture
def chat():
    with chat_endpoint() as server:
        yield server
