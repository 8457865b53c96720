"""Reads the batches in `data/`."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from remembrancer.text.sentences import sentences

DATA = Path(__file__).with_name("data")
Split = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Fact:
    batch: str
    wordings: list[str]
    updates: list[str]
    look_alikes: list[str]
    question: str
    request: str
    near_miss: str
    # Those of topic, type, domain, private and need that the batch gives.
    labels: dict[str, Any] = field(default_factory=dict)

    @property
    def statements(self) -> list[str]:
        return [*self.wordings, *self.updates, *self.look_alikes]

    @property
    def queries(self) -> list[str]:
        return [self.question, self.request, self.near_miss]


@dataclass(frozen=True)
class Kin:
    """For the pair judge alone."""

    batch: str
    wordings: list[str]
    updates: list[str]
    look_alikes: list[str]
    # Statements that all hold at once.
    together: list[str] = field(default_factory=list)
    # Whether the updates are wordings of one fact, rather than different turns that things could take.
    updates_agree: bool = True

    @property
    def statements(self) -> list[str]:
        return [*self.wordings, *self.updates, *self.look_alikes, *self.together]


@dataclass(frozen=True)
class Message:
    batch: str
    sentences: list[str]
    # None where it is not known.
    labels: list[str | None]
    asks: str | None


@dataclass(frozen=True)
class Passage:
    batch: str
    kind: str
    text: str
    queries: list[str]
    near_miss: str


@dataclass(frozen=True)
class Project:
    decisions: list[str]
    # For each decision, prompts that it bears on.
    touching: list[list[str]]
    ordinary: list[str]


@dataclass(frozen=True)
class Matter:
    # Different teams' decisions on it. There are none for prompts that touch no decision.
    said: list[str]
    prompts: list[str]


def facts(split: Split) -> list[Fact]:
    found = []
    for batch, line in _lines("facts", split):
        if "fact" in line:
            texts = line["fact"], line["update"], line["also"]
        else:
            texts = [line["memory"], line["said"]], [line["update"]], [line["look_alike"]]
        labels = {name: line[name] for name in ("topic", "type", "domain", "private", "need") if name in line}
        found.append(Fact(batch, *texts, line["question"], line["request"], line["near_miss"], labels))
    return found


def kin(split: Split) -> list[Kin]:
    return [
        Kin(batch, *(line.get(part, []) for part in ("fact", "update", "also", "together")))
        for batch, line in _lines("pairs", split)
    ]


def messages(split: Split) -> list[Message]:
    return [
        Message(batch, [text for _, text in line["parts"]], [label for label, _ in line["parts"]], line["asks"])
        for batch, line in _lines("messages", split)
    ]


def joined_messages(count: int) -> list[Message]:
    """People also say several things in a row. Each of these is a few one-sentence messages of one batch."""
    chance, alone = random.Random(0), defaultdict(list)
    for each in messages("train"):
        if each.labels in (["fact"], ["decision"]) or (each.labels == ["none"] and each.asks == "chat"):
            alone[each.batch].append(each)
    batches = [some for some in alone.values() if len(some) >= 10]
    rows = (
        chance.sample(some, chance.randint(2, 5)) for some in chance.choices(batches, [*map(len, batches)], k=count)
    )
    return [Message("joined", [e.sentences[0] for e in row], [e.labels[0] for e in row], None) for row in rows]


def opened_messages(count: int) -> list[Message]:
    """The same facts are true after "A bit about me", and state nothing after "Imagine I am someone else"."""
    chance, openings = random.Random(0), json.loads((DATA / "frames" / "openings.json").read_bytes())
    facts = defaultdict(list)
    for each in messages("train"):
        if each.labels == ["fact"]:
            facts[each.sentences[0].isascii()].append(each.sentences[0])
    found = []
    for kinds, label in ((["pretended", "played"], "none"), (["true"], "fact")):
        for opening in chance.choices([each for kind in kinds for each in openings[kind]], k=count // 2):
            said = chance.sample(facts[opening.isascii()], chance.choice([1, 1, 2, 3]))
            first = "pretence" if opening in openings["played"] else "none"
            found.append(Message("opened", [opening, *said], [first] + [label] * len(said), None))
    return found


def pasted_replies() -> list[Message]:
    """An assistant's text, as someone might paste it. It states nothing about them."""
    pasted = [sentences(each.text)[:6] for each in passages("train") if each.kind == "assistant"]
    return [Message("pasted", each, ["none"] * len(each), None) for each in pasted]


def passages(split: Split) -> list[Passage]:
    return [
        Passage(batch, line["kind"], line["text"], line["queries"], line["near_miss"])
        for batch, line in _lines("passages", split)
    ]


def projects() -> list[Project]:
    return [
        Project(*([each[part] for each in line["decisions"]] for part in ("said", "prompts")), line["ordinary"])
        for _, line in _lines("decisions", "train")
    ]


def matters() -> list[Matter]:
    return [Matter(line["said"], line["prompts"]) for _, line in _lines("matters", "train")]


def questions(split: Split) -> dict[str, int]:
    """Each with how private it is."""
    return {line["text"]: line["private"] for _, line in _lines("questions", split)}


def filled_frames(times: int) -> list[Kin]:
    """Each frame's wordings, updates and look-alikes, with several choices of values. Always the same ones."""
    slots, chance, found = json.loads((DATA / "frames" / "slots.json").read_bytes()), random.Random(0), []
    for batch, line in _lines("frames", "train") * times:
        values = {
            slot + suffix: value
            for slot, choices in slots.items()
            for suffix, value in zip(("", "2", "3"), chance.sample(choices, 3), strict=True)
        }
        found.append(
            Kin(
                batch,
                *([text.format(**values) for text in line[part]] for part in ("fact", "update", "also")),
                updates_agree=False,
            )
        )
    return found


def _lines(kind: str, split: Split) -> list[tuple[str, dict[str, Any]]]:
    return [
        (file.stem, json.loads(line))
        for file in sorted((DATA / kind).glob("*.jsonl"))
        if _split_of(file) == split
        for line in file.read_text(encoding="utf-8").split("\n")
        if line.strip()
    ]


def _split_of(file: Path) -> Split:
    return "test" if file.name.startswith("test-") else "dev" if file.name.startswith("dev-") else "train"
