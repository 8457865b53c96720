"""What memory without asking costs: the gateway's time before the first token, and the hook's time for one prompt.

    python -m benchmarks.unasked FOLDER [--memories 10000] [--rounds 100] [--only gateway|hook]

The store is built in FOLDER once and copied for each run. What is compared is measured in turns, and medians are shown.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import remembrancer
from tests.support.chatting import assistant, request_body, user
from tests.support.home import Home
from tests.support.serving import Served
from tests.support.upstream import PATHS, chat_upstream

NAMES = ["Ines", "Tomas", "Mei", "Okoro", "Lind", "Priya", "Jonas", "Amara", "Chen", "Sofia", "Yuki", "Omar", "Freya"]
DEEDS = ["repaired", "bought", "borrowed", "painted", "sold", "lost", "photographed", "insured", "returned", "built"]
THINGS = ["bicycle", "cello", "tent", "camera", "kayak", "bookshelf", "telescope", "loom", "beehive", "piano", "kiln"]
PLACES = ["Leith", "Porto", "Kyoto", "Lagos", "Tromsø", "Chengdu", "Quito", "Perth", "Ghent", "Pune", "Oaxaca", "Cork"]
# All that any program must do to embed one query with this model.
BARE = """
import os
from remembrancer.models.embedding.embedder import load_embedder
from remembrancer.settings import load_settings
load_embedder(load_settings()).embed(["Who repaired the cello in Porto?"])
"""


def fact(rng):
    name, deed, thing, place = map(rng.choice, (NAMES, DEEDS, THINGS, PLACES))
    return f"{name} {deed} the {thing} in {place} for {rng.randrange(10, 9000)} euros"


def question(rng):
    name, deed, thing, place = map(rng.choice, (NAMES, DEEDS, THINGS, PLACES))
    return f"How much was it when {name} {deed} the {thing} in {place}?"


def built_store(folder, size):
    store = folder / f"unasked-{size}"
    if not (store / "complete").exists():
        rng = random.Random(1)
        with remembrancer.open(store) as memory:
            for _ in range(size):
                memory.remember(fact(rng))
            memory.reindex()
        (store / "complete").touch()
    return store


def measure_gateway(home, rounds):
    rng, times, injected = random.Random(2), defaultdict(list), 0
    with chat_upstream() as upstream, remembrancer.open(home.path) as memory:
        served = Served(home, **upstream.settings)
        http = served.http(served.key())

        def first_token(url, messages):
            body, start = request_body("chat", messages, stream=True), time.perf_counter()
            with http.stream("POST", url + PATHS["chat"], json=body) as reply:
                chunks = reply.raise_for_status().iter_raw()
                next(chunks)
                elapsed = time.perf_counter() - start
                list(chunks)
            # A person takes longer than this to read a reply, and the server embeds it meanwhile.
            time.sleep(0.15)
            return elapsed, reply.headers.get("x-remembrancer-memory")

        history = []
        for _ in range(rounds):
            start = time.perf_counter()
            memory.recall(question(rng))
            times["one recall"].append(time.perf_counter() - start)
            history.append(user(question(rng)))
            for name, messages in (("first message", [user(question(rng))]), ("growing chat", history)):
                direct, _ = first_token(upstream.url, messages)
                through, outcome = first_token(served.url, messages)
                times[f"added, {name}"].append(through - direct)
                injected += outcome == "injected"
            history.append(assistant("Très bien."))
    report(times, "one recall")
    print(f"  memories were added to {injected} of {2 * rounds} requests")


def measure_hook(home, rounds):
    rng, times, cpu_times, injected = random.Random(3), defaultdict(list), defaultdict(list), 0
    hook = [sys.executable, "-m", "remembrancer", "hook"]

    def run(name, command, event_name="", **fields):
        event = json.dumps({"session_id": "s", "cwd": "/code/orchard", "hook_event_name": event_name, **fields})
        start, cpu_start = time.perf_counter(), sum(os.times()[2:4])
        output = subprocess.check_output(command, input=event, text=True, env=home.environment())
        times[name].append(time.perf_counter() - start)
        cpu_times[name].append(sum(os.times()[2:4]) - cpu_start)
        return output

    for _ in range(rounds):
        run("bare model", [sys.executable, "-c", BARE])
        run("bare, no tidying up at exit", [sys.executable, "-c", BARE + "os._exit(0)"])
        run("hook, start", hook, "SessionStart", source="startup")
        injected += bool(run("hook, prompt", hook, "UserPromptSubmit", prompt=question(rng)))
        run("hook, small talk", hook, "UserPromptSubmit", prompt="thanks")
        run("hook, reply", hook, "Stop", last_assistant_message=fact(rng))
    report(times, "bare model")
    print(f"  memories were added to {injected} of {rounds} prompts\nThe same in CPU time")
    report(cpu_times, "bare model")


def report(times, unit):
    for name, values in times.items():
        print(f"  {name:30} {median(values) * 1000:7.1f} ms  {median(values) / (median(times[unit]) or 1):5.2f} ×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=100, help="The hook gets a fifth as many.")
    parser.add_argument("--only", choices=["gateway", "hook"])
    options = parser.parse_args()
    store = built_store(options.folder, options.memories)
    for name, measure, share in (("gateway", measure_gateway, 1), ("hook", measure_hook, 5)):
        if options.only in (None, name):
            with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
                home = Home(shutil.copytree(store, Path(scratch, "home")))
                print(f"The {name}, at {options.memories:,} memories")
                with home.cleanup:
                    measure(home, max(options.rounds // share, 1))


if __name__ == "__main__":
    main()
