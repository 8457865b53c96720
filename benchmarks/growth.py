"""How the long jobs grow: each at one size and at ten times that, in seconds and in bytes written.

Usage: python -m benchmarks.growth DATA [CASE ...] [--scale 1] [--postgres] [--bytes-only]

The cases are chats, memories, notes, pass, forget and erase. Bytes are those that this process hands to the system, or
on PostgreSQL those of the server's log. macOS does not count them.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from statistics import median

import psutil

from benchmarks import histories
from benchmarks.histories import Words
from remembrancer.context import Context
from remembrancer.importing import importer
from remembrancer.memory import lifecycle, runs, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Draft
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night
from remembrancer.records.items import Memory
from remembrancer.upkeep import backups
from tests.support.postgres import Cluster

_BACKUPS = 7


class Bench:
    def __init__(self, words: Words, cluster: Cluster | None, scale: float) -> None:
        self.words, self.cluster, self._scale = words, cluster, scale
        # By job, and then by what is compared: the seconds, the CPU seconds and the megabytes of each try.
        self.costs: dict[str, dict[str, list[tuple[float, float, float]]]] = defaultdict(lambda: defaultdict(list))

    def sizes(self, usual: int) -> tuple[int, int]:
        return round(usual * self._scale), 10 * round(usual * self._scale)

    @contextmanager
    def store(self, lived_in: int = 0) -> Iterator[Context]:
        with histories.empty_home(self.cluster) as home:
            home.path.mkdir()
            ctx = home.context()
            if lived_in:
                histories.live_in(ctx, self.words, lived_in)
            yield ctx

    @contextmanager
    def measure(self, job: str, side: int) -> Iterator[None]:
        written, cpu, began = self._written(), time.process_time(), time.perf_counter()
        yield
        cost = time.perf_counter() - began, time.process_time() - cpu, (self._written() - written) / 1e6
        self.costs[job][f"{side:,}"].append(cost)

    def report(self, bytes_only: bool) -> None:
        for job, sides in self.costs.items():
            medians = [tuple(map(median, zip(*tries, strict=True))) for tries in sides.values()]
            print(f"{job}: {' and '.join(sides)}")
            for unit, values in zip(("s", "s of CPU", "MB"), zip(*medians, strict=True), strict=True):
                ratio = f", ratio {values[-1] / values[0]:.1f}" if len(values) > 1 and values[0] else ""
                if unit == "MB" or not bytes_only:
                    print(f"    {' and '.join(f'{each:,.3f}' for each in values)} {unit}{ratio}", flush=True)
        self.costs.clear()

    def _written(self) -> int:
        if self.cluster:
            return int(self.cluster.execute("SELECT pg_current_wal_insert_lsn() - '0/0'")[0][0])
        if not hasattr(psutil.Process, "io_counters"):
            return 0
        counters = psutil.Process().io_counters()
        return int(getattr(counters, "write_chars", counters.write_bytes))


def _import_and_undo(bench: Bench, what: str, usual: int, write: Callable[[Path, int, Words], None]) -> None:
    small, large = bench.sizes(usual)
    # What is loaded only once would flatter the ratio, so the small size has three tries.
    for size in (small, small, small, large):
        with bench.store() as ctx:
            source = ctx.settings.home.with_name(what if what == "notes" else f"{what}.json")
            write(source, size, bench.words)
            with bench.measure(f"Importing {what}", size):
                report = importer.import_path(ctx, source, importer.Options())
            with bench.measure(f"Undoing an import of {what}", size):
                undone = runs.undo(ctx, report.run_id)
            assert undone.removed >= 0.9 * size, undone


def chats(bench: Bench) -> None:
    _import_and_undo(bench, "messages", 6_000, lambda path, size, words: histories.write_chats(path, size / 400, words))


def memories(bench: Bench) -> None:
    _import_and_undo(bench, "memories", 2_000, histories.write_memories)


def notes(bench: Bench) -> None:
    _import_and_undo(bench, "notes", 200, histories.write_notes)


def nightly(bench: Bench) -> None:
    for size in bench.sizes(200):
        with bench.store() as ctx:
            histories.write_memories(source := ctx.settings.home.with_name("memories.json"), size, bench.words)
            importer.import_path(ctx, source, importer.Options())
            ctx.embeddings.model()
            with bench.measure("The pass, by imported memories", size):
                night.run(ctx)
    few, many = bench.sizes(40)
    for size, counts in zip(bench.sizes(1_000), ((few, many), (few,)), strict=True):
        with bench.store(size) as ctx, ExitStack() as stack:
            for count in counts:
                said = enumerate(bench.words.turns[count : 2 * count])
                message_log.log(ctx, [message_log.Line("assistant" if n % 2 else "user", text) for n, text in said])
                if count == few:
                    stack.enter_context(bench.measure(f"The pass over {few} new messages, by store", size))
                if len(counts) > 1:
                    stack.enter_context(bench.measure("The pass, by new messages", count))
                night.run(ctx)
                stack.close()


def forget(bench: Bench) -> None:
    with ExitStack() as stack:
        stores = {size: stack.enter_context(bench.store(size)) for size in bench.sizes(1_000)}
        for aside in bench.words.asides[:9]:
            for size, ctx in stores.items():
                saved = _said_and_saved(ctx, aside)
                with bench.measure("Forgetting what was said once, by store", size):
                    lifecycle.forget(ctx, saved)
        # The larger store also has ten times as many lines about these.
        for fact in bench.words.facts[:3]:
            for size, ctx in stores.items():
                with ctx.read() as tx:
                    [saved] = tx[Memory].ids(content=fact)
                with bench.measure("Forgetting what is often spoken of, by store", size):
                    lifecycle.forget(ctx, saved)


def _said_and_saved(ctx: Context, text: str) -> str:
    message_log.log(ctx, [message_log.Line("user", text)])
    saved = saving.save(ctx, Draft(content=text))
    ctx.embeddings.embed_small_backlog(ctx.caller.user)
    backlog.judge_all(ctx)
    return saved.memory.id


def erase(bench: Bench) -> None:
    if bench.cluster:
        return
    with ExitStack() as stack:
        stores = {count: stack.enter_context(bench.store(bench.sizes(3_000)[0])) for count in (0, _BACKUPS)}
        ids = {count: [_said_and_saved(ctx, each) for each in bench.words.asides[:5]] for count, ctx in stores.items()}
        megabytes = max(backups.create(stores[_BACKUPS]).size for _ in range(_BACKUPS)) / 1e6
        while ids[0]:
            for count, ctx in stores.items():
                # As in a server, whose worker does the rest.
                ctx.store.clear_backups_soon = lambda: None
                with bench.measure(f"The reply to an erase in {megabytes:.0f} MB, by backups", count):
                    lifecycle.erase(ctx, ids[count].pop())
                with bench.measure("Clearing the backups after it", count) if count else nullcontext():
                    ctx.store.engine.scrub()


CASES = {"chats": chats, "memories": memories, "notes": notes, "pass": nightly, "forget": forget, "erase": erase}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size.")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--bytes-only", action="store_true", help="For a busy machine.")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"There is no case {unknown.pop()!r}.")
    with ExitStack() as stack:
        cluster = Cluster().create() if options.postgres else None
        if cluster:
            stack.callback(cluster.remove)
        bench = Bench(Words(options.data), cluster, options.scale)
        for name in options.cases or CASES:
            CASES[name](bench)
            bench.report(options.bytes_only)


if __name__ == "__main__":
    main()
