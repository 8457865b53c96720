import pytest

from tests.support.chatting import Person
from tests.support.home import Home
from tests.support.serving import Served
from tests.support.upstream import PATHS, chat_upstream


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, downloaded_model):
    """One server for many tests, each of which is another user."""
    home = Home(tmp_path_factory.mktemp("gateway") / "home")
    with chat_upstream() as upstream, home.cleanup:
        yield Served(home, **upstream.settings), upstream


@pytest.fixture
def upstream(gateway):
    upstream = gateway[1]
    upstream.received.clear()
    upstream.script.clear()
    upstream.real = None
    return upstream


@pytest.fixture
def person(gateway, upstream):
    return Person(gateway[0])


@pytest.fixture(params=PATHS)
def protocol(request):
    return request.param
