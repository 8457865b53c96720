"""Structured answers from an OpenAI-compatible chat endpoint, within a fixed budget."""

import json
import time
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError

from remembrancer.endpoints import Endpoint, ReplyTooLarge, read_bounded
from remembrancer.errors import ModelError
from remembrancer.settings import Settings
from remembrancer.text.spoken import without_reasoning

Answer = TypeVar("Answer", bound=BaseModel)

MOST_CALLS = 200
MOST_TOKENS = 400_000
ANSWER_TOKENS = 1_500
_ATTEMPTS = 2
_MOST_FAILURES_IN_A_ROW = 3
_TIMEOUT_SECONDS = 120.0
_RETRY_SECONDS = 1.0
_MAX_REPLY_BYTES = 1024 * 1024


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Tokens(BaseModel):
    total_tokens: int = Field(default=0, ge=0)


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class _Passing(ModelError):
    """A failure that another attempt may not meet."""


class _Unaccepted(ModelError):
    """A refusal that the same question in another form may not meet."""


@dataclass
class Usage:
    calls: int = 0
    retries: int = 0
    tokens: int = 0


class Chat:
    """One run's use of the model. Errors quote nothing from the wire, since they are kept with the run."""

    def __init__(self, settings: Settings) -> None:
        self.usage = Usage()
        self._settings = settings
        self._failures: list[str] = []
        # Which of the `_forms` the endpoint has accepted.
        self._form: int | None = None

    def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer:
        """`data` travels as JSON in a message of its own, so that nothing in it can pass for an instruction."""
        if len(self._failures) >= _MOST_FAILURES_IN_A_ROW:
            raise ModelError(self._failures[-1])
        try:
            answer = _read(self._in_accepted_form(_forms(instructions, data, shape)), shape)
        except ModelError as error:
            self._failures.append(str(error))
            raise
        self._failures.clear()
        return answer

    def _in_accepted_form(self, forms: list[dict[str, Any]]) -> str:
        if self._form is not None:
            return self._complete(forms[self._form])
        for at, form in enumerate(forms):
            try:
                content = self._complete(form)
            except _Unaccepted as error:
                refusal = error
            else:
                self._form = at
                return content
        raise refusal

    def _complete(self, request: dict[str, Any]) -> str:
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt(request)
            except _Passing:
                self.usage.retries += 1
                time.sleep(_RETRY_SECONDS)
        return self._attempt(request)

    def _attempt(self, request: dict[str, Any]) -> str:
        if self.usage.calls >= MOST_CALLS or self.usage.tokens >= MOST_TOKENS:
            raise ModelError("This run has used up its budget for the chat model.")
        self.usage.calls += 1
        body = self._post({"model": self._settings.chat_model or "default"} | request)
        try:
            reply = _Reply.model_validate_json(body)
        except ValidationError:
            raise ModelError("The chat endpoint did not reply with a chat completion. Check CHAT_URL.") from None
        # Some servers do not count.
        self.usage.tokens += (reply.usage and reply.usage.total_tokens) or (len(str(request).encode()) + len(body)) // 4
        return reply.choices[0].message.content or ""

    def _post(self, request: dict[str, Any]) -> bytearray:
        endpoint = Endpoint("CHAT", self._settings.chat_url, self._settings.chat_key)
        if endpoint.problem:
            raise ModelError(f"The chat endpoint cannot be called. {endpoint.problem}")
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        try:
            with httpx2.stream(
                "POST",
                endpoint.url("/chat/completions"),
                json=request,
                headers=endpoint.bearer,
                timeout=httpx2.Timeout(_TIMEOUT_SECONDS, connect=5),
                trust_env=endpoint.may_use_proxy,
            ) as response:
                if not response.is_success:
                    raise _refusal(response.status_code)
                return read_bounded(response.iter_bytes(), _MAX_REPLY_BYTES, deadline)
        except (ReplyTooLarge, TimeoutError):
            raise ModelError("The chat endpoint's reply did not end.") from None
        except httpx2.ReadTimeout:
            raise ModelError("The chat endpoint timed out. Check that it is not overloaded.") from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, ValueError, ImportError):
            raise ModelError("The chat endpoint cannot be called. Check CHAT_URL and CHAT_KEY.") from None
        except (httpx2.HTTPError, OSError):
            raise _Passing("The chat endpoint could not be reached. Check CHAT_URL, and that it is running.") from None


def _forms(instructions: str, data: object, shape: type[BaseModel]) -> list[dict[str, Any]]:
    """One question as different endpoints take it, the commonest first."""
    schema = shape.model_json_schema()

    def form(instructions: str, response_format: dict[str, Any], **options: float) -> dict[str, Any]:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ]
        return {"messages": messages, "response_format": response_format, **options}

    by_schema = {"type": "json_schema", "json_schema": {"name": shape.__name__, "strict": True, "schema": schema}}
    spelt_out = f"{instructions}\nThe answer must fit this JSON Schema: {json.dumps(schema)}"
    return [
        form(instructions, by_schema, max_tokens=ANSWER_TOKENS, temperature=0.2),
        # Reasoning models take neither of those options.
        form(instructions, by_schema, max_completion_tokens=4 * ANSWER_TOKENS),
        # DeepSeek and others take no schema.
        form(spelt_out, {"type": "json_object"}, max_tokens=4 * ANSWER_TOKENS),
    ]


def _refusal(status: int) -> ModelError:
    problem = f"The chat endpoint answered with status {status}."
    if status == 429 or status >= 500:
        return _Passing(f"{problem} Check its log or quota.")
    if status in (401, 403):
        return ModelError(f"{problem} Check CHAT_KEY.")
    return (_Unaccepted if status in (400, 422) else ModelError)(f"{problem} Check CHAT_URL and CHAT_MODEL.")


def _read(content: str, shape: type[Answer]) -> Answer:
    content = without_reasoning(content)
    try:
        # Servers that ignore the schema tend to put the JSON in a code fence.
        return shape.model_validate_json(content[content.find("{") : content.rfind("}") + 1])
    except ValidationError:
        raise ModelError("The chat model refused, or did not answer in the form asked for.") from None
