"""What the person typed while Claude Code was at work. No hook fires for that, so it is read from the transcript."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from remembrancer.memory.conversations.coding_events import Aside
from remembrancer.text.claude_code import is_typed_during_turn

_TAIL_BYTES = 16_000_000
_MOST_ASIDES = 50
_INTERRUPTED = "[Request interrupted by user"


def typed_meanwhile(transcript: str) -> tuple[Aside, ...]:
    """During the last turn, and any interrupted turns just before it, since those report no end of their own."""
    found, has_passed_prompt = [], False
    for record in _latest_first(Path(transcript).expanduser()):
        # The format is Claude Code's own affair, and a line that has changed shape must not cost the reply its log.
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
                continue
            if record["type"] == "user" and _text(record["message"]["content"]).startswith(_INTERRUPTED):
                has_passed_prompt = False
            elif has_passed_prompt and (
                record["type"] in ("user", "assistant") or is_typed_during_turn(record["attachment"])
            ):
                break
            elif record["type"] == "user":
                has_passed_prompt = bool(_text(record["message"]["content"]))
            elif record["type"] == "attachment" and is_typed_during_turn(record["attachment"]):
                at = datetime.fromisoformat(stamp).astimezone() if (stamp := record.get("timestamp")) else None
                found.append(Aside(_text(record["attachment"]["prompt"]), at))
    return tuple(reversed(found[:_MOST_ASIDES]))


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def _latest_first(path: Path) -> Iterator[Any]:
    tail = b""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                tail = file.read()
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        try:
            record = json.loads(tail[start + 1 : end])
        except (ValueError, RecursionError):
            record = None
        end = start
        if record:
            yield record
