"""Read the visible reply as it passes, and tell whether it came to its end."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from typing import Any

from remembrancer.web.gateway.prompts import Protocol, text_of

_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


async def whole_events(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The same bytes, cut after each server-sent event, so that an error of ours can never land inside one."""
    waiting = bytearray()
    async for chunk in chunks:
        searched = max(len(waiting) - 3, 0)
        waiting += chunk
        while end := _EVENT_END.search(waiting, searched):
            yield bytes(waiting[: end.end()])
            del waiting[: end.end()]
            searched = 0
    if waiting:
        yield bytes(waiting)


class ReplyReader(ABC):
    """A reply that stops at the caller's own token limit has ended. One that a filter or an error stops has not."""

    def __init__(self) -> None:
        self.id = ""
        self._pieces: list[str] = []
        self._ended = False
        self._spoiled = False

    @property
    def is_complete(self) -> bool:
        return self._ended and not self._spoiled

    @property
    def text(self) -> str | None:
        return "".join(self._pieces) if self.is_complete else None

    def read_body(self, body: bytes) -> None:
        self._read(body, self._whole)

    def read_event(self, event: bytes) -> None:
        data = b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:")).strip()
        if data and data != b"[DONE]":
            self._read(data, self._event)

    def _read(self, data: bytes, reader: Callable[[dict[str, Any]], None]) -> None:
        try:
            value = json.loads(data)
            self._spoiled |= bool(value.get("error")) or value.get("type") == "error"
            reader(value)
        except (ValueError, LookupError, TypeError, AttributeError):
            # The client still gets it. We only cannot say what it said.
            self._spoiled = True

    @abstractmethod
    def _whole(self, body: dict[str, Any]) -> None: ...

    @abstractmethod
    def _event(self, event: dict[str, Any]) -> None: ...


class _ChatReply(ReplyReader):
    def _whole(self, body: dict[str, Any]) -> None:
        self._choice(body["choices"][0], "message")
        self._ended = True

    def _event(self, event: dict[str, Any]) -> None:
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._choice(choice, "delta")

    def _choice(self, choice: dict[str, Any], field: str) -> None:
        self._pieces.append(text_of((choice.get(field) or {}).get("content")))
        self._ended |= bool(choice.get("finish_reason"))
        self._spoiled |= choice.get("finish_reason") in ("content_filter", "error")


class _ResponsesReply(ReplyReader):
    def _whole(self, body: dict[str, Any]) -> None:
        texts = (text_of(item.get("content")) for item in body["output"] if item.get("type") == "message")
        self._pieces = ["\n".join(texts)]
        self._end(body)

    def _event(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._pieces.append(text_of(event["delta"]))
            case "response.output_text.done":
                self._pieces.append("\n")
            case "response.completed" | "response.incomplete":
                self._end(event["response"])

    def _end(self, response: dict[str, Any]) -> None:
        self.id = str(response.get("id") or "")
        reason = (response.get("incomplete_details") or {}).get("reason")
        self._ended = response.get("status", "completed") == "completed" or reason == "max_output_tokens"


class _MessagesReply(ReplyReader):
    def _whole(self, body: dict[str, Any]) -> None:
        # Citations cut one sentence into several blocks.
        self._pieces = [text_of([block]) for block in body["content"]]
        self._ended = body.get("stop_reason") != "refusal"

    def _event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "content_block_start", "content_block": {"type": "text", "text": str(text)}}:
                self._pieces.append(text)
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": str(text)}}:
                self._pieces.append(text)
            case {"type": "message_delta", "delta": {"stop_reason": "refusal"}}:
                self._spoiled = True
            case {"type": "message_stop"}:
                self._ended = True


REPLIES: dict[Protocol, Callable[[], ReplyReader]] = {
    "chat": _ChatReply,
    "responses": _ResponsesReply,
    "messages": _MessagesReply,
}
