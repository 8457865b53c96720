"""Whether ingesting ten times the notes takes no more than twelve times as long.

Usage: python -m benchmarks.ingesting DATA_FOLDER [--notes 200]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import remembrancer
from benchmarks.importing import locomo_turns
from remembrancer.importing.ingest import Options, ingest

ROUNDS = 3


def measure(count: int, turns: list[str]) -> tuple[float, float]:
    """Seconds, and seconds of CPU, into an empty store. Embedding is left to the backlog, as the tool leaves it."""
    chance = random.Random(count)
    with tempfile.TemporaryDirectory() as folder, remembrancer.open(Path(folder, "home")) as memory:
        notes = Path(folder, "notes")
        notes.mkdir()
        for number in range(count):
            body = "\n\n".join(chance.choices(turns, k=5))
            text = f"---\nproject: p{number % 7}\ntags: [t{number % 11}]\n---\n{body} See [[Note {number // 2}]]."
            (notes / f"Note {number}.md").write_text(text, encoding="utf-8")
        began, cpu = time.perf_counter(), time.process_time()
        stored = ingest(memory.context, notes, Options()).stored
        assert stored == count, stored
        return time.perf_counter() - began, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=int, default=200)
    arguments = parser.parse_args()
    turns = locomo_turns(arguments.data)
    # What is loaded only once would flatter the ratio.
    measure(arguments.notes, turns)
    medians = []
    for count in (arguments.notes, 10 * arguments.notes):
        seconds, cpu = map(statistics.median, zip(*(measure(count, turns) for _ in range(ROUNDS)), strict=True))
        print(f"{count:,} notes: {seconds:.2f} s, {cpu:.2f} s of CPU")
        medians.append((seconds, cpu))
    small, large = medians
    print(f"Ratio: {large[0] / small[0]:.1f}, and {large[1] / small[1]:.1f} in CPU time")


if __name__ == "__main__":
    main()
