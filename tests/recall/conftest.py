import pytest

import remembrancer
from remembrancer.api import Remembrancer


@pytest.fixture
def memory(ctx):
    return Remembrancer(ctx)


@pytest.fixture
def local(sqlite_home):
    """For what does not depend on the engine."""
    return remembrancer.Remembrancer(sqlite_home.context())
