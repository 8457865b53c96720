"""How well each judge does on batches that it never saw.

Usage: python -m benchmarks.judges [--split dev]

Settings are chosen on the `dev` batches. Only the `test` batches' figures are reported.
"""

import argparse
import json
from collections.abc import Sequence
from statistics import mean

from benchmarks import tasks
from remembrancer.models.embedding.embedder import load_encoder
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.labels import FORGETTING, LASTING
from remembrancer.settings import load_settings
from training import corpus
from training.corpus import Fact, Message

Figures = dict[str, float]


def of_pairs(judges: Judges, same: list, updates: list, distinct: list) -> Figures:
    def share(pairs: list[tuple[str, str]], relation: str) -> float:
        return mean(getattr(each, relation) == max(each) for each in judges.pairs(pairs))

    return {
        "same found": share(same, "same"),
        "updates found": share(updates, "outdates"),
        "distinct spared": share(distinct, "distinct"),
    }


def pairs(judges: Judges, facts: Sequence[Fact]) -> Figures:
    """Each fact as it would be saved, against its other wordings, its updates and its look-alikes."""
    same = [(each.wordings[0], text) for each in facts for text in each.wordings[1:]]
    updates = [(each.wordings[0], text) for each in facts for text in each.updates]
    return of_pairs(judges, same, updates, [(each.wordings[0], text) for each in facts for text in each.look_alikes])


def sentences(judges: Judges, messages: Sequence[Message]) -> Figures:
    judged = [role for roles in judges.sentences([each.sentences for each in messages]) for role in roles]
    labels = [label for each in messages for label in each.labels]
    figures = {}
    for name, roles in (("lasting", LASTING), ("decision", ("decision",)), ("forget", FORGETTING)):
        outcomes = [
            (sum(each[role] for role in roles) >= 0.5, label in roles)
            for each, label in zip(judged, labels, strict=True)
        ]
        figures[f"{name} precision"] = mean([is_so for is_found, is_so in outcomes if is_found] or [0])
        figures[f"{name} recall"] = mean(is_found for is_found, is_so in outcomes if is_so)
    return figures


def labelled(facts: Sequence[Fact]) -> list[Fact]:
    """A batch of the first shape has only topics."""
    return [each for each in facts if "need" in each.labels]


def memories(judges: Judges, facts: Sequence[Fact]) -> Figures:
    judged = list(
        zip(judges.memories([each.wordings[0] for each in facts]), (each.labels for each in facts), strict=True)
    )
    return {
        "topic": mean(found.topic == labels["topic"] for found, labels in judged),
        "type": mean(found.memory_type == labels["type"] for found, labels in judged),
        "domain": mean(found.domain == labels["domain"] for found, labels in judged),
        "private found": mean(found.private >= 0.5 for found, labels in judged if labels["private"]),
        "work spared": mean(found.private < 0.5 for found, labels in judged if not labels["private"]),
        "need within one level": mean(abs(4 * found.need - labels["need"]) <= 1 for found, labels in judged),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    split, judges = parser.parse_args().split, Judges(load_encoder(load_settings()))
    facts = corpus.facts(split)
    print("Pairs:", tasks.percentages(pairs(judges, facts)))
    everyday = json.loads((tasks.HERE / "everyday.json").read_bytes())["pairs"]
    by_relation = [
        [(each["first"], each["second"]) for each in everyday if each["relation"] == relation]
        for relation in ("same", "update", "distinct")
    ]
    print("Pairs of everyday.json:", tasks.percentages(of_pairs(judges, *by_relation)))
    print("Sentences:", tasks.percentages(sentences(judges, corpus.messages(split))))
    print("Memories:", tasks.percentages(memories(judges, labelled(facts))))


if __name__ == "__main__":
    main()
