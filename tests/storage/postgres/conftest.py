from contextlib import ExitStack

import pytest

from tests.support.home import Home
from tests.support.postgres import Cluster


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def database(cluster):
    name = cluster.new_database()
    yield name
    cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def own_cluster():
    """For a test that stops or reconfigures its server."""
    server = Cluster().create()
    yield server
    server.remove()


@pytest.fixture
def home_at(tmp_path, cleanup):
    """Makes a home for a URL. It has no model, so that its processes start quickly."""

    def make(url):
        home = Home(tmp_path / "home", url)
        home.settings["embedding_model"] = "./no-such-model"
        cleanup.enter_context(home.cleanup)
        return home

    return make


@pytest.fixture
def plain_home(home_at, cluster, database):
    return home_at(cluster.url(database))
