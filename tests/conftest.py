import os
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from remembrancer.models.embedding.embedder import load_embedder
from remembrancer.models.encoder import encoder
from remembrancer.models.judging import judges
from remembrancer.settings import load_settings
from tests.support.embedding_endpoint import embedding_endpoint
from tests.support.home import Home
from tests.support.postgres import Cluster
from tests.support.remembering_encoder import RememberingEncoder

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A developer's own settings must never reach a test.
for name in [name for name in os.environ if name.startswith("REMEMBRANCER_")]:
    del os.environ[name]

# The workers already fill the cores. This reaches the processes that they start, too.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the long form of the fault suite.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("long"):
        for item in items:
            item.add_marker(pytest.mark.timeout(3600))
    elif left_out := [item for item in items if _waits_for_the_long_form(item)]:
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not _waits_for_the_long_form(item)]


def _waits_for_the_long_form(item):
    return item.get_closest_marker("postgres_when_long") and "postgres" in item.callspec.params.values()


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", ()):
        if report.user_properties and terminalreporter.config.getoption("long"):
            figures = ", ".join(f"{value:,} {name}" for name, value in report.user_properties)
            terminalreporter.line(f"{report.head_line}: {figures}")


@pytest.fixture(scope="session")
def sized(request):
    """`sized(quick, long)` picks by the form of the suite that is running."""
    return lambda quick, long: long if request.config.getoption("long") else quick


@pytest.fixture(scope="session", autouse=True)
def shared_model():
    """The real model and its judges, loaded once for all the stores that this process opens."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "Encoder", cache(RememberingEncoder))
        patch.setattr(judges, "Session", cache(judges.Session))
        yield


@pytest.fixture(scope="session")
def downloaded_model(tmp_path_factory):
    load_embedder(load_settings(tmp_path_factory.mktemp("unused")))


@pytest.fixture(scope="session")
def cluster():
    server = Cluster().create()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def empty_store(cluster, tmp_path_factory):
    """A database with our tables. Copying it takes a quarter of the time that making them does."""
    database = cluster.new_database()
    home = Home(tmp_path_factory.mktemp("unused"), cluster.url(database))
    with home.cleanup:
        home.context()
    return database


@pytest.fixture
def sqlite_home(tmp_path, downloaded_model):
    home = Home(tmp_path / "home")
    with home.cleanup:
        yield home


@pytest.fixture
def postgres_home(tmp_path, downloaded_model, cluster, empty_store):
    database = cluster.new_database(f"TEMPLATE {empty_store} STRATEGY FILE_COPY")
    home = Home(tmp_path / "postgres-home", cluster.url(database))
    with home.cleanup:
        yield home
    cluster.execute(f"DROP DATABASE {database} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def home(request):
    """An empty store. A test that uses it runs on both engines."""
    return request.getfixturevalue(f"{request.param}_home")


@pytest.fixture
def ctx(home):
    return home.context()


@pytest.fixture
def companion(home, ctx):
    return home.client("companion", ctx)


@pytest.fixture
def records(home, ctx):
    return home.client("records", ctx)


@pytest.fixture
def workspace(home, ctx):
    return home.client("workspace", ctx)


@pytest.fixture
def endpoint():
    with embedding_endpoint() as server:
        yield server
