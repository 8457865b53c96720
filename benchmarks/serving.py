"""Throughput of `serve` with 1 and with 32 clients, and the admin page's speed as the store grows.

Usage: python -m benchmarks.serving clients [--clients 32] [--seconds 10] [--postgres]
       python -m benchmarks.serving pages [--small 1000] [--large 100000] [--postgres]

Stores are filled in bulk with variations on the everyday set, over three years and 400 names, half of them in 12
projects. Their judgements and vectors are the real model's for the sentence that each varies, with noise added to the
vectors. Queries use the real model.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from datetime import timedelta
from itertools import product
from pathlib import Path

import httpx2
import mcp
import numpy as np
import psutil
from mcp.client.streamable_http import streamable_http_client

from remembrancer.context import Context
from remembrancer.memory import saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.records.items import TYPES, Memory
from remembrancer.storage.index.indexer import encode_vectors
from tests.support.home import Home
from tests.support.postgres import Cluster
from tests.support.serving import Served, bearer

FACTS = [each["text"] for each in json.loads(Path(__file__).with_name("everyday.json").read_bytes())["memories"]]
BATCH = 500
JUDGED = ("topic", "private", "sensitive", "need")
PAGES = [
    *("", "/told/companion", "/told/coding", "/told/coding?project=p11", "/search?q=who+is+my+dentist"),
    *("/names", "/names?entity=Name1", "/names?entity=Name12", "/names?entity=my+sister", "/names?entity=ame3"),
    *(
        "/name-suggestions?entity=ame",
        "/conversations",
        "/memories",
        "/memories?cursor={cursor}",
        "/memories?type=goal",
        "/memories?project=p11",
        "/memories?show=pinned",
    ),
    *("/memories?show=archived", "/memories?q=who+is+my+dentist", "/memories/{id}", "/diary", "/review", "/moments"),
    *("/words", "/notebook", "/map", "/map?entity=Name1", "/map?entity=Name12"),
    *("/insights", "/insights?q=who+is+my+dentist", "/settings"),
]
# The tools that clients call, in these shares. Browsing needs no model, so it shows the server's own cost.
MIXES = {"recalling": ["recall", "recall", "recall", "remember"], "browsing": ["list_memories", "wake_up"]}


def fill(ctx: Context, count: int) -> None:
    pick, noise, now = random.Random(0), np.random.default_rng(0), ctx.now()
    vectors = ctx.embeddings.model().embedder.embed(FACTS)
    judgements = ctx.embeddings.judges.get().memories(FACTS)
    ctx.embeddings.switch_model(ctx.caller.user)

    def memory(number: int) -> Memory:
        names = [f"Name{int(pick.paretovariate(0.6)) % 400}" for _ in range(2)]
        text = f"{FACTS[number % len(FACTS)]} ({number})"
        project = f"p{pick.randrange(12)}" if pick.random() < 0.5 else ""
        kind = pick.choice(TYPES)
        # A profile shows every boundary, as it does every pin, so a store of any size has a few of each.
        kind = "note" if kind == "boundary" and number >= 200 else kind
        draft = Draft(content=text, type=kind, project=project, entities=tuple(names))
        return replace(
            saving.new_memory(ctx, draft),
            created_at=now - timedelta(days=1095 * number / count),
            status="archived" if number % 20 == 19 else "active",
            pin_priority=1 if number < 10 else None,
            digested=True,
            judged=True,
            **{name: getattr(judgements[number % len(FACTS)], name) for name in JUDGED},
        )

    for start in range(0, count, BATCH):
        memories = [memory(number) for number in range(start, min(start + BATCH, count))]
        with ctx.write() as tx:
            tx[Memory].put(*memories)
            entity_graph.refresh_mentions(tx, memories)
            waiting = tx.index.waiting(2 * BATCH)
            near = vectors[[int(each.text.rpartition("(")[2].partition(")")[0]) % len(FACTS) for each in waiting]]
            codes = encode_vectors(near + noise.normal(0, 0.01, near.shape).astype(np.float32))
            tx.index.add_vectors({each.number: code for each, code in zip(waiting, codes, strict=True)})
    message_log.log(ctx, [message_log.Line("user", fact) for fact in FACTS[:10]])


def serve(stack: ExitStack, cluster: Cluster | None, count: int) -> Served:
    database = cluster.new_database() if cluster else None
    home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home", cluster and cluster.url(database))
    stack.enter_context(home.cleanup)
    fill(home.context(), count)
    if cluster:
        cluster.execute("ANALYZE", database)
    return Served(home)


def time_pages(servers: list[Served], repeats: int) -> None:
    """The servers take turns, so that noise on the machine reaches both alike. Their CPU time feels it least."""
    browsers = [server.http() for server in servers]
    lists = [server.http(server.key()).get("/api/memories").json() for server in servers]
    places = [{"id": each["memories"][0]["id"], "cursor": each["next_cursor"]} for each in lists]
    for browser, server in zip(browsers, servers, strict=True):
        browser.get(server.link)
    print(f"{'median ms':36}{'small':>8}{'large':>8}{'ratio':>8}{'mean CPU ms: small':>22}{'large':>8}{'ratio':>8}")
    for page in PAGES:
        samples: list[list[float]] = [[], []]
        cpu_before = {server: cpu_seconds(server) for server in servers}
        for _ in range(repeats):
            for browser, place, times in zip(browsers, places, samples, strict=True):
                times.append(browser.get("/admin" + page.format(**place)).raise_for_status().elapsed.total_seconds())
        small, large = (1000 * statistics.median(times) for times in samples)
        print(f"{'/admin' + page:36}{small:8.1f}{large:8.1f}{large / small:8.2f}", end="")
        small, large = (1000 * (cpu_seconds(server) - before) / repeats for server, before in cpu_before.items())
        print(f"{small:22.1f}{large:8.1f}{large / small:8.2f}")


async def time_clients(server: Served, mix: str, count: int, seconds: float) -> None:
    """Each official client asks without pause."""
    outcomes, waits, key = Counter[str](), [], server.key()

    async def work(client: mcp.Client, number: int) -> None:
        pick = random.Random(number)
        while (started := time.perf_counter()) < deadline:
            fact = f"{pick.choice(FACTS)} ({pick.randrange(10**9)})"
            tool = pick.choice(MIXES[mix])
            arguments = {"remember": {"content": fact}, "recall": {"query": fact}}.get(tool, {})
            try:
                result = await client.call_tool(tool, arguments)
                degraded = '"notice":"' in result.content[0].text
                outcomes["errors" if result.is_error else "with a notice" if degraded else "ok"] += 1
            except Exception:
                outcomes["errors"] += 1
            waits.append(time.perf_counter() - started)

    async with AsyncExitStack() as stack:
        clients = []
        for _ in range(count):
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=bearer(key), timeout=60, trust_env=False))
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            clients.append(await stack.enter_async_context(mcp.Client(transport)))
        began, cpu_before = time.perf_counter(), cpu_seconds(server)
        deadline = began + seconds
        await asyncio.gather(*(work(client, count + number) for number, client in enumerate(clients)))
        rate = len(waits) / (time.perf_counter() - began)
    middle, slow = 1000 * np.percentile(waits, [50, 95])
    cpu = 1000 * (cpu_seconds(server) - cpu_before) / len(waits)
    print(f"{mix:10}{count:3} clients: {rate:6.1f} calls/s, median {middle:.0f} ms, p95 {slow:.0f} ms", end=", ")
    print(f"server CPU {cpu:.1f} ms a call, {dict(outcomes)}")


def cpu_seconds(server: Served) -> float:
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["clients", "pages"])
    for name, default in {"small": 1_000, "large": 100_000, "repeats": 15, "clients": 32, "seconds": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        cluster = Cluster().create() if options.postgres else None
        if cluster:
            stack.callback(cluster.remove)
        small = serve(stack, cluster, options.small)
        if options.what == "pages":
            time_pages([small, serve(stack, cluster, options.large)], options.repeats)
        else:
            for mix, count in product(MIXES, (1, options.clients) * 2):
                asyncio.run(time_clients(small, mix, count, options.seconds))


if __name__ == "__main__":
    main()
