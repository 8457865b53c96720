"""Tool parameters: lenient about the forms that models really send, strict about values."""

import inspect
import json
import reprlib
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model, model_validator

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.spelling import meant

# The toolsets' two names for keeping a memory apart. Ignoring either would share what was meant to be private.
_COUNTERPARTS = {"namespace": "agent_id", "agent_id": "namespace"}
_MOST_UNKNOWN = 100


def decoded(value: Any) -> Any:
    """A list or object that arrived as a JSON string, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def _as_text(value: Any) -> Any:
    # Some clients parse text that looks like JSON before they send it.
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_list(value: Any) -> Any:
    value = decoded(value)
    if isinstance(value, str):
        value = value.replace("，", ",").split(",", limits.LABELS_PER_ITEM)
    values = value if isinstance(value, list) else [value]
    if len(values) > limits.LABELS_PER_ITEM:
        raise ValueError(f"it may hold at most {limits.LABELS_PER_ITEM} entries")
    return [each for each in values if not _is_absent(each)]


def _as_sentences(value: Any) -> Any:
    value = decoded(value)
    return value if isinstance(value, list) else [value]


def _as_whole(value: Any) -> Any:
    try:
        return int(float(value))
    except (TypeError, ValueError, OverflowError):
        return value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


AnyCase = BeforeValidator(_lower)
AnyList = BeforeValidator(as_list)
Text = Annotated[str, BeforeValidator(_as_text)]
Whole = Annotated[int, BeforeValidator(_as_whole)]
Names = Annotated[list[str], AnyList]
# Unlike `Names`, one string is one entry even if it holds commas.
Sentences = Annotated[list[str], BeforeValidator(_as_sentences)]
Object = Annotated[dict[str, Any], BeforeValidator(decoded)]


def clamp(value: float, least: float, most: float) -> Any:
    return min(max(value, least), most)


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: Any) -> Any:
        return (
            {name: each for name, each in values.items() if not _is_absent(each)}
            if isinstance(values, dict)
            else values
        )


def arguments_model(function: Callable[..., Any]) -> type[Arguments]:
    """From all parameters but the first. A string at the end of an `Annotated` describes the parameter."""
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        note = get_args(parameter.annotation)[-1] if get_origin(parameter.annotation) is Annotated else None
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (
            parameter.annotation,
            Field(default, description=note if isinstance(note, str) else None),
        )
    return create_model(function.__name__, __base__=Arguments, **fields)


def parse(model: type[Arguments], values: dict[str, Any], *, strict: bool) -> dict[str, Any]:
    _check_names(list(model.model_fields), [name for name in values if not _is_absent(values[name])], strict=strict)
    try:
        return dict(model.model_validate(values))
    except ValidationError as error:
        raise InvalidInput(" ".join(_problem(each) for each in error.errors()[:5])) from None


def _check_names(known: list[str], given: list[str], *, strict: bool) -> None:
    """Some clients add parameters of their own to every call, so only a near miss of one left out is always refused."""
    unknown = [name for name in given if name not in known]
    left_out = {name: name for name in known if name not in given}
    left_out |= {other: name for other, name in _COUNTERPARTS.items() if name in left_out and other not in known}
    for name in unknown[:_MOST_UNKNOWN]:
        if near := meant(name, left_out):
            raise InvalidInput(f"{name[:60]!r} is not a parameter of this tool. Did you mean {left_out[near]}?")
    if unknown and (strict or len(unknown) > _MOST_UNKNOWN):
        listed = ", ".join(known) or "none"
        raise InvalidInput(f"{unknown[0][:60]!r} is not a parameter of this tool. Its parameters are: {listed}.")


def _problem(error: Any) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f"{name} is required and may not be blank."
    cause = error["msg"].replace("Input should", "it should").removeprefix("Value error, ")
    return f"{name} cannot be {reprlib.repr(error['input'])}: {cause}."


def input_schema(model: type[Arguments]) -> dict[str, Any]:
    """Plain enough for every client: no references, no unions with null, no titles."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "anyOf" in node:
            node = node["anyOf"][0] | {key: value for key, value in node.items() if key != "anyOf"}
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]]
        node = {key: value for key, value in node.items() if key != "title" and value is not None}
        if "items" in node:
            node["items"] = plain(node["items"])
        if "properties" in node:
            node["properties"] = {name: plain(each) for name, each in node["properties"].items()}
        return node

    return plain(schema)
