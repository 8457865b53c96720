"""The quality benchmarks as data: what to save, what to ask, and what counts as an answer."""

import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from benchmarks import locomo

HERE = Path(__file__).parent
# Inputs to which the right reply is nothing.
SILENT = ("smalltalk", "general")

Benchmark = Literal["facts", "turns", "sittings", "everyday"]
# How many hits are read.
DEPTHS: dict[Benchmark, tuple[int, ...]] = {"facts": (5,), "turns": (10,), "sittings": (5, 10), "everyday": (1, 5)}


@dataclass(frozen=True)
class Entry:
    """One thing to save, and the evidence that finding it stands for."""

    text: str
    evidence: frozenset[str]
    date: datetime | None = None
    speaker: str | None = None
    role: Literal["user", "assistant"] = "user"


@dataclass(frozen=True)
class Question:
    text: str
    kind: str
    # Empty if the store holds no answer.
    evidence: frozenset[str] = frozenset()

    def share_found(self, hits: Sequence[Entry]) -> float:
        return len(self.evidence & frozenset().union(*(hit.evidence for hit in hits))) / len(self.evidence)


@dataclass(frozen=True)
class Task:
    """One fresh store."""

    benchmark: Benchmark
    name: str
    entries: list[Entry]
    questions: list[Question]
    unrelated: list[Question] = field(default_factory=list)
    # Statements, each with its later correction.
    corrections: list[tuple[str, str]] = field(default_factory=list)


def lines(file: Path) -> Iterator[Any]:
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
        yield from map(json.loads, stream)


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def percentages(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {100 * value:.1f}" for name, value in figures.items())


def everyday(file: Path) -> Task:
    data = json.loads(file.read_bytes())
    return Task(
        "everyday",
        file.stem,
        [Entry(each["text"], frozenset([each["id"]])) for each in data["memories"]],
        [Question(each["text"], each["kind"], frozenset(each["answers"])) for each in data["questions"]],
        [Question(each["text"], each["kind"]) for each in data["unrelated"]],
        [(each["first"], each["second"]) for each in data.get("pairs", []) if each["relation"] == "update"],
    )


def conversations(data: Path) -> Iterator[Task]:
    for conversation in locomo.load(data):
        yield from (_facts(conversation), _turns(conversation), _sittings(conversation))


def _facts(conversation: locomo.Conversation) -> Task:
    entries = [Entry(each.text, each.cites, one.date) for one in conversation.sittings for each in one.observations]
    cited = conversation.cited
    questions = [
        Question(each.text, str(each.category), each.evidence & cited)
        for each in conversation.questions
        if each.category != locomo.ADVERSARIAL and each.evidence & cited
    ]
    return Task("facts", conversation.name, entries, questions)


def _turns(conversation: locomo.Conversation) -> Task:
    entries = [
        Entry(turn.text, frozenset([turn.id]), sitting.date, turn.speaker)
        for sitting in conversation.sittings
        for turn in sitting.turns
    ]
    questions = [Question(each.text, str(each.category), each.evidence) for each in conversation.questions]
    return Task("turns", conversation.name, entries, questions)


def _sittings(conversation: locomo.Conversation) -> Task:
    sittings = list(enumerate(conversation.sittings))
    entries = [
        Entry("\n".join(f"{turn.speaker}: {turn.text}" for turn in sitting.turns), frozenset([str(at)]), sitting.date)
        for at, sitting in sittings
    ]
    sitting_of = {turn.id: str(at) for at, sitting in sittings for turn in sitting.turns}
    questions = [
        Question(each.text, str(each.category), frozenset(sitting_of[turn] for turn in each.evidence))
        for each in conversation.questions
    ]
    return Task("sittings", conversation.name, entries, questions)
