"""What a prompt's hook and the everyday commands cost, in bare Python starts: beside each kind of server, and alone.

Usage: python -m benchmarks.commands [--memories 2000] [--runs 20]

The hook gets coding prompts, and then questions about private life, for which it searches further.

The CPU columns are for a busy machine. The server's includes what it does after it has answered, such as embedding the
logged line. They are empty on Windows, which does not report a child's CPU time.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

import psutil

import remembrancer
from benchmarks import synthetic, tasks
from remembrancer.channel.asking import notes
from remembrancer.connect.launch import Launch
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.judging import backlog

# In starts, beside a server and alone.
TARGETS = {
    "hook, work": (4, None),
    "hook, life": (4, None),
    "recall": (10, 22),
    "remember": (10, 22),
    "list": (12, 12),
    "--version": (4, 4),
}
# Ordinary prompts, and those that touch a decision, in turns.
_PROJECTS = json.loads((tasks.HERE / "coding.json").read_bytes())["projects"]
_WORK = [prompt for each in _PROJECTS for prompt in (each["ordinary"][-1], each["decisions"][0]["prompt"])]
_SERVERS = {"Beside mcp": ["mcp"], "Beside serve": ["serve", "--port", "0"], "Alone": []}
# A person does not type while the last line is being embedded.
_PAUSE_SECONDS = 0.15


class Cost(NamedTuple):
    """In seconds."""

    clock: float
    cpu: float


def filled(home: Path, count: int) -> Launch:
    with remembrancer.open(home) as memory:
        ctx = memory.context
        with ctx.write() as tx:
            for number, text in enumerate(synthetic.texts(count)):
                saving.save_checked(ctx, tx, Draft(content=text, project=("orchard", "billing", "")[number % 3]))
        memory.reindex()
        # As in a store that has been in use for a while. Otherwise every recall would first wait for the judges.
        backlog.judge_all(ctx)
        return Launch(home, ctx.settings.cache, client="claude-code")


@contextmanager
def running(launch: Launch, *command: str) -> Iterator[psutil.Process]:
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with psutil.Popen([*launch.server[:-1], *command], **options) as server:
        try:
            while not notes(str(launch.home)):
                if server.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()
    for note in notes(str(launch.home)):
        Path(note).unlink()


def cost(command: list[str], stdin: str = "") -> Cost:
    began, cpu_began = time.perf_counter(), _children_cpu()
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=True)
    # A hook that fails still exits with 0.
    if done.stderr and "hook" in command:
        sys.exit(done.stderr)
    return Cost(time.perf_counter() - began, _children_cpu() - cpu_began)


def _children_cpu() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(launch: Launch, server: psutil.Process | None, questions: list[str], facts: list[str]) -> None:
    folder, program = launch.home.parent / "orchard", launch.server[:-1]
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": uuid.uuid4().hex, "cwd": str(folder)}
    # For each, the command and its input in every run. The first run is not counted, and waits for the server's model.
    runs = {
        "hook, work": [(launch.hook, json.dumps(event | {"prompt": each})) for each in _WORK[: len(questions)]],
        "hook, life": [(launch.hook, json.dumps(event | {"prompt": each})) for each in questions],
        "recall": [([*program, "recall", each], "") for each in questions],
        "remember": [([*program, "remember", each], "") for each in facts],
        "list": [([*program, "list"], "")] * len(questions),
        "--version": [([*program, "--version"], "")] * len(questions),
    }
    for name, (first, *counted) in runs.items():
        cost(*first)
        time.sleep(1)
        bare, own, server_began = [], [], _cpu_of(server)
        for run in counted:
            bare.append(cost([sys.executable, "-c", "pass"]))
            own.append(cost(*run))
            time.sleep(_PAUSE_SECONDS)
        in_server = (_cpu_of(server) - server_began) / len(counted)
        start, clock = median(each.clock for each in bare), [each.clock for each in own]
        slow = quantiles(clock, n=10, method="inclusive")[-1]
        cells = [f"{1000 * median(clock):.0f}", f"{median(clock) / start:.1f}", f"{slow / start:.1f}"]
        cells.append(str(TARGETS[name][server is None] or ""))
        if start_cpu := mean(each.cpu for each in bare):
            cells += [f"{mean(each.cpu for each in own) / start_cpu:.1f}", f"{in_server / start_cpu:.1f}"]
        print_row(name, *cells)


def _cpu_of(server: psutil.Process | None) -> float:
    return sum(server.cpu_times()[:2]) if server else 0


def print_row(name: str, *cells: str) -> None:
    print(f"{name:<14}", *(f"{cell:>11}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=20, help="Of each command, from 2 to 40.")
    options = parser.parse_args()
    everyday, size = json.loads((tasks.HERE / "everyday.json").read_bytes()), options.runs + 1
    questions, facts = ([each["text"] for each in everyday[part]] for part in ("questions", "memories"))
    print(f"{options.memories:,} memories, the median of {options.runs} runs")
    # As an installer does. Otherwise the figure would depend on PYTHONDONTWRITEBYTECODE.
    compileall.compile_dir(Path(remembrancer.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        launch = filled(Path(folder, "home"), options.memories)
        os.environ.update(launch.environment)
        for number, (name, command) in enumerate(_SERVERS.items()):
            print_row(f"\n{name:<14}", "ms", "starts", "9 in 10", "target", "own CPU", "server CPU")
            with running(launch, *command) if command else nullcontext() as server:
                measure(launch, server, questions[:size], facts[number * size :][:size])


if __name__ == "__main__":
    main()
