"""Whether recall finds the right thing: through the MCP tools of a real server, on a fresh store for each task.

Usage: python -m benchmarks.quality [DATA_FOLDER] [--only facts turns sittings everyday] [--conversations N]

Without a folder, only the project's own everyday sets run. A folder may hold `locomo/` and an `everyday.json`.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any, get_args

import remembrancer
from benchmarks import servers, tasks
from benchmarks.tasks import Entry, Task
from remembrancer.text.indexing.terms import terms
from remembrancer.text.sentences import language_of

# A measure's name, the kind of question, and its value from 0 to 1.
Result = tuple[str, str, float]
Ask = Callable[[str], list[Entry]]


def run(task: Task) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with servers.remembrancer("workspace" if task.benchmark == "sittings" else "companion", home) as server:
            load = {"turns": _log, "sittings": _store}.get(task.benchmark, _remember)
            ask = load(server, task.entries)
            _await_embedding(home)
            yield from judge(task, ask)
            if task.benchmark == "everyday":
                yield from _injection(task, home)
                yield from _corrections(task, server)


def judge(task: Task, ask: Ask) -> Iterator[Result]:
    for question in task.questions:
        hits = ask(question.text)
        for k in tasks.DEPTHS[task.benchmark]:
            share = question.share_found(hits[:k])
            if task.benchmark == "everyday":
                yield "first" if k == 1 else f"top {k}", question.kind, share > 0
            else:
                yield f"R@{k}", question.kind, share
    for question in task.unrelated:
        measure = "silence" if question.kind in tasks.SILENT else "silence if unknown"
        yield measure, question.kind, not ask(question.text)


def _remember(server: servers.Server, entries: list[Entry]) -> Ask:
    def save(entry: Entry) -> str:
        dated = {"valid_as_of": entry.date.isoformat()} if entry.date else {}
        return server.json("remember", content=entry.text, **dated)["data"]["id"]

    entry_of = {save(entry): entry for entry in entries}
    return lambda query: [entry_of[hit["id"]] for hit in server.json("recall", query=query)["data"]["hits"]]


def _log(server: servers.Server, entries: list[Entry]) -> Ask:
    entry_of = {}
    for number, (date, group) in enumerate(groupby(entries, lambda entry: entry.date)):
        turns = list(group)
        messages = [
            {"role": "user", "name": turn.speaker, "content": turn.text, "created_at": date.isoformat()}
            for turn in turns
        ]
        logged = server.json("log_conversation", messages=messages, conversation_id=f"sitting-{number}")["data"]
        entry_of |= dict(zip(logged["message_ids"], turns, strict=True))
    return lambda query: [entry_of[hit["message_id"]] for hit in server.json("recall", query=query)["data"]["excerpts"]]


def _store(server: servers.Server, entries: list[Entry]) -> Ask:
    entry_of = {server.json("store", content=each.text, tags=f"{each.date:%Y/%m/%d}")["id"]: each for each in entries}
    return lambda query: [entry_of[hit["id"]] for hit in server.json("recall", query=query, n_results=10)]


def _await_embedding(home: Path) -> None:
    with remembrancer.open(home) as memory:
        while True:
            with memory.context.read() as tx:
                if not tx.index.backlog():
                    return
            time.sleep(0.2)


def _injection(task: Task, home: Path) -> Iterator[Result]:
    entry_of = {entry.text: entry for entry in task.entries}
    with remembrancer.open(home) as memory:
        for question in task.questions:
            chosen = [entry_of[hit.item.content] for hit in memory.choose(question.text)]
            yield "injected", question.kind, question.share_found(chosen) > 0
        for question in task.unrelated:
            if question.kind in tasks.SILENT:
                yield "not injected", question.kind, not memory.choose(question.text)


def _corrections(task: Task, server: servers.Server) -> Iterator[Result]:
    """Among the other memories, ask with the words that a statement and its correction share."""

    def call(tool: str, **arguments: Any) -> Any:
        return server.json(tool, **arguments)["data"]

    for earlier, later in task.corrections:
        ids = [call("remember", content=text)["id"] for text in (earlier, later)]
        found = [hit["id"] for hit in call("recall", query=shared_words(earlier, later))["hits"]]
        yield "correction first", "update", found[:1] == ids[1:]
        kept = [
            [hit["id"] for hit in call("recall", query=text)["hits"]].count(id_)
            for text, id_ in zip((earlier, later), ids, strict=True)
        ]
        yield "both kept", "update", all(kept) and ids[0] != ids[1]
        for memory_id in ids:
            call("forget", id=memory_id)


def shared_words(earlier: str, later: str) -> str:
    if language_of(earlier) == "zh":
        return "".join(character for character in earlier if character in later)
    return " ".join(word for word in earlier.split() if set(terms(f"{later} {word}")) == set(terms(later)))


def chosen_tasks(data: Path | None, only: list[str], conversations: int | None) -> list[Task]:
    files = [tasks.HERE / "everyday.json", tasks.HERE / "everyday-held-out.json"]
    if data and (data / "everyday.json").exists():
        files[0] = data / "everyday.json"
    chosen = [tasks.everyday(file) for file in files]
    if data and only != ["everyday"]:
        chosen += list(tasks.conversations(data))[: conversations and 3 * conversations]
    return [task for task in chosen if task.benchmark in only]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--only", nargs="+", choices=get_args(tasks.Benchmark), default=get_args(tasks.Benchmark))
    parser.add_argument("--conversations", type=int, help="Use only the first few.")
    options = parser.parse_args()
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task in chosen_tasks(options.data, list(options.only), options.conversations):
        for measure, kind, value in run(task):
            values[f"{task.name if task.benchmark == 'everyday' else task.benchmark} {measure}"][kind].append(value)
    for name, by_kind in values.items():
        every = [value for each in by_kind.values() for value in each]
        kinds = ", ".join(f"{kind} {100 * mean(each):.0f}" for kind, each in sorted(by_kind.items()))
        print(f"{name:36} {100 * mean(every):5.1f}  of {len(every):4}  ({kinds})")


if __name__ == "__main__":
    main()
