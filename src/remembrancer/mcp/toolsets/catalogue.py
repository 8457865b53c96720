"""The toolsets by name."""

from functools import cache
from importlib import import_module
from typing import Literal, get_args

from remembrancer.mcp.toolset import Toolset

ToolsetName = Literal["companion", "records", "workspace", "research", "all"]
TOOLSET_NAMES: tuple[ToolsetName, ...] = get_args(ToolsetName)

_ALL_TOGETHER = """
The memory_* tools and the workspace tools (store, workspace_recall and the rest) reach the same memory, so save each \
thing once. Prefer store and workspace_recall for work on a code project."""


@cache
def load_toolset(name: ToolsetName) -> Toolset:
    if name != "all":
        toolset: Toolset = import_module(f"remembrancer.mcp.toolsets.{name}").toolset
        return toolset
    companion = load_toolset("companion")
    tools = companion.tools | load_toolset("records").tools
    for tool_name, tool in load_toolset("workspace").tools.items():
        tools[f"workspace_{tool_name}" if tool_name in companion.tools else tool_name] = tool
    return Toolset(companion.instructions + _ALL_TOGETHER, tools=tools)
