"""Memory and time of importing a large ChatGPT export, while another process keeps saving.

Usage: python -m benchmarks.importing DATA_FOLDER [--megabytes 5 50 500]

The export is made up: LoCoMo's turns, reshuffled, in nodes with the fields that real exports have.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

import remembrancer
from benchmarks import locomo

NO_MODEL = "./no-model"
NEEDLE = "The lighthouse keeper is called Zebedee."


def locomo_turns(data: Path) -> list[str]:
    return [turn.text for each in locomo.load(data) for sitting in each.sittings for turn in sitting.turns]


def node(chance: random.Random, parent: str | None, role: str, text: str, seconds: float) -> dict:
    its_id, request = (str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(2))
    metadata = {"request_id": request, "turn_exchange_id": request, "message_type": "next", "parent_id": parent}
    metadata |= {"model_slug": "gpt", "default_model_slug": "gpt", "citations": [], "content_references": []}
    message = {
        "id": its_id,
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": seconds,
        "update_time": None,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "end_turn": True,
        "weight": 1.0,
        "metadata": metadata | {"is_visually_hidden_from_conversation": role == "system"},
        "recipient": "all",
        "channel": None,
    }
    return {"id": its_id, "message": message, "parent": parent, "children": []}


def conversation(chance: random.Random, turns: list[str], number: int) -> dict:
    """Each exchange has a prompt of one turn, a hidden node, a tool's output, and a reply of six turns."""
    mapping, last, began = {}, None, 1.65e9 + number * 3600
    for step in range(chance.randint(1, 12)):
        prompt = NEEDLE if number == step == 0 else f"{chance.choice(turns)} Item {chance.getrandbits(20)}."
        output, reply = (" ".join(chance.choices(turns, k=6)) for _ in range(2))
        for role, text in (("user", prompt), ("system", ""), ("tool", output), ("assistant", reply)):
            added = node(chance, last, role, text, began + len(mapping))
            mapping[last := added["id"]] = added
    return {"id": f"chat-{number}", "title": "A chat", "create_time": began, "mapping": mapping, "current_node": last}


def write_export(path: Path, megabytes: int, turns: list[str]) -> None:
    chance, number = random.Random(megabytes), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write((b"," if number else b"[") + json.dumps(conversation(chance, turns, number)).encode())
            number += 1
        file.write(b"]")


def measure(megabytes: int, turns: list[str]) -> dict:
    with (
        tempfile.TemporaryDirectory() as folder,
        remembrancer.open(Path(folder, "home"), embedding_model=NO_MODEL) as other,
    ):
        export = Path(folder, "conversations.json")
        write_export(export, megabytes, turns)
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
    turns = locomo_turns(arguments.data)
    for megabytes in arguments.megabytes:
        print(json.dumps(measure(megabytes, turns)), flush=True)


if __name__ == "__main__":
    main()
