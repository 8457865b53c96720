"""Reads LoCoMo (Maharana et al., ACL 2024): one JSON file for each conversation, in DATA_FOLDER/locomo."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# These questions name the wrong speaker on purpose.
ADVERSARIAL = 5
_TURN_ID = re.compile(r"D\d+:\d+")


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str


@dataclass(frozen=True)
class Observation:
    text: str
    cites: frozenset[str]


@dataclass(frozen=True)
class Sitting:
    date: datetime
    turns: list[Turn]
    observations: list[Observation]


@dataclass(frozen=True)
class Question:
    text: str
    category: int
    evidence: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    name: str
    sittings: list[Sitting]
    # Only those with evidence that exists.
    questions: list[Question]

    @property
    def cited(self) -> frozenset[str]:
        """The turns that some observation cites."""
        return frozenset(turn for sitting in self.sittings for each in sitting.observations for turn in each.cites)


def load(data: Path) -> list[Conversation]:
    files = sorted((data / "locomo").glob("*.json"))
    if not files:
        raise SystemExit(f"No conversations in {data / 'locomo'}.")
    return [_conversation(file.stem, json.loads(file.read_bytes())) for file in files]


def _conversation(name: str, raw: dict[str, Any]) -> Conversation:
    numbers = sorted(int(key.removeprefix("session_")) for key in raw if re.fullmatch(r"session_\d+", key))
    sittings = [_sitting(raw, f"session_{number}") for number in numbers]
    turns = {turn.id for sitting in sittings for turn in sitting.turns}
    questions = [Question(str(qa["question"]), qa["category"], _turn_ids(qa["evidence"]) & turns) for qa in raw["qa"]]
    return Conversation(name, sittings, [question for question in questions if question.evidence])


def _sitting(raw: dict[str, Any], key: str) -> Sitting:
    observed = [each for by_speaker in raw.get(f"{key}_observation", {}).values() for each in by_speaker]
    return Sitting(
        datetime.strptime(raw[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC),
        [Turn(turn["dia_id"], turn["speaker"], turn["text"]) for turn in raw[key]],
        [Observation(text, _turn_ids(cites)) for text, cites in observed],
    )


def _turn_ids(value: str | list[str]) -> frozenset[str]:
    return frozenset(_TURN_ID.findall(str(value)))
