"""Guards the quality of recall. The floors lie a few questions below the figures in docs/benchmarks.md."""

import json
import random
from pathlib import Path
from statistics import mean

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
FLOORS = {
    "everyday": {"first": 0.85, "top five": 0.92, "silence": 0.7, "injected": 0.84, "not injected": 0.9},
    "everyday-held-out": {"first": 0.74, "top five": 0.89, "silence": 0.7, "injected": 0.75, "not injected": 0.9},
}


@pytest.mark.parametrize("name", FLOORS)
def test_everyday_questions_are_answered_and_small_talk_is_not(local, name):
    data = json.loads((BENCHMARKS / f"{name}.json").read_bytes())
    random.Random(0).shuffle(data["memories"])
    label = {local.remember(each["text"]).memory.id: each["id"] for each in data["memories"]}
    unrelated = [each["text"] for each in data["unrelated"] if each["kind"] != "unknown"]

    def answers(question, hits):
        return any(label[hit.item.id] in question["answers"] for hit in hits)

    recalled = [(question, local.recall(question["text"]).hits) for question in data["questions"]]
    figures = {
        "first": mean(answers(question, hits[:1]) for question, hits in recalled),
        "top five": mean(answers(question, hits[:5]) for question, hits in recalled),
        "silence": mean(not local.recall(text).hits for text in unrelated),
        "injected": mean(answers(question, local.choose(question["text"])) for question in data["questions"]),
        "not injected": mean(not local.choose(text) for text in unrelated),
    }

    assert {measure: value for measure, value in figures.items() if value < FLOORS[name][measure]} == {}
