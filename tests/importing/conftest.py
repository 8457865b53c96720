import pytest

from tests.support.home import NO_MODEL


@pytest.fixture
def ctx(home):
    """Importing needs no model."""
    return home.context(**NO_MODEL)


@pytest.fixture
def local(sqlite_home):
    """For what does not depend on the engine, such as reading a format."""
    return sqlite_home.context(**NO_MODEL)
