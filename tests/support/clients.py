"""The official MCP client, made synchronous."""

import json
import sys
from contextlib import contextmanager

import mcp
from anyio.from_thread import start_blocking_portal

COMMAND = [sys.executable, "-m", "remembrancer"]


def payload(text):
    """The JSON in a reply of any layout, without a bare `data` envelope."""
    if text.endswith("\n```"):
        return json.loads(text.partition("```json\n")[2].removesuffix("\n```"))
    value = json.loads(text) if text[0] in "[{" else text
    return value["data"] if isinstance(value, dict) and list(value) == ["data"] else value


class Client:
    """`client.remember(content=...)` calls that tool and returns its JSON. `client.error(...)` expects a failure."""

    def __init__(self, portal, client):
        self.portal = portal
        self.sdk = client

    def raw(self, tool, /, **arguments):
        return self.portal.call(self.sdk.call_tool, tool, arguments)

    def text(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def error(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def call(self, tool, /, **arguments):
        return payload(self.text(tool, **arguments))

    def tools(self):
        return self.portal.call(self.sdk.list_tools).tools

    def __getattr__(self, tool):
        return lambda **arguments: self.call(tool, **arguments)


@contextmanager
def connected(target, **options):
    """`target` is anything that `mcp.Client` takes: a server, a command or a URL."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(mcp.Client(target, **options)) as client:
        yield Client(portal, client)
