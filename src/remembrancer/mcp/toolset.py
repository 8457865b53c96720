"""What a tool is, apart from any transport."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput
from remembrancer.mcp import arguments
from remembrancer.text.clean import clean_text
from remembrancer.text.dates.times import format_time, parse_time, parse_until

F = TypeVar("F", bound=Callable[..., "Reply"])
Effect = Literal["reads", "adds", "destroys"]


@dataclass(frozen=True)
class Call:
    ctx: Context
    progress: Progress = no_progress
    # The server's folders that this caller may have read. None means all: the caller is on this machine.
    allowed_folders: Sequence[Path] | None = None

    def if_local(self, text: str | None, otherwise: str = "(on the server)") -> str | None:
        """For text that may name the server's paths and addresses, which are no remote caller's business."""
        return text if text is None or self.allowed_folders is None else otherwise

    def notice(self, text: str | None) -> str | None:
        return self.if_local(text, "The embedding model is not ready for this, so only keywords were used.")

    def namespace(self, name: str | None) -> str:
        return self.ctx.caller.shared_namespace(name)

    def named_namespace(self, name: str | None) -> str | None:
        """For calls by id, which look in every namespace unless one is named."""
        return None if name is None else self.namespace(name)

    def time(self, name: str, value: str | None, *, until: bool = False) -> datetime | None:
        try:
            return (parse_until if until else parse_time)(value, self.ctx.zone()) if value else None
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None


@dataclass(frozen=True)
class Reply:
    text: str
    structured: dict[str, Any] | None = None
    # A second block of text, for what the result's fixed shape has no place for.
    aside: str | None = None


def to_json(value: Any) -> str:
    return clean_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def stamp(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def when_set(**values: Any) -> dict[str, Any]:
    """Result keys that appear only when they have something to say."""
    return {key: value for key, value in values.items() if value}


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Reply]
    effect: Effect
    # Whether an unknown parameter is an error.
    strict: bool
    output_schema: dict[str, Any] | None = None

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        return arguments.input_schema(self._model)

    @cached_property
    def _model(self) -> type[arguments.Arguments]:
        return arguments.arguments_model(self.function)

    def run(self, call: Call, values: dict[str, Any]) -> Reply:
        return self.function(call, **arguments.parse(self._model, values, strict=self.strict))


@dataclass
class Toolset:
    instructions: str
    strict: bool = False
    tools: dict[str, Tool] = field(default_factory=dict)

    def tool(self, effect: Effect, output_schema: dict[str, Any] | None = None) -> Callable[[F], F]:
        """Register a function. Its name, signature and docstring are what the model sees."""

        def register(function: F) -> F:
            # A misspelt filter must never widen what is destroyed.
            self.tools[function.__name__] = Tool(function, effect, self.strict or effect == "destroys", output_schema)
            return function

        return register
