"""What memory without asking costs at the gateway: the time that it adds before the first token.

    python -m benchmarks.unasked FOLDER [--memories 10000] [--rounds 100]

The store is built in FOLDER once and copied for each run. What is compared is measured in turns, and medians are shown.
"""

import argparse
import random
import shutil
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


def report(times, unit):
    for name, values in times.items():
        print(f"  {name:30} {median(values) * 1000:7.1f} ms  {median(values) / (median(times[unit]) or 1):5.2f} ×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    store = built_store(options.folder, options.memories)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        home = Home(shutil.copytree(store, Path(scratch, "home")))
        print(f"The gateway, at {options.memories:,} memories")
        with home.cleanup:
            measure_gateway(home, options.rounds)


if __name__ == "__main__":
    main()
