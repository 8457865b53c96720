"""Remembrancer beside mcp-memory-service, MemPalace and Myelin, in one run over stdio.

Usage: python -m benchmarks.peers DATA_FOLDER PEERS_FOLDER [--only facts|everyday|speed] [--results FILE]

PEERS_FOLDER holds a virtual environment for each peer: docs/benchmarks.md says how to make them. The stores that
take long to fill are kept there too. Myelin needs seconds for a question, so all are judged on one seeded sample.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median

from benchmarks import quality, tasks
from benchmarks.contenders import CONTENDERS, US
from benchmarks.servers import Reply, Server
from benchmarks.tasks import Entry, Task

Figures = dict[str, float]
# The everyday questions that the peers' English models can be expected to read.
_ENGLISH = ("direct", "paraphrase", "chat", "identifier")
_TIMED_SAVES = 60
# The contenders take turns this long, so that a slow spell of the machine falls on all of them.
_TURN = 10
_REST_SECONDS = 1.0
_WARM_UP = 3


def sampled_facts(data: Path, conversations: int, count: int) -> list[Task]:
    facts = [task for task in tasks.conversations(data) if task.benchmark == "facts"][:conversations]
    every = [(task.name, question) for task in facts for question in task.questions]
    chosen = random.Random(0).sample(every, min(count, len(every)))
    return [replace(task, questions=[each for name, each in chosen if name == task.name]) for task in facts]


def measure_quality(name: str, peers: Path, chosen: list[Task]) -> Figures:
    values = defaultdict(list)
    for task in chosen:
        for measure, kind, value in _judged(name, peers, task):
            values[f"{task.benchmark if task.benchmark == 'facts' else task.name} {measure}"].append(value)
            if kind in _ENGLISH:
                values[f"{task.name} {measure}, in English"].append(value)
    return {measure: 100 * mean(each) for measure, each in values.items()}


def _judged(name: str, peers: Path, task: Task) -> Iterator[quality.Result]:
    contender, entry_of = CONTENDERS[name], {entry.text.strip(): entry for entry in task.entries}
    today = max((entry.date for entry in task.entries if entry.date), default=datetime.now(UTC))
    with tempfile.TemporaryDirectory() as store, contender.start(peers, Path(store)) as server:
        for entry in task.entries:
            # Two peers refuse what they take for a duplicate, which is part of their result.
            server.call(*contender.save(entry))

        def ask(query: str) -> list[Entry]:
            return [entry_of[text.strip()] for text in contender.read(_search(name, server, query, today).text)]

        yield from quality.judge(task, ask)


def _search(name: str, server: Server, query: str, day: datetime) -> Reply:
    reply = server.call(*CONTENDERS[name].search(query, day))
    if reply.is_error:
        raise RuntimeError(f"{name} failed to search: {reply.text}")
    return reply


def measure_speed(names: list[str], peers: Path, entries: list[Entry], queries: list[str]) -> dict[str, Figures]:
    """Time the saving of the last entries, and then the queries."""
    size, now = len(entries), datetime.now(UTC)
    filled = {name: _filled(name, peers, entries[:-_TIMED_SAVES]) for name in names}
    saves, searches = defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        running = {}
        for name in names:
            store = shutil.copytree(filled[name], Path(stack.enter_context(tempfile.TemporaryDirectory()), "store"))
            running[name] = stack.enter_context(CONTENDERS[name].start(peers, store))
            for query in queries[:_WARM_UP]:
                _search(name, running[name], query, now)
        for start in range(size - _TIMED_SAVES, size, _TURN):
            for name, server in _in_turn(running):
                replies = [server.call(*CONTENDERS[name].save(entry)) for entry in entries[start : start + _TURN]]
                saves[name] += [reply.seconds for reply in replies if not reply.is_error]
        for start in range(_WARM_UP, len(queries), _TURN):
            for name, server in _in_turn(running):
                turn = queries[start : start + (1 if name == "Myelin" else _TURN)]
                searches[name] += [_search(name, server, query, now).seconds for query in turn]
        return {
            name: {
                f"save ms at {size}": 1000 * median(saves[name]),
                f"recall ms at {size}": 1000 * median(searches[name]),
                f"resident MB at {size}": server.resident_megabytes,
            }
            for name, server in running.items()
        }


def _in_turn(running: dict[str, Server]) -> Iterator[tuple[str, Server]]:
    for turn in running.items():
        # A server's threads stay busy for a while after its reply, which must not slow the next.
        time.sleep(_REST_SECONDS)
        yield turn


def _filled(name: str, peers: Path, entries: list[Entry]) -> Path:
    kept = peers / "stores" / f"{name}-{len(entries)}"
    # Our own store is quick to fill, and its format may have changed.
    if name == US or not kept.exists():
        draft = kept.with_name(f"{kept.name}.partial")
        for folder in (draft, kept):
            shutil.rmtree(folder, ignore_errors=True)
        draft.mkdir(parents=True)
        with CONTENDERS[name].start(peers, draft) as server:
            for entry in entries:
                server.call(*CONTENDERS[name].save(entry))
        draft.rename(kept)
    return kept


def undated_entries(data: Path, everyday: Task) -> list[Entry]:
    """Distinct texts: the everyday memories, then observations, then turns."""
    more = [task for kind in ("facts", "turns") for task in tasks.conversations(data) if task.benchmark == kind]
    texts = dict.fromkeys(entry.text for task in (everyday, *more) for entry in task.entries)
    return [Entry(text, frozenset()) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--only", choices=["facts", "everyday", "speed"])
    parser.add_argument("--contenders", nargs="+", choices=list(CONTENDERS), default=list(CONTENDERS))
    parser.add_argument("--conversations", type=int, default=2, help="Use only the first few.")
    parser.add_argument("--sample", type=int, default=100, help="How many of their Facts questions to ask.")
    parser.add_argument("--sizes", type=int, nargs="+", default=[130, 2000])
    parser.add_argument("--results", type=Path, help="A JSON file to update, for chart.py.")
    options = parser.parse_args()
    peers, everyday = options.peers.absolute(), tasks.everyday(tasks.HERE / "everyday.json")

    def record(name: str, figures: Figures) -> None:
        figures = {measure: round(value, 1) for measure, value in figures.items()}
        print(f"{name}: {figures}", flush=True)
        if options.results:
            results = json.loads(options.results.read_bytes()) if options.results.exists() else {}
            results.setdefault(name, {}).update(figures)
            options.results.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")

    if options.only != "speed":
        held_out = tasks.everyday(tasks.HERE / "everyday-held-out.json")
        chosen = [
            replace(held_out, unrelated=held_out.unrelated[::4]),
            *sampled_facts(options.data, options.conversations, options.sample),
        ]
        for name in options.contenders:
            record(
                name, measure_quality(name, peers, [each for each in chosen if options.only in (None, each.benchmark)])
            )
    for size in options.sizes if options.only in (None, "speed") else []:
        entries, queries = undated_entries(options.data, everyday)[:size], [each.text for each in everyday.questions]
        for name, figures in measure_speed(options.contenders, peers, entries, queries).items():
            record(name, figures)


if __name__ == "__main__":
    main()
