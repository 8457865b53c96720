"""What the hook adds to coding prompts, in a store with this repository's whole history and its docs.

    python -m benchmarks.coding FOLDER [--cases held-out|tuning|extra] [--show]

The store also holds every decision and private fact of `coding.json`, half of the private ones in the project.
It is built in FOLDER once. Thresholds are chosen on the tuning half of the prompts, and the other half is reported.
The `extra` cases are for tuning too. They are harder, and bring their own decisions.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from remembrancer.memory.conversations.coding_sessions import CodingSession
from remembrancer.memory.judging import backlog
from remembrancer.upkeep import health
from tests.support.filling import remember
from tests.support.home import Home

ROOT = Path(__file__).parent.parent
CASES = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
EXTRA = CASES | json.loads(Path(__file__).with_name("coding-extra.json").read_text("utf-8"))
PROJECT = "orchard"


def built_store(folder, every):
    home = Home(folder)
    if not (home.path / "complete").exists():
        for source in (ROOT, ROOT / "docs"):
            home.run("import", source, "--project", PROJECT)
        with home.cleanup:
            ctx = home.context()
            for case in every["decisions"]:
                remember(ctx, case["memory"], project=PROJECT)
            for number, case in enumerate(every["private"]):
                remember(ctx, case["memory"], project=PROJECT if number % 4 > 1 else "")
            health.embed_backlog(ctx, bool)
            backlog.judge_all(ctx)
        (home.path / "complete").touch()
    return home.path


def measure(ctx, every, half, show):
    given_unasked = []

    def count(title, cases, is_right, asked=False):
        right = 0
        for prompt, wanted in cases:
            # Each prompt opens a session, so that neither a briefing nor an earlier prompt has given its memory.
            block = CodingSession(ctx, f"{title} {prompt}"[:150], PROJECT, is_logged=False).prompted(prompt)
            given_unasked.extend([] if asked else [block])
            right += is_right(block, wanted)
            if show and not is_right(block, wanted):
                print(f"    {prompt!r}", *(f"      {line[:150]}" for line in block.splitlines()[2:-1]), sep="\n")
        print(f"{title}: {right} of {len(cases)} ({right / len(cases):.0%})")

    def holds(block, wanted):
        return wanted.lower() in block.lower()

    def pairs(name, key):
        return [(case["prompt"], case[key]) for case in every[name][half] if case["prompt"]]

    count(
        "Ordinary prompts that get nothing",
        [(each, "") for each in every["ordinary"][half]],
        lambda block, _: not block,
    )
    count("Prompts that get the decision they touch", pairs("decisions", "memory"), holds)
    count("Questions that get the commit or page", pairs("history", "holds"), holds)
    count("Questions on private life that get the fact", pairs("private", "memory"), holds, asked=True)
    given_unasked.append(briefing := CodingSession(ctx, "briefing", PROJECT).brief())
    leaked = [case["memory"] for case in every["private"] if case["memory"] in "\n".join(given_unasked)]
    print(f"Private facts given unasked: {len(leaked)} of {len(every['private'])}", *leaked, sep="\n    ")
    if show:
        print(briefing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", choices=["held-out", "tuning", "extra"], default="held-out")
    parser.add_argument("--show", action="store_true", help="Print each miss, and the briefing.")
    options = parser.parse_args()
    name, every = ("extra", EXTRA) if options.cases == "extra" else ("coding", CASES)
    store = built_store(options.folder / name, every)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        home = Home(shutil.copytree(store, Path(scratch, "home")))
        with home.cleanup:
            ctx = home.context()
            ctx.embeddings.model()
            measure(ctx, every, slice(options.cases == "held-out", None, 2), options.show)


if __name__ == "__main__":
    main()
