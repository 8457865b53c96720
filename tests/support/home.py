"""One empty store, and every way to reach it."""

import json
import os
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from mcp import StdioServerParameters

from remembrancer.mcp.server import build_server
from remembrancer.mcp.toolset import Call
from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.records.caller import Caller
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.clients import COMMAND, connected

NO_MODEL = {"embedding_model": "./no-such-model"}


class Clock:
    """Runs like the real one, from wherever a test puts it."""

    def __init__(self):
        self.offset = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.offset

    def advance(self, **duration):
        self.offset += timedelta(**duration)

    def set(self, iso):
        self.offset = datetime.fromisoformat(iso) - datetime.now(UTC)


class Home:
    """Keyword arguments of its methods are settings. Whatever it opens is closed after the test."""

    def __init__(self, path, database_url=None):
        self.path = path
        self.database_url = database_url
        self.clock = Clock()
        self.cleanup = ExitStack()
        self.settings = {"timezone": "UTC"} | ({"database_url": database_url} if database_url else {})

    def context(self, caller=None, **settings):
        """The core, in this process and on `self.clock`."""
        ctx = open_context(load_settings(self.path, **self.settings | settings), caller or Caller(), self.clock)
        self.cleanup.callback(ctx.store.close)
        return ctx

    def client(self, toolset="companion", ctx=None):
        """A real client of a server in this process."""
        ctx = ctx or self.context()
        return self.cleanup.enter_context(connected(build_server(load_toolset(toolset), lambda request: Call(ctx))))

    def environment(self, **settings):
        values = {"home": self.path} | self.settings | settings
        return os.environ | {f"REMEMBRANCER_{name.upper()}": str(value) for name, value in values.items()}

    def server(self, *arguments, mode="auto", **settings):
        """A real client of a `remembrancer mcp` process."""
        command = [*COMMAND, "mcp", *arguments]
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=self.environment(**settings))
        return self.cleanup.enter_context(connected(parameters, mode=mode))

    def run(self, *arguments, status=0, input=None, **settings):
        """The command line, as a process."""
        command = [*COMMAND, *map(str, arguments)]
        environment = self.environment(**settings) | {"COLUMNS": "120"}
        done = subprocess.run(command, env=environment, input=input or "", capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **settings):
        return json.loads(self.run(*arguments, "--json", **settings).stdout)

    def bytes_on_disk(self):
        """Read by another process, since closing a file here would drop this one's SQLite locks."""
        script = "import sys, pathlib\nfor f in pathlib.Path(sys.argv[1]).rglob('*'):\n"
        script += "    f.is_file() and not f.name.endswith('-shm') and sys.stdout.buffer.write(f.read_bytes())"
        return subprocess.run([COMMAND[0], "-c", script, self.path], capture_output=True, check=True).stdout
