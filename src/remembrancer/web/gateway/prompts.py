"""Read a request as a chat, and add blocks to it. The three protocols' messages are alike enough for one reader."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from remembrancer.memory.conversations.chats import ChatRequest, Exchange
from remembrancer.text.spoken import without_app_text

Protocol = Literal["chat", "responses", "messages"]

_TEXT = ("text", "input_text", "output_text")
_THINKING = ("thinking", "redacted_thinking")
_INSTRUCTION_ROLES = ("system", "developer")


def text_of(content: Any) -> str:
    """The visible text of a message, without images, files, reasoning or anything about tools."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in _parts(content) if part.get("type") in _TEXT)


class Prompt:
    """A request's body. One that is not a chat raises, and is then the upstream's to refuse."""

    def __init__(self, protocol: Protocol, raw: bytes) -> None:
        self._protocol = protocol
        self._raw = raw
        self._field = "input" if protocol == "responses" else "messages"
        # Where each exchange's message stands in the list.
        self._places: list[int] = []
        body = json.loads(raw)
        self.model = str(body.get("model") or "")
        self.chat = self._read(body)

    def with_blocks(self, blocks: Mapping[int, str], *, thinking: bool = True) -> bytes:
        if not blocks and thinking:
            return self._raw
        body = json.loads(self._raw)
        if isinstance(body[self._field], str):
            body[self._field] += f"\n\n{blocks[0]}"
        else:
            for at, block in blocks.items():
                self._append(body, body[self._field][self._places[at]], block)
        if not thinking:
            body[self._field] = [kept for message in body[self._field] if (kept := _without_thinking(message))]
        # Half a surrogate pair leaves as the escape that it came as.
        return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")

    def _read(self, body: dict[str, Any]) -> ChatRequest:
        messages = body[self._field]
        if isinstance(messages, str) and self._protocol == "responses":
            messages = [{"role": "user", "content": messages}]
        exchanges: list[Exchange] = []
        is_human_turn = False
        for place, message in enumerate(messages):
            role, content = message.get("role"), message.get("content")
            kinds = {part.get("type") for part in _parts(content)}
            if role == "user":
                text = without_app_text(text_of(content))
                is_human_turn = "tool_result" not in kinds
                if text or is_human_turn:
                    exchanges.append(Exchange(text, attachments=_attachments(content)))
                    self._places.append(place)
            elif role not in _INSTRUCTION_ROLES and exchanges:
                exchange = exchanges[-1]
                if not exchange.answered:
                    exchange.answered, exchange.reasoned = True, _is_reasoning(message, kinds)
                # An app may start the reply for the model, and it is still the person's turn.
                is_human_turn &= role == "assistant" and not exchange.reasoned
                if role == "assistant" and (text := text_of(content).strip()):
                    exchange.replies.append(text)
        held = body.get("conversation") if self._protocol == "responses" else None
        held_as = held["id"] if isinstance(held, dict) else held
        return ChatRequest(exchanges, is_human_turn, str(held_as or ""), str(body.get("previous_response_id") or ""))

    def _append(self, body: dict[str, Any], message: dict[str, Any], block: str) -> None:
        content = message["content"]
        if isinstance(content, str) and self._protocol != "messages":
            # Many local servers read only plain strings.
            message["content"] = f"{content}\n\n{block}"
            return
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if self._protocol == "messages" and body.get("cache_control") and message is body["messages"][-1]:
            # Automatic caching would mark our block, which the next request lacks, and so never hit.
            parts[-1].setdefault("cache_control", body.pop("cache_control"))
        message["content"] = [
            *parts,
            {"type": "input_text" if self._protocol == "responses" else "text", "text": block},
        ]


def _parts(content: Any) -> list[dict[str, Any]]:
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _attachments(content: Any) -> list[dict[str, Any]]:
    # Apps move their cache marks from one request to the next.
    others = (part for part in _parts(content) if part.get("type") not in _TEXT)
    return [{name: value for name, value in part.items() if name != "cache_control"} for part in others]


def _is_reasoning(message: dict[str, Any], kinds: set[Any]) -> bool:
    # The last two are how routers carry signed thinking in Chat Completions.
    signed = message.get("thinking_blocks") or message.get("reasoning_details")
    return bool(kinds.intersection(_THINKING) or message.get("type") == "reasoning" or signed)


def _without_thinking(message: dict[str, Any]) -> dict[str, Any] | None:
    message = {name: value for name, value in message.items() if name not in ("thinking_blocks", "reasoning_details")}
    if not _parts(message.get("content")):
        return message
    content = [part for part in message["content"] if part.get("type") not in _THINKING]
    return message | {"content": content} if content else None
