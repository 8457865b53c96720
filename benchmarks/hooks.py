"""What a prompt's hook costs, in bare Python starts: beside each kind of server, and alone.

Usage: python -m benchmarks.hooks [--memories 2000] [--prompts 40] [--cpu-only]

CPU time is that of the hook and the server together, so it counts what the server does after it has answered, such as
embedding the logged line. It is not shown on Windows, which does not report a child's.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import mean, median, quantiles

import psutil

import remembrancer
from benchmarks import synthetic, tasks
from remembrancer.channel.asking import notes
from remembrancer.connect.launch import Launch
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft

TARGET = 4
_PROMPTS_ALONE = 5
# A person does not type while the last line is being embedded.
_PAUSE_SECONDS = 0.15


def filled(home: Path, count: int) -> Launch:
    with remembrancer.open(home) as memory:
        ctx = memory.context
        with ctx.write() as tx:
            for number, text in enumerate(synthetic.texts(count)):
                saving.save_checked(ctx, tx, Draft(content=text, project=("orchard", "billing", "")[number % 3]))
        memory.reindex()
        return Launch(home, ctx.settings.cache, client="claude-code")


@contextmanager
def running(launch: Launch, *command: str) -> Iterator[psutil.Process]:
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "env": os.environ | launch.environment}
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


def cost(command: list[str], stdin: str = "") -> tuple[float, float, str]:
    """Seconds on the clock, seconds of CPU, and the output."""
    began, cpu_began = time.perf_counter(), _children_cpu()
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=True)
    if done.stderr:
        sys.exit(done.stderr)
    return time.perf_counter() - began, _children_cpu() - cpu_began, done.stdout


def _children_cpu() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(name: str, launch: Launch, server: psutil.Process | None, prompts: list[str], cpu_only: bool) -> None:
    folder = launch.home.parent / "orchard"
    (folder / ".git").mkdir(parents=True, exist_ok=True)

    def event(prompt: str) -> str:
        fields = {"hook_event_name": "UserPromptSubmit", "session_id": name, "cwd": str(folder), "prompt": prompt}
        return json.dumps(fields)

    for _ in range(3 if server else 1):
        cost(launch.hook, event("Is the model loaded by now?"))
        time.sleep(1)
    clock, cpu, added = defaultdict(list), defaultdict(list), 0
    server_began = sum(server.cpu_times()[:2]) if server else 0
    for prompt in prompts:
        for what, command in (("bare", [sys.executable, "-c", "pass"]), ("hook", launch.hook)):
            seconds, cpu_seconds, output = cost(command, event(prompt))
            clock[what].append(seconds)
            cpu[what].append(cpu_seconds)
            added += bool(output)
        time.sleep(_PAUSE_SECONDS)
    in_server = (sum(server.cpu_times()[:2]) - server_began) / len(prompts) if server else 0

    print(f"{name}: {len(prompts)} prompts, {added} with memories added")
    if not cpu_only:
        bare, hook = median(clock["bare"]), median(clock["hook"])
        slow = quantiles(clock["hook"], n=10, method="inclusive")[-1]
        print(f"  clock  {1000 * hook:.0f} ms, or {hook / bare:.1f} starts of {1000 * bare:.1f} ms", end="")
        print(f"; nine in ten within {slow / bare:.1f}")
    if bare := mean(cpu["bare"]):
        hook = mean(cpu["hook"])
        print(f"  CPU    {1000 * hook:.0f} ms in the hook and {1000 * in_server:.0f} ms in the server", end="")
        print(f", or {hook / bare:.1f} + {in_server / bare:.1f} starts of {1000 * bare:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--prompts", type=int, default=40)
    parser.add_argument("--cpu-only", action="store_true", help="For a busy machine.")
    options = parser.parse_args()
    prompts = [each.text for each in tasks.everyday(tasks.HERE / "everyday.json").questions][: options.prompts]
    print(f"{options.memories:,} memories. The target beside a server is {TARGET} starts on the clock.")
    # As an installer does. Otherwise the figure would depend on PYTHONDONTWRITEBYTECODE.
    compileall.compile_dir(Path(remembrancer.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        launch = filled(Path(folder, "home"), options.memories)
        for name, command in (("Beside mcp", ["mcp"]), ("Beside serve", ["serve", "--port", "0"]), ("Alone", [])):
            with running(launch, *command) if command else nullcontext() as server:
                measure(name, launch, server, prompts if command else prompts[:_PROMPTS_ALONE], options.cpu_only)


if __name__ == "__main__":
    main()
