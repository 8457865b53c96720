"""A `remembrancer mcp` process spoken to byte by byte, for what an SDK's client would hide."""

import json
import subprocess

from tests.support.clients import COMMAND


class Wire:
    def __init__(self, environment, *arguments, command=COMMAND, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([*command, "mcp", *arguments], env=environment, **pipes | options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.stdin is not None:
            self.process.kill()
            self.process.communicate()

    def hang_up(self):
        """Close its input, wait for it to end, and return what else it wrote."""
        rest, _ = self.process.communicate(timeout=90)
        self.process.stdin = None
        assert self.process.returncode == 0
        return rest

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise BrokenPipeError
        return json.loads(line)["result"]

    def greet(self):
        client = {"name": "wire", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        return self

    def call(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]["data"]
