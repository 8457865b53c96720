"""Lessons for the judges from Memora (Uddin et al., ACL 2026; Apache-2.0), which marks lasting lines."""

import gzip
import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

from remembrancer.text.sentences import sentences
from training.corpus import Message

# The benchmarks report on the others.
TRAINED_PERSONAS = 2
_WORD = re.compile(r"\w{4,}")


def messages(file: Path) -> list[Message]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        sittings = [each for line in islice(lines, TRAINED_PERSONAS) for each in json.loads(line)]
    found = {}
    for sitting in sittings:
        for turn in (each for each in sitting["turns"] if each["role"] == "user"):
            said = sentences(turn["content"])
            labels = _labels(said, sitting) if turn["lasting"] else ["none"] * len(said)
            if any(labels):
                found[turn["content"]] = Message("memora", said, labels, _asks(said, sitting))
    # Idle lines are many and much alike.
    return [each for at, each in enumerate(found.values()) if at % 2 or "fact" in each.labels]


def _asks(said: list[str], sitting: dict[str, Any]) -> str | None:
    """These sittings are talk about the world."""
    return "general" if sitting["kind"] == "no_memory" and said[-1].endswith("?") else None


def _labels(said: list[str], sitting: dict[str, Any]) -> list[str | None]:
    """The mark is on a whole line, so only the sentence that names the sitting's item is known to be the fact.

    Memora also marks expenses and edits to lists, which are no lasting facts to us.
    """
    details = sitting["details"]
    is_plan = details.get("category") == "calendar_event" and sitting["operation"] == "add"
    if sitting["kind"] not in ("preference", "goal") and not is_plan:
        return []
    named = set(_WORD.findall(str(list(details.values())).lower().replace("_", " ")))
    shared = [len(named.intersection(_WORD.findall(each.lower()))) for each in said]
    return ["fact" if count and count == max(shared) else None for count in shared]
