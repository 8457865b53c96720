import pytest

from tests.support.serving import Served
from tests.support.upstream import chat_upstream


@pytest.fixture
def upstream():
    with chat_upstream() as server:
        yield server


@pytest.fixture
def served(home, upstream):
    return Served(home, **upstream.settings)
