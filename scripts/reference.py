"""Write the reference parts of docs/tools.md and docs/commands.md from the code. A test keeps them current."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from remembrancer.cli.app import app_for
from remembrancer.mcp.toolsets.catalogue import load_toolset

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKER = "<!-- The rest of this page is written by scripts/reference.py. -->\n"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "properties" in schema:
        return "`{" + ", ".join(schema["properties"]) + "}`"
    return f"list of {_type(schema['items'])}" if "items" in schema else str(schema["type"])


def tools() -> Iterator[str]:
    for toolset in ("companion", "records", "workspace", "research"):
        yield f"\n## The {toolset} toolset"
        for name, tool in load_toolset(toolset).tools.items():
            yield f"\n### `{name}`\n\n{tool.description}"
            schema = tool.input_schema
            if schema["properties"]:
                yield "\n| Parameter | Type | Default | Notes |\n|---|---|---|---|"
            for parameter, about in schema["properties"].items():
                default = f"`{json.dumps(about['default'])}`" if "default" in about else ""
                default = "required" if parameter in schema.get("required", ()) else default
                yield _row(f"`{parameter}`", _type(about), default, about.get("description", ""))


def _leaves(command: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    for name, child in command.commands.items():
        is_group = hasattr(child, "commands")
        if not is_group or child.invoke_without_command:
            yield f"{path}{name}", child
        if is_group:
            yield from _leaves(child, f"{path}{name} ")


def _argument(parameter: Any) -> str:
    name = (parameter.metavar or parameter.name).upper().strip("[]")
    return name if parameter.required else f"[{name}]"


def commands() -> Iterator[str]:
    yield "\n| Command | What it does | Options |\n|---|---|---|"
    for name, command in _leaves(get_command(app_for())):
        arguments = [_argument(each) for each in command.params if each.param_type_name == "argument"]
        options = [f"`{each.opts[0]}`" for each in command.params if each.param_type_name == "option"]
        summary = " ".join(command.help.partition("\n\n")[0].split())
        yield _row(f"`{' '.join([name, *arguments])}`", summary, " ".join(options))


def pages() -> dict[Path, str]:
    written = {DOCS / "tools.md": tools(), DOCS / "commands.md": commands()}
    return {
        path: path.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"
        for path, lines in written.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8", newline="\n")
