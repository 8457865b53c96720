"""Memory and time of importing a large ChatGPT export, while another process keeps saving.

Usage: python -m benchmarks.importing DATA_FOLDER [--megabytes 5 50 500]

The export is made up: LoCoMo's turns, reshuffled, in nodes with the fields that real exports have.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import remembrancer
from benchmarks.histories import NEEDLE, Words, write_chats

NO_MODEL = "./no-model"


def measure(megabytes: int, words: Words) -> dict:
    with (
        tempfile.TemporaryDirectory() as folder,
        remembrancer.open(Path(folder, "home"), embedding_model=NO_MODEL) as other,
    ):
        export = Path(folder, "conversations.json")
        write_chats(export, megabytes, words)
        command = [sys.executable, "-m", "remembrancer", "import", export, "--json"]
        environment = os.environ | {"REMEMBRANCER_HOME": str(Path(folder, "home"))}
        began, peak, cpu, waits = time.monotonic(), 0, 0.0, []
        importer = psutil.Popen(command, env=environment, stdout=subprocess.PIPE)
        while importer.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, cpu = max(peak, importer.memory_info().rss), sum(importer.cpu_times()[:2])
            started = time.monotonic()
            other.remember(f"Saved meanwhile, number {len(waits)}.")
            waits.append(time.monotonic() - started)
            time.sleep(0.1)
        seconds = time.monotonic() - began
        found = other.recall("lighthouse keeper Zebedee").excerpts
        return {
            "export MB": megabytes,
            "messages": json.load(importer.stdout)["stored"]["messages"],
            "peak MB": round(peak / 1e6),
            "seconds": round(seconds, 1),
            "CPU seconds": round(cpu, 1),
            "CPU seconds per MB": round(cpu / megabytes, 3),
            "saves meanwhile": len(waits),
            "median save ms": round(statistics.median(waits) * 1000),
            "slowest save ms": round(max(waits) * 1000),
            "found by keywords": bool(found) and found[0].item.content == NEEDLE,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[5, 50, 500])
    arguments = parser.parse_args()
    words = Words(arguments.data)
    for megabytes in arguments.megabytes:
        print(json.dumps(measure(megabytes, words)), flush=True)


if __name__ == "__main__":
    main()
