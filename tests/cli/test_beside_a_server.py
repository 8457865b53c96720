"""A running server carries out the everyday commands, and the person cannot tell but for the wait."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from remembrancer.cli.services import answering_commands
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from tests.support.clients import COMMAND
from tests.support.filling import remember
from tests.support.home import NO_MODEL

_IMPORT = re.compile(r"^import time:.*\| +(\S+)\n", re.MULTILINE)


@pytest.fixture
def run(sqlite_home):
    """Gives the status, the output and the warnings, and whether the command's own process did the work."""

    def run(*arguments, **variables):
        environment = sqlite_home.environment(**NO_MODEL) | {"PYTHONPROFILEIMPORTTIME": "1", "COLUMNS": "60"}
        options = {"input": "From a pipe", "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run([*COMMAND, *arguments], env=environment | variables, **options)
        return (done.returncode, done.stdout, _IMPORT.sub("", done.stderr)), "typer" in _IMPORT.findall(done.stderr)

    return run


@pytest.fixture
def serving(sqlite_home, monkeypatch):
    """A block in which this process is a server, and one with a namespace of its own."""
    for name, value in sqlite_home.environment(**NO_MODEL).items():
        monkeypatch.setenv(name, value)
    ctx = sqlite_home.context(Caller(preferred_namespace="other"), **NO_MODEL)
    return lambda: answering_commands(sqlite_home.path, ctx)


def test_it_prints_what_it_would_have_printed_alone(sqlite_home, run, serving):
    ctx = sqlite_home.context(**NO_MODEL)
    remember(ctx, "The [red]gate\x1b[2J of the 花园 sticks whenever it has rained for more than two days in a row")
    remember(ctx, "The gate is green", project="garden")
    commands = [
        ["stats"],
        ["list", "--limit", "1"],
        ["recall", "gate sticks"],
        ["list", "--json", "--project", "gardn"],
        ["profile"],
        ["remember", "The gate is grey", "--replaces", "mem_0"],
    ]
    with serving(), ThreadPoolExecutor() as threads:
        # After a recall, a server would also report that it has no model.
        beside = [run(*commands[0]), *threads.map(lambda command: run(*command), commands[1:])]

    assert [(printed, True) for printed, _ in beside] == [run(*command) for command in commands]
    assert [(status, worked_alone) for (status, _, _), worked_alone in beside] == [(0, False)] * 5 + [(1, False)]
    assert "花园" in beside[2][0][1] and "--offset 1" in beside[1][0][2]


def test_a_save_goes_to_the_commands_namespace_and_not_the_servers(sqlite_home, run, serving):
    with serving():
        (_, printed, _), worked_alone = run("remember", "The gate sticks", "--json")

    with sqlite_home.context(**NO_MODEL).read() as tx:
        assert (tx[Memory].get(json.loads(printed)["id"]).namespace, worked_alone) == ("default", False)


@pytest.mark.parametrize(
    ("arguments", "variables", "status", "said"),
    [
        (["list", "--help"], {}, 0, "--offset"),
        (["list", "--limit", "none"], {}, 2, "--limit"),
        (["remember", "-"], {}, 0, "Saved"),
        (["list"], {"REMEMBERANCER_HOME": "elsewhere"}, 1, "Did you mean"),
        (["list"], {"TZ": "Pacific/Chatham"}, 0, "No memories"),
    ],
)
def test_what_the_server_cannot_know_is_left_to_the_command(run, serving, arguments, variables, status, said):
    with serving():
        (its_status, printed, warned), worked_alone = run(*arguments, **variables)

    assert (its_status, worked_alone) == (status, True)
    assert said in printed + warned


def test_the_version_needs_no_library(run):
    (status, printed, _), loaded_typer = run("--version")
    assert (status, printed.split()[0], loaded_typer) == (0, "remembrancer", False)
