"""All 29 tools without a transport, for tests that make thousands of calls."""

from remembrancer.mcp.toolset import Call
from remembrancer.mcp.toolsets.catalogue import load_toolset
from tests.support.clients import payload


class Tools:
    """Failures are raised as `RemembrancerError`."""

    def __init__(self, ctx):
        self.ctx = ctx

    def text(self, tool, /, **arguments):
        return load_toolset("all").tools[tool].run(Call(self.ctx), arguments).text

    def call(self, tool, /, **arguments):
        return payload(self.text(tool, **arguments))

    def __getattr__(self, tool):
        return lambda **arguments: self.call(tool, **arguments)
