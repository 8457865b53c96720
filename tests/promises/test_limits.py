"""Input past each stated limit is refused, by a process that has no memory to spare for working on it."""

import sys

import pytest

from tests.support import oversized
from tests.support.home import NO_MODEL
from tests.support.processes import in_process


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_input_past_each_limit_is_refused_under_a_cap_on_memory(home, tmp_path):
    refusals, stored = in_process(oversized.try_each, home.path, home.settings | NO_MODEL, tmp_path)

    assert {case: message for case, (limit, message) in refusals.items() if limit not in message} == {}
    assert stored == 0
