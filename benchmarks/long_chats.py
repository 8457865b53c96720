"""Whether recall finds the right lines in months of chat with an assistant: LongMemEval-S (Wu et al., ICLR 2025).

Usage: python -m benchmarks.long_chats DATA_FOLDER [--each-type N] [--stores FOLDER]

Each question has a store of its own, which takes about half a minute to embed and read.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import remembrancer
from benchmarks import servers, tasks
from remembrancer.nightly import night


def fill(case: dict[str, Any], home: Path) -> tuple[dict[str, int], set[str]]:
    """The sitting of each line, and the gold lines. A store that was filled before is left as it is."""
    labels = home / "labels.json"
    if not labels.exists():
        shutil.rmtree(home, ignore_errors=True)
        sitting_of, gold = {}, []
        with remembrancer.open(home, timezone="UTC") as memory:
            for number, sitting in enumerate(case["sittings"]):
                turns, at = [each for each in sitting["turns"] if each["content"].strip()], tasks.moment(sitting["at"])
                lines = [remembrancer.Line(each["role"], each["content"], created_at=at) for each in turns]
                for message in memory.log(lines, f"sitting-{number}").messages if lines else ():
                    sitting_of[message.id] = number
                    if any(each["gold"] and each["content"].strip()[:80] == message.content[:80] for each in turns):
                        gold.append(message.id)
            memory.reindex()
            night.run(memory.context)
            memory.reindex()
        labels.write_text(json.dumps([sitting_of, gold]), encoding="utf-8")
    sitting_of, gold = json.loads(labels.read_bytes())
    return sitting_of, set(gold)


def ask(case: dict[str, Any], home: Path) -> dict[str, float]:
    sitting_of, gold = fill(case, home)
    with servers.remembrancer(home=home) as server:
        reply = server.call("recall", {"query": case["question"], "as_of": case["at"][:10]}).text
    data = json.loads(reply)["data"]
    scored = [(each["score"], each["message_id"]) for each in data["excerpts"]]
    scored += [(each["score"], line) for each in data["hits"] for line in each.get("source_message_ids", ())]
    lines = [line for _, line in sorted(scored, reverse=True)]
    sittings = list(dict.fromkeys(sitting_of[line] for line in lines))
    wanted = {number for number, each in enumerate(case["sittings"]) if each["gold"]}
    return {
        "a gold sitting first": bool(wanted & set(sittings[:1])),
        "all gold sittings in the top five": wanted <= set(sittings[:5]),
        "all gold lines in the reply": gold <= set(lines),
        "characters": len(reply),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--each-type", type=int, default=100, help="Ask only the first few questions of each type.")
    parser.add_argument("--stores", type=Path, help="Keep the stores here, for the next run with the same model.")
    options = parser.parse_args()
    seen: Counter[str] = Counter()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, case in enumerate(tasks.lines(options.data / "longmemeval.jsonl.gz")):
            seen[case["type"]] += 1
            if seen[case["type"]] <= options.each_type:
                results.append(ask(case, (options.stores or Path(scratch)) / str(number)))
                print(number, case["type"], results[-1], flush=True)
    figures = {name: mean(each[name] for each in results) for name in results[0]}
    characters = figures.pop("characters")
    print(f"{len(results)} questions: {tasks.percentages(figures)}; {characters:,.0f} characters")


if __name__ == "__main__":
    main()
