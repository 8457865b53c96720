"""What the server adds to its two floors: a bare server on the same SDK, and the bare model.

Usage: python -m benchmarks.overhead [--memories 2000] [--starts 7]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import remembrancer
from benchmarks import servers, synthetic, tasks
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.upkeep import health

BARE_SERVER = """
import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def main():
    server = Server("bare")
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())

anyio.run(main)
"""
_TURN = 10


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def bulk_embedding(memory: remembrancer.Remembrancer, count: int) -> None:
    ctx, texts, embed = memory.context, synthetic.texts(count), memory.context.embeddings.model().embedder.embed
    bare = ours = judging = 0.0
    for start in range(0, count, 500):
        part = texts[start : start + 500]
        with ctx.write() as tx:
            for text in part:
                saving.save_checked(ctx, tx, Draft(content=text))
        bare, ours = bare + seconds(embed, part), ours + seconds(health.embed_backlog, ctx, bool)
        judging += seconds(memory.reindex)
    print(f"Embedding {count:,} memories: {ours:.1f} s, the bare model {bare:.1f} s, ratio {ours / bare:.2f}")
    print(f"That is {sum(map(len, texts)) / ours:,.0f} characters a second. Judging them: {judging:.1f} s")


def recall(memory: remembrancer.Remembrancer, home: Path) -> None:
    queries = [each.text for each in tasks.everyday(tasks.HERE / "everyday.json").questions]
    embed, whole, model = memory.context.embeddings.model().embedder.embed, [], []
    with servers.remembrancer(home=home) as server:
        server.json("recall", query="warm up")
        for start in range(0, len(queries), _TURN):
            whole += [server.call("recall", {"query": query}).seconds for query in queries[start : start + _TURN]]
            model += [seconds(embed, [query]) for query in queries[start : start + _TURN]]
        print(f"Resident memory: {server.resident_megabytes:.0f} MB")
    share = median(model) / median(whole)
    print(f"Recall: {1000 * median(whole):.1f} ms, of which the model {1000 * median(model):.1f} ms ({share:.0%})")


def handshake(home: Path, starts: int) -> None:
    ours, bare = [], []
    for _ in range(starts):
        with servers.remembrancer(home=home) as server:
            ours.append(server.handshake_seconds)
        with servers.started([sys.executable, "-c", BARE_SERVER], {}) as server:
            bare.append(server.handshake_seconds)
    print(
        f"Handshake: {median(ours):.2f} s, a bare server {median(bare):.2f} s, ratio {median(ours) / median(bare):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--starts", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home) as memory:
        bulk_embedding(memory, options.memories)
        recall(memory, Path(home))
        handshake(Path(home), options.starts)


if __name__ == "__main__":
    main()
