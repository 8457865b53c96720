"""Whether recall finds what a request or a chat needs, though nothing in it asks for that.

Usage: python -m benchmarks.needs DATA_FOLDER

Needs is PrefEval (Zhao et al., ICLR 2025), and Companion is MADial-Bench (He et al.).
"""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import mean

import remembrancer
from benchmarks import servers, tasks
from benchmarks.learning import REPORTED_PERSONAS

_OTHER_FACTS = 40
_QUIET_LINES = 25


def needs(data: Path, server: servers.Server, home: Path) -> dict[str, float]:
    """Each namespace holds 20 preferences, one on each topic, among everyday facts."""
    chance = random.Random(0)
    facts = [each.text for each in tasks.everyday(tasks.HERE / "everyday.json").entries if each.text.isascii()]
    idle = [
        turn["content"]
        for person in list(tasks.lines(data / "memora.jsonl.gz"))[REPORTED_PERSONAS]
        for sitting in person
        for turn in sitting["turns"]
        if sitting["kind"] == "no_memory" and turn["role"] == "user"
    ]
    first, three, unasked, quiet = [], [], [], []
    for number, cases in enumerate(tasks.lines(data / "prefeval.jsonl.gz")):
        namespace = f"needs-{number}"
        for text in chance.sample(facts, _OTHER_FACTS) + [each["preference"] for each in cases]:
            server.json("remember", content=text, namespace=namespace)
        with remembrancer.open(home, namespace=namespace) as memory:
            for case in cases:
                found = server.json("recall", query=case["request"], namespace=namespace)["data"]["hits"]
                texts = [hit["content"] for hit in found]
                first.append(case["preference"] in texts[:1])
                three.append(case["preference"] in texts[:3])
                unasked.append(case["preference"] in [hit.item.content for hit in memory.choose(case["request"])])
            quiet += [not memory.choose(line) for line in chance.sample(idle, _QUIET_LINES)]
    return {"first": mean(first), "top three": mean(three), "unasked": mean(unasked), "quiet": mean(quiet)}


def companion(data: Path, server: servers.Server) -> dict[str, float]:
    """The query is the chat so far, and the figure is the share of the wanted memories in the top ten."""
    figures = {}
    for each in tasks.lines(data / "madial.jsonl.gz"):
        namespace, shares = f"companion-{each['language']}", []
        for text in each["memories"]:
            server.json("remember", content=text, namespace=namespace)
        for chat in each["chats"]:
            hits = server.json("recall", query=chat["text"], k=10, namespace=namespace)["data"]["hits"]
            shares.append(mean(text.strip() in [hit["content"] for hit in hits] for text in chat["wanted"]))
        figures[each["language"]] = mean(shares)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as home, servers.remembrancer(home=Path(home)) as server:
        print("Needs:", tasks.percentages(needs(data, server, Path(home))))
        print("Companion:", tasks.percentages(companion(data, server)))


if __name__ == "__main__":
    main()
