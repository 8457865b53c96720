"""Whether forgetting a memory hides the lines that say it in other words, and spares those that only look alike.

Usage: python -m benchmarks.same_fact [--split dev] [--later] [--erase]

Ten facts share a namespace. Each fact's other wordings and its look-alikes are logged, each as a conversation of its
own. Then its first wording is saved and forgotten. With --later, the lines are logged after the forgetting.
"""

import argparse
import tempfile
from collections import defaultdict
from statistics import mean

import remembrancer
from benchmarks import tasks
from remembrancer.api import Remembrancer
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.judging import backlog
from remembrancer.records.items import Message
from training import corpus
from training.corpus import Fact

_PER_NAMESPACE = 10
Outcomes = dict[str, list[bool]]


def measure(memory: Remembrancer, facts: list[Fact], namespace: str, later: bool, erase: bool, into: Outcomes) -> None:
    def log(texts: list[str]) -> list[str]:
        return [memory.log([Line("user", text)], namespace=namespace).messages[0].id for text in texts]

    def log_all() -> list[tuple[list[str], list[str]]]:
        ids = [(log(fact.wordings[1:]), log(fact.look_alikes)) for fact in facts]
        backlog.judge_all(memory.context)
        return ids

    logged = [] if later else log_all()
    mentioned = set()
    for fact in facts:
        saved = memory.remember(fact.wordings[0], namespace=namespace).memory
        mentioned |= {
            (fact.question, each.item.id) for each in memory.forget(saved.id, permanent=erase).still_mentioned
        }
    logged = logged or log_all()
    with memory.context.read() as tx:
        hidden = set(tx[Message].ids(namespace=namespace, hidden=True))
    for fact, (said, look_alikes) in zip(facts, logged, strict=True):
        into["hidden"] += [each in hidden for each in said]
        into["look-alikes spared"] += [each not in hidden for each in look_alikes]
        if not later:
            into["of the rest, still mentioned"] += [(fact.question, e) in mentioned for e in said if e not in hidden]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--later", action="store_true")
    parser.add_argument("--erase", action="store_true")
    options = parser.parse_args()
    batches = defaultdict(list)
    for fact in corpus.facts(options.split):
        batches[fact.batch].append(fact)
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home) as memory:
        for name, facts in batches.items():
            outcomes: Outcomes = defaultdict(list)
            for start in range(0, len(facts), _PER_NAMESPACE):
                some = facts[start : start + _PER_NAMESPACE]
                measure(memory, some, f"{name}-{start}", options.later, options.erase, outcomes)
            figures = {f"{label} ({len(each)})": mean(each) for label, each in outcomes.items() if each}
            print(f"{name}:", tasks.percentages(figures), flush=True)


if __name__ == "__main__":
    main()
