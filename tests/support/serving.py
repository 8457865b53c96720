"""A real `remembrancer serve` process."""

import re
import subprocess
import time
import uuid
from contextlib import ExitStack, asynccontextmanager

import httpx2
from mcp.client.streamable_http import streamable_http_client

from remembrancer.access import keys
from remembrancer.records.caller import Caller
from tests.support.clients import COMMAND, connected


class Served:
    """Stopped with its `Home`. Keyword arguments are settings."""

    def __init__(self, home, *arguments, **settings):
        self.home = home
        self.ctx = home.context()
        self._arguments, self._settings = arguments, settings
        self._log = home.path.parent / f"serve-{uuid.uuid4().hex}.log"
        self.port = 0
        self.start()
        home.cleanup.callback(self.stop)
        self._clients = home.cleanup.enter_context(ExitStack())

    def start(self):
        """On the same port as before, if it ran before."""
        command = [*COMMAND, "serve", "--port", str(self.port), *self._arguments]
        with self._log.open("wb") as log:
            environment = self.home.environment(**self._settings)
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while not (started := re.search(r"serving on (\S+:(\d+)).*Admin page +(\S+)\s", self.log, re.DOTALL)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise AssertionError(self.log)
            time.sleep(0.05)
        self.url, self.port, self.link = started[1], int(started[2]), started[3]

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def close_clients(self):
        self._clients.close()

    @property
    def log(self):
        """All that it has printed since it last started."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def key(self, user="local", namespaces=None, read_only=False):
        return keys.create(self.ctx.acting_as(Caller(user)), "", namespaces, read_only=read_only).token

    def http(self, key=None):
        client = httpx2.Client(base_url=self.url, headers=bearer(key), timeout=60, trust_env=False)
        self._clients.callback(client.close)
        return client

    def mcp(self, key=None, path="/mcp", *, auth=None, mode="auto"):
        """The official client, as `tests.support.clients.Client`."""

        @asynccontextmanager
        async def transport():
            async with (
                httpx2.AsyncClient(headers=bearer(key), auth=auth, timeout=60, trust_env=False) as http,
                streamable_http_client(self.url + path, http_client=http) as streams,
            ):
                yield streams

        return self._clients.enter_context(connected(transport(), mode=mode))


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}
