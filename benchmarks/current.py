"""Whether recall puts the current fact first, and whether `overwrite` replaces only what it should.

Usage: python -m benchmarks.current [--split dev]

Ten facts share a namespace. Each is saved, and a year later either its update or a look-alike is. A question
can suit a look-alike too, so that is also saved a year earlier, to show what its date adds.
"""

import argparse
import json
from collections import defaultdict
from statistics import mean

from benchmarks import servers, tasks
from training import corpus
from training.corpus import Fact

_PER_NAMESPACE = 10


def other_comes_first(
    server: servers.Server, cases: list[tuple[Fact, str]], name: str, day: str = "2026-03-01"
) -> list[bool]:
    results = []
    for start in range(0, len(cases), _PER_NAMESPACE):
        some, place = cases[start : start + _PER_NAMESPACE], {"namespace": f"{name}-{start}"}
        earlier = [
            server.json("remember", content=fact.wordings[0], valid_as_of="2025-03-01", **place) for fact, _ in some
        ]
        later = [server.json("remember", content=text, valid_as_of=day, **place) for _, text in some]
        for (fact, _), old, new in zip(some, earlier, later, strict=True):
            found = [hit["id"] for hit in server.json("recall", query=fact.question, **place)["data"]["hits"]]
            results.append(
                [each for each in found if each in (old["data"]["id"], new["data"]["id"])][:1] == [new["data"]["id"]]
            )
    return results


def overwritten(server: servers.Server) -> dict[str, float]:
    outcomes = defaultdict(list)
    for number, pair in enumerate(json.loads((tasks.HERE / "everyday.json").read_bytes())["pairs"]):
        first = server.json("store", content=pair["first"], project=str(number))
        second = server.json("store", content=pair["second"], project=str(number), overwrite=True)
        outcomes[pair["relation"]].append(first["id"] in (second["id"], second.get("replaced")))
    return {relation: mean(each) for relation, each in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    batches = defaultdict(list)
    for fact in corpus.facts(parser.parse_args().split):
        batches[fact.batch].append(fact)
    with servers.remembrancer() as server:
        for name, facts in batches.items():
            updates = [(each, each.updates[0]) for each in facts if each.updates]
            look_alikes = [(each, each.look_alikes[0]) for each in facts]
            later = other_comes_first(server, look_alikes, f"{name}-later")
            earlier = other_comes_first(server, look_alikes, f"{name}-earlier", "2024-03-01")
            figures = {
                "the update comes first": mean(other_comes_first(server, updates, f"{name}-updates")),
                "a later look-alike comes first": mean(later),
                "an earlier one does": mean(earlier),
                "only a later one does": mean(one and not other for one, other in zip(later, earlier, strict=True)),
            }
            print(f"{name}:", tasks.percentages(figures))
    with servers.remembrancer("workspace") as server:
        print("Replaced by overwrite, of the pairs in everyday.json:", tasks.percentages(overwritten(server)))


if __name__ == "__main__":
    main()
