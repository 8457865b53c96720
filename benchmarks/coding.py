"""What the hook adds to coding prompts, in a store with this repository's whole history and its docs.

    python -m benchmarks.coding FOLDER [--split held-out|tuning] [--show]

The store is built in FOLDER once. It also holds the private facts of `coding.json`, half of them in the project.
Each invented project's decisions are added to a copy of it. A `plain` prompt names its decision's matter in the usual
words, and an `oblique` one asks for something that the decision only turns out to bear on. A `naming` one
names what was chosen or rejected.
"""

import argparse
import inspect
import json
import random
import shutil
import tempfile
import uuid
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from remembrancer.memory.conversations.coding_sessions import CodingSession
from remembrancer.memory.conversations.injections import as_data
from remembrancer.memory.judging import backlog
from remembrancer.upkeep import health
from tests.support.filling import remember
from tests.support.home import Home
from training import corpus

ROOT = Path(__file__).parent.parent
CASES = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
PROJECT = "orchard"
CODE = inspect.getsource(argparse).splitlines()


def fill(ctx, memories):
    for content, project in memories:
        remember(ctx, content, project=project)
    health.embed_backlog(ctx, bool)
    backlog.judge_all(ctx)


def built_store(folder):
    home = Home(folder / "history")
    if not (home.path / "complete").exists():
        for source in (ROOT, ROOT / "docs"):
            home.run("import", source, "--project", PROJECT)
        with home.cleanup:
            fill(home.context(), [(case["memory"], PROJECT * (n % 4 > 1)) for n, case in enumerate(CASES["private"])])
        (home.path / "complete").touch()
    return home.path


@contextmanager
def with_decisions(store, project):
    with tempfile.TemporaryDirectory(dir=store.parent) as scratch:
        home = Home(shutil.copytree(store, Path(scratch, "home")))
        with home.cleanup:
            fill(ctx := home.context(), [(case["memory"], PROJECT) for case in project["decisions"]])
            yield ctx


def longer_prompts(project):
    """Some of the same prompts, with code pasted after them, and between two ordinary ones."""
    chance, ordinary = random.Random(0), project["ordinary"]
    cases = [(each, "") for each in ordinary[::3]] + [
        (each["prompt"], each["memory"]) for each in project["decisions"][::3]
    ]
    for prompt, wanted in cases:
        outcome = "prompts that get their decision" if wanted else "ordinary prompts that get nothing"
        start, (before, after) = chance.randrange(len(CODE) - 25), chance.sample(ordinary, 2)
        yield f"With code: {outcome}", "\n".join([prompt, "```", *CODE[start : start + 25], "```"]), wanted
        yield f"Among others: {outcome}", f"{before}. {prompt}. {after}", wanted


def measure(store, split, show):
    results, given_unasked = defaultdict(list), []

    def count(ctx, title, prompt, wanted, asked=False):
        # Each prompt opens a session, so that neither a briefing nor an earlier prompt has given its memory.
        block = CodingSession(ctx, uuid.uuid4().hex, PROJECT, is_logged=False).prompted(prompt)
        given_unasked.extend([] if asked else [block])
        results[title].append(is_right := holds(block, wanted) if wanted else not block)
        if show and not is_right:
            print(f"{prompt!r} wants {wanted!r}", *(f"    {line[:150]}" for line in block.splitlines()[2:-1]), sep="\n")
        return is_right

    for number, project in enumerate(each for each in CASES["projects"] if each["split"] == split):
        with with_decisions(store, project) as ctx:
            given_unasked.append(briefing := CodingSession(ctx, "briefing", PROJECT).brief())
            wording = project["wording"].capitalize()
            if project["wording"] == "plain":
                for title, prompt, wanted in longer_prompts(project):
                    count(ctx, title, prompt, wanted)
            for prompt in project["ordinary"]:
                count(ctx, f"{wording}: ordinary prompts that get nothing", prompt, "")
            for case in project["decisions"]:
                is_given = count(ctx, f"{wording}: prompts that get their decision", case["prompt"], case["memory"])
                results[f"{wording}: or had it in the briefing"].append(is_given or holds(briefing, case["memory"]))
                if "naming" in case:
                    count(ctx, "Prompts that name a tool, and get its decision", case["naming"], case["memory"])
            half = slice(split == "held-out", None if number == 0 else 0, 2)
            for case in CASES["history"][half]:
                count(ctx, "Questions that get the commit or page", case["prompt"], case["holds"])
            for case in (each for each in CASES["private"][half] if each["prompt"]):
                count(ctx, "Questions on private life that get the fact", case["prompt"], case["memory"], asked=True)
            for prompt, private in corpus.questions("dev").items() if number == 0 else ():
                if not private:
                    given_unasked.append(CodingSession(ctx, prompt, PROJECT, is_logged=False).prompted(prompt))
    results["Private facts given unasked"] = [
        holds("".join(given_unasked), each["memory"]) for each in CASES["private"]
    ]
    for title, found in results.items():
        print(f"{title}: {sum(found)} of {len(found)} ({sum(found) / len(found):.0%})")


def holds(block, wanted):
    return as_data(wanted).lower() in block.lower()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--show", action="store_true", help="Print each miss.")
    options = parser.parse_args()
    measure(built_store(options.folder), options.split, options.show)


if __name__ == "__main__":
    main()
