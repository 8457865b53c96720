"""Structured answers from an OpenAI-compatible chat endpoint, within a fixed budget."""

import json
import time
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError

from remembrancer.endpoints import Endpoint, ReplyTooLarge, asked_wait, read_bounded
from remembrancer.errors import ModelError
from remembrancer.settings import Settings
from remembrancer.text.spoken import without_reasoning

Answer = TypeVar("Answer", bound=BaseModel)

MOST_CALLS = 200
MOST_TOKENS = 400_000
ANSWER_TOKENS = 1_500
# Thinking counts against the limit, so a model that runs out gets the next multiple for the rest of the run.
_ROOM = (1, 4, 16)
_ATTEMPTS = 2
_MOST_FAILURES_IN_A_ROW = 3
_TIMEOUT_SECONDS = 120.0
_RETRY_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 60.0
_MAX_REPLY_BYTES = 1024 * 1024


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [self.content or ""]
        return "".join(each if isinstance(each, str) else _visible(each) for each in parts)


def _visible(part: _Part) -> str:
    return (part.text or "") if part.type in ("text", "output_text") else ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Tokens(BaseModel):
    total_tokens: int = Field(default=0, ge=0)


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class _Passing(ModelError):
    """A failure that another attempt may not meet."""


class _Unaccepted(ModelError):
    """A refusal that the same question in another form may not meet."""


class _OutOfTokens(ModelError):
    def __init__(self) -> None:
        super().__init__(
            "The chat model ran out of tokens before it answered. "
            "Turn its thinking down, give it a longer context, or choose another CHAT_MODEL."
        )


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
        self._room = _ROOM[0]
        self._not_before = 0.0

    def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer:
        """`data` travels as JSON in a message of its own, so that nothing in it can pass for an instruction."""
        if len(self._failures) >= _MOST_FAILURES_IN_A_ROW:
            raise ModelError(self._failures[-1])
        try:
            answer = self._with_room_to_think(instructions, data, shape)
        except ModelError as error:
            self._failures.append(str(error))
            raise
        self._failures.clear()
        return answer

    def _with_room_to_think(self, instructions: str, data: object, shape: type[Answer]) -> Answer:
        asked = None
        for room in _ROOM[_ROOM.index(self._room) :]:
            forms = _forms(instructions, data, shape, room * ANSWER_TOKENS)
            if asked and asked == forms[self._form or 0]:
                continue
            accepted, self._room = self._room, room
            try:
                choice = self._in_accepted_form(forms)
            except _Unaccepted:
                self._room = accepted
                if asked:
                    break  # It is more than this model allows.
                raise
            asked = forms[self._form or 0]
            try:
                return _read(choice.message.text, shape)
            except ModelError:
                # A model that spent its tokens in plain sight is rambling, and would only ramble for longer.
                if choice.finish_reason != "length" or len(without_reasoning(choice.message.text)) >= ANSWER_TOKENS:
                    raise
        raise _OutOfTokens

    def _in_accepted_form(self, forms: list[dict[str, Any]]) -> _Choice:
        if self._form is not None:
            return self._complete(forms[self._form])
        for at, form in enumerate(forms):
            try:
                choice = self._complete(form)
            except _Unaccepted as error:
                refusal = error
            else:
                self._form = at
                return choice
        raise refusal

    def _complete(self, request: dict[str, Any]) -> _Choice:
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt(request)
            except _Passing:
                self.usage.retries += 1
                self._not_before = max(self._not_before, time.monotonic() + _RETRY_SECONDS)
        return self._attempt(request)

    def _attempt(self, request: dict[str, Any]) -> _Choice:
        if self.usage.calls >= MOST_CALLS or self.usage.tokens >= MOST_TOKENS:
            raise ModelError("This run has used up its budget for the chat model.")
        if (wait := self._not_before - time.monotonic()) > _LONGEST_WAIT_SECONDS:
            raise ModelError("The chat endpoint asked for a longer pause than this run can wait. Check its quota.")
        time.sleep(max(wait, 0))
        self.usage.calls += 1
        body = self._post({"model": self._settings.chat_model or "default"} | request)
        try:
            reply = _Reply.model_validate_json(body)
        except ValidationError:
            raise ModelError("The chat endpoint did not reply with a chat completion. Check CHAT_URL.") from None
        # Some servers do not count.
        self.usage.tokens += (reply.usage and reply.usage.total_tokens) or (len(str(request).encode()) + len(body)) // 4
        return reply.choices[0]

    def _post(self, request: dict[str, Any]) -> bytearray:
        endpoint = Endpoint("CHAT", self._settings.chat_url, self._settings.chat_key)
        if endpoint.problem:
            raise ModelError(f"The chat endpoint cannot be called. {endpoint.problem}")
        # A model that thinks at length needs the time as well as the tokens.
        patience = _TIMEOUT_SECONDS * (1 + _ROOM.index(self._room))
        deadline = time.monotonic() + patience
        try:
            with httpx2.stream(
                "POST",
                endpoint.url("/chat/completions"),
                json=request,
                headers=endpoint.bearer,
                timeout=httpx2.Timeout(patience, connect=5),
                trust_env=endpoint.may_use_proxy,
            ) as response:
                if not response.is_success:
                    self._not_before = time.monotonic() + (asked_wait(response.headers) or 0)
                    raise _refusal(response.status_code)
                return read_bounded(response.iter_bytes(), _MAX_REPLY_BYTES, deadline)
        except (ReplyTooLarge, TimeoutError):
            raise ModelError("The chat endpoint's reply did not end.") from None
        except httpx2.ReadTimeout:
            raise ModelError("The chat endpoint timed out. Check that it is not overloaded.") from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, ValueError, ImportError):
            raise ModelError(
                "The chat endpoint cannot be called. Check CHAT_URL, CHAT_KEY and any proxy variables."
            ) from None
        except (httpx2.HTTPError, OSError):
            raise _Passing("The chat endpoint could not be reached. Check CHAT_URL, and that it is running.") from None


def _forms(instructions: str, data: object, shape: type[BaseModel], allowance: int) -> list[dict[str, Any]]:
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
    ample = max(allowance, _ROOM[1] * ANSWER_TOKENS)
    return [
        form(instructions, by_schema, max_tokens=allowance, temperature=0.2),
        # Reasoning models take neither of those options.
        form(instructions, by_schema, max_completion_tokens=ample),
        # DeepSeek and others take no schema.
        form(spelt_out, {"type": "json_object"}, max_tokens=ample),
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
