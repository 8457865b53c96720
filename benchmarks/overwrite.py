"""How well `overwrite` tells a changed value from a different fact, on the pairs of an everyday set.

Usage: python -m benchmarks.overwrite DATA_FOLDER
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import remembrancer


def main(data: Path) -> None:
    pairs = json.loads((data / "everyday.json").read_text(encoding="utf-8"))["pairs"]
    replaced: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home) as memory:
        for number, pair in enumerate(pairs):
            memory.remember(pair["first"], project=str(number))
            second = memory.remember(pair["second"], project=str(number), overwrite=True)
            replaced[pair["relation"]] += second.replaced is not None or not second.created
    for relation, total in Counter(pair["relation"] for pair in pairs).items():
        print(f"{relation}: {replaced[relation]} of {total} replaced or merged")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
