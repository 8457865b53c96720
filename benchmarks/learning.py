"""What the nightly pass learns with no chat model, and how its time grows.

    python -m benchmarks.learning DATA_FOLDER            precision and coverage on Memora and LoCoMo
    python -m benchmarks.learning DATA_FOLDER --tuned    this or --junk, on the parts that thresholds were chosen on
    python -m benchmarks.learning DATA_FOLDER --junk     all that is learned from real sittings, to be read
    python -m benchmarks.learning DATA_FOLDER --growth N time for N messages, for 10 N, and for one more night

Memora (Uddin et al., ACL 2026): precision is the share of learned memories that cite a lasting line, and coverage is
the share of preference and goal sittings with such a memory. LoCoMo: precision is the share of the turns learned from
that an observation cites, and coverage is the share of cited turns that were learned from. The real sittings are
those of LongMemEval (Wu et al., ICLR 2025) that came from people's own chats.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import remembrancer
from benchmarks import locomo, tasks
from remembrancer.memory.conversations.message_log import Line
from remembrancer.nightly import night

TUNED_ON = ("26", "41", "43")
# The sentence judge was trained on the first two.
TUNED_PERSONAS, REPORTED_PERSONAS = slice(2, 3), slice(3, None)
MESSAGES_PER_DAY = 25
ROUNDS = 5
# A line, as the number of its sitting and its own number in that.
Place = tuple[int, int]


def learn(sittings: Sequence[Sequence[Line]]) -> list[tuple[str, set[Place]]]:
    """Each memory that a pass over these sittings learns, with the lines that it cites."""
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home, timezone="UTC", chat_url=None) as memory:
        places = {}
        for number, lines in enumerate(sittings):
            logged = memory.log(lines, conversation_id=f"sitting {number}").messages
            places |= {message.id: (number, message.position) for message in logged}
        night.run(memory.context)
        learned = memory.memories(limit=100_000)
        return [(each.content, {places[cited] for cited in each.source_message_ids}) for each in learned]


def on_memora(personas: list[Any]) -> None:
    learned = right = wanted = covered = 0
    for sittings in personas:
        lasting = {
            (n, at) for n, each in enumerate(sittings) for at, turn in enumerate(each["turns"]) if turn["lasting"]
        }
        cited = [places & lasting for _, places in learn([_lines(each["turns"], each["date"]) for each in sittings])]
        telling = {n for n, each in enumerate(sittings) if each["kind"] in ("preference", "goal")}
        learned, right, wanted = learned + len(cited), right + sum(map(bool, cited)), wanted + len(telling)
        covered += len(telling & {n for places in cited for n, _ in places})
    _show(f"Memora, {len(personas)} personas", right, learned, covered, wanted)


def on_locomo(conversations: list[locomo.Conversation]) -> None:
    learned = right = wanted = 0
    for each in conversations:
        lines = [[Line("user", turn.text, turn.speaker, one.date) for turn in one.turns] for one in each.sittings]
        turns = {each.sittings[n].turns[at].id for _, places in learn(lines) for n, at in places}
        learned, right, wanted = learned + len(turns), right + len(turns & each.cited), wanted + len(each.cited)
    _show(f"LoCoMo {', '.join(each.name for each in conversations)}", right, learned, right, wanted)


def junk(data: Path, *, tuned: bool) -> None:
    sittings = (each for question in tasks.lines(data / "longmemeval.jsonl.gz") for each in question["sittings"])
    real = {repr(each["turns"]): each for each in sittings if each["real"] and each["turns"]}
    tuned_on = {key for seed in (0, 1) for key in random.Random(seed).sample(list(real), 250)}
    chosen = [each for key, each in real.items() if (key in tuned_on) == tuned]
    # Only a reply's ending is read, and whether it is long. Embedding the rest would take most of the time.
    turns = [
        [each | {"content": each["content"][-600:]} if each["role"] != "user" else each for each in one["turns"]]
        for one in chosen
    ]
    learned = learn([_lines(some, one["at"]) for some, one in zip(turns, chosen, strict=True)])
    for content, places in sorted(learned, key=lambda each: min(each[1])):
        print(min(places), content)
    prompts = sum(turn["role"] == "user" for some in turns for turn in some)
    print(f"{len(learned)} memories from {prompts:,} prompts in {len(chosen)} sittings")


def _lines(turns: list[Any], when: str) -> list[Line]:
    return [Line(turn["role"], turn["content"], None, tasks.moment(when)) for turn in turns if turn["content"].strip()]


def _show(name: str, right: int, learned: int, covered: int, wanted: int) -> None:
    precision, coverage = f"{100 * right / learned:.1f} of {learned}", f"{100 * covered / wanted:.1f} of {wanted}"
    print(f"{name}: precision {precision}, coverage {coverage}", flush=True)


def growth(conversations: list[locomo.Conversation], size: int) -> None:
    turns = [turn for each in conversations for sitting in each.sittings for turn in sitting.turns]
    # Past the end of the data, other speakers say the same things, so that there is still as much to learn.
    lines = [
        (turn.text, f"{turn.speaker} {at // len(turns)}") for at, turn in enumerate(islice(cycle(turns), 11 * size))
    ]
    # The sizes take turns, so that a slow spell of the machine falls on both.
    rounds = [[_passes(lines[:messages], lines[-100:]) for messages in (size, 10 * size)] for _ in range(ROUNDS)]
    for messages, (backlog, later) in zip((size, 10 * size), np.median(rounds, axis=0), strict=True):
        print(f"{messages:>7,} messages: {backlog:.2f} s; then a night of 100: {later:.2f} s")


def _passes(backlog: list[tuple[str, str]], later: list[tuple[str, str]]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home, timezone="UTC", chat_url=None) as memory:
        first = datetime.now(UTC) - timedelta(days=len(backlog) // MESSAGES_PER_DAY + 3)
        for day, start in enumerate(range(0, len(backlog), MESSAGES_PER_DAY)):
            _log(memory, backlog[start : start + MESSAGES_PER_DAY], first + timedelta(days=day))
        seconds = _timed_pass(memory)
        _log(memory, later, datetime.now(UTC) - timedelta(days=1))
        return seconds, _timed_pass(memory)


def _log(memory: remembrancer.Remembrancer, lines: list[tuple[str, str]], when: datetime) -> None:
    memory.log([Line("user", text, speaker, when) for text, speaker in lines])


def _timed_pass(memory: remembrancer.Remembrancer) -> float:
    began = time.perf_counter()
    night.run(memory.context)
    return time.perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--junk", action="store_true")
    parser.add_argument("--growth", type=int, metavar="N")
    arguments = parser.parse_args()
    if arguments.growth:
        growth(locomo.load(arguments.data), arguments.growth)
    elif arguments.junk:
        junk(arguments.data, tuned=arguments.tuned)
    else:
        everyone = list(tasks.lines(arguments.data / "memora.jsonl.gz"))
        on_memora(everyone[TUNED_PERSONAS if arguments.tuned else REPORTED_PERSONAS])
        on_locomo([each for each in locomo.load(arguments.data) if (each.name in TUNED_ON) == arguments.tuned])
