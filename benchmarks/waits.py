"""Everything that a person waits for: each operation, through each interface that has it, worst first.

Usage: python -m benchmarks.waits DATA [--size 1000] [--rounds 5] [--engines sqlite postgres] [--only WORD ...]

One store has `--size` memories and as many messages, and another ten times that. They take turns, and medians are
shown. `--only` keeps the rows whose operation or interface is named. The long jobs are in `benchmarks.growth`.
"""

import argparse
import compileall
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

import remembrancer
from benchmarks import histories, interfaces
from benchmarks.histories import Words
from benchmarks.interfaces import Operations
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.judging import backlog
from tests.support.home import Home
from tests.support.postgres import Cluster
from tests.support.serving import Served

# A person does not act again while a server is still judging what they just saved.
_PAUSE_SECONDS = 0.3
_WRITES = ("save", "log", "prompt", "forget", "erase")
_GROWERS_SHOWN = 10


class Row(NamedTuple):
    operation: str
    interface: str
    engine: str
    usual: float
    larger: float

    @property
    def ratio(self) -> float:
        return self.larger / self.usual

    def __str__(self) -> str:
        what = f"{self.operation:10}{self.interface:26}{self.engine:10}"
        return f"{what}{1000 * self.usual:10.1f}{1000 * self.larger:10.1f}{self.ratio:7.1f}"


class Subject:
    """A store, and what has not been asked of it yet. Stores of any size are asked the same things."""

    def __init__(self, home: Home, words: Words, size: int) -> None:
        self.home, ctx = home, home.context()
        histories.live_in(ctx, words, size)
        self._ctx, self._asides = ctx, cycle(words.asides)
        questions, news = cycle(words.questions), iter(words.facts[::-1])
        self._inputs: dict[str, Iterator[str]] = defaultdict(lambda: questions)
        self._inputs |= {"save": news, "log": iter(words.turns), "forget": self._saved(), "erase": self._saved()}

    def _saved(self) -> Iterator[str]:
        for text in self._asides:
            saved = saving.save(self._ctx, Draft(content=text))
            backlog.judge_all(self._ctx)
            yield saved.memory.id

    def seconds(self, operation: str, act: Callable[[str], object]) -> float:
        given, began = next(self._inputs[operation]), time.perf_counter()
        act(given)
        seconds = time.perf_counter() - began
        time.sleep(_PAUSE_SECONDS if operation in _WRITES else 0)
        return seconds


def ways_in(homes: list[Home]) -> Iterator[tuple[str, list[Operations]]]:
    """A server keeps running once it has started, so what is measured alone comes first."""
    yield "command, alone", list(map(interfaces.command, homes))
    yield "hook, alone", list(map(interfaces.hook, homes))
    yield "Python", list(map(interfaces.python, homes))
    yield "stdio", list(map(interfaces.stdio, homes))
    yield "command, beside a server", list(map(interfaces.command, homes))
    yield "hook, beside a server", list(map(interfaces.hook, homes))
    servers = list(map(Served, homes))
    yield "HTTP", list(map(interfaces.http, servers))
    yield "REST", list(map(interfaces.rest, servers))
    yield "page", list(map(interfaces.page, servers))


def measure(engine: str, words: Words, options: argparse.Namespace) -> Iterator[Row]:
    with ExitStack() as stack:
        cluster = Cluster().create() if engine == "postgres" else None
        if cluster:
            stack.callback(cluster.remove)
        sizes = (options.size, 10 * options.size)
        subjects = [Subject(stack.enter_context(histories.empty_home(cluster)), words, size) for size in sizes]
        for interface, sides in ways_in([each.home for each in subjects]):
            for operation in sides[0]:
                if options.only and {operation, interface.partition(",")[0]}.isdisjoint(options.only):
                    continue
                # The first round loads what a running process keeps, and is not counted.
                _, *rounds = (
                    [each.seconds(operation, side[operation]) for each, side in zip(subjects, sides, strict=True)]
                    for _ in range(options.rounds + 1)
                )
                yield Row(operation, interface, engine, *map(median, zip(*rounds, strict=True)))


def bare_start() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 21), metavar="1-20")
    parser.add_argument("--engines", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"])
    parser.add_argument("--only", nargs="+", metavar="WORD")
    options = parser.parse_args()
    # As an installer does. Otherwise the figures would depend on PYTHONDONTWRITEBYTECODE.
    compileall.compile_dir(Path(remembrancer.__file__).parent, quiet=1)
    words = Words(options.data)
    rows = [row for engine in options.engines for row in measure(engine, words, options)]
    heading = f"{options.size:10,}{10 * options.size:10,}{'ratio':>7}"
    print(f"{'Slowest first, in ms':46}{heading}", *sorted(rows, key=lambda row: -row.larger), sep="\n")
    growers = sorted(rows, key=lambda row: -row.ratio)[:_GROWERS_SHOWN]
    print(f"\n{'What grows most':46}{heading}", *growers, sep="\n")
    print(f"\nA bare Python start takes {1000 * median(bare_start() for _ in range(15)):.1f} ms.")


if __name__ == "__main__":
    main()
