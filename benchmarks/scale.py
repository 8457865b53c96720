"""How the time of recall and wake_up grows with the store, through a real server, on synthetic SQLite stores.

Usage: python -m benchmarks.scale [--sizes 100000 1000000] [--keep FOLDER]
"""

import argparse
import os
import shutil
import tempfile
import uuid
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import servers, synthetic, tasks

_TURN = 10
_QUESTIONS_PER_CASE = 10
_CASES = {
    "a filter that keeps 1%": {"project": "project-7"},
    "a date in the query": {"query": "What did I promise yesterday?"},
}


def build(folder: Path, size: int) -> Path:
    home = folder / str(size)
    if not home.exists():
        draft = Path(tempfile.mkdtemp(dir=folder), "home")
        if size == synthetic.ORIGINALS:
            synthetic.save_originals(draft)
        else:
            shutil.copytree(build(folder, synthetic.ORIGINALS), draft)
            synthetic.multiply(draft, size // synthetic.ORIGINALS)
        draft.rename(home)
    return home


def milliseconds(server: servers.Server, tool: str, **arguments: str) -> float:
    reply = server.call(tool, arguments)
    if reply.is_error:
        raise RuntimeError(reply.text)
    return 1000 * reply.seconds


def measure(homes: dict[int, Path], queries: list[str]) -> None:
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        readers, writers = {}, {}
        for size, home in homes.items():
            for running in (writers, readers):
                running[size] = stack.enter_context(servers.remembrancer(home=home))
                first = milliseconds(running[size], "recall", query=queries[0])
            times["first recall of a process"][size].append(first)
        # The sizes take turns, so that a slow spell of the machine falls on all of them.
        for start in range(0, len(queries), _TURN):
            for size, reader in readers.items():
                for query in queries[start : start + _TURN]:
                    times["recall"][size].append(milliseconds(reader, "recall", query=query))
                for _ in range(_TURN):
                    times["wake_up"][size].append(milliseconds(reader, "wake_up"))
                for query in queries[start : start + _TURN]:
                    note = f"Parcel {uuid.uuid4().int % 10**8} arrives next."
                    times["save"][size].append(milliseconds(writers[size], "remember", content=note))
                    times["recall after another's save"][size].append(milliseconds(reader, "recall", query=query))
        for case, arguments in _CASES.items():
            for size, reader in readers.items():
                for query in queries[:_QUESTIONS_PER_CASE]:
                    times[f"recall with {case}"][size].append(
                        milliseconds(reader, "recall", **{"query": query} | arguments)
                    )
        print(f"{'Median ms':42}", *(f"{size:>10,}" for size in homes))
        for name, by_size in times.items():
            print(f"{name:42}", *(f"{median(each):10.1f}" for each in by_size.values()))
        print(f"{'Resident MB':42}", *(f"{reader.resident_megabytes:10.0f}" for reader in readers.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="Keep the stores here, and use them again.")
    options = parser.parse_args()
    # The first daily backup would otherwise be copied during the measurements.
    os.environ["REMEMBRANCER_BACKUPS_KEPT"] = "0"
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        homes = {size: build(folder, size) for size in (synthetic.ORIGINALS, *options.sizes)}
        measure(homes, [each.text for each in tasks.everyday(tasks.HERE / "everyday.json").questions])


if __name__ == "__main__":
    main()
