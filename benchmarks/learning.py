"""What the nightly pass learns with no chat model, and how its time grows.

    python -m benchmarks.learning DATA_FOLDER            precision and coverage on LoCoMo
    python -m benchmarks.learning DATA_FOLDER --growth N time for N messages, for 10 N, and for one more night

Precision is the share of the turns learned from that an observation cites. Coverage is the share of cited turns that
were learned from. The cues in `text/worth.py` were tuned on the conversations in `TUNED_ON` and on no others.
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import remembrancer
from benchmarks import locomo
from remembrancer.memory.conversations.message_log import Line
from remembrancer.nightly import night

TUNED_ON = ("26", "41", "43")
MESSAGES_PER_DAY = 25
ROUNDS = 5


def learned_turns(conversation: locomo.Conversation) -> set[str]:
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home, timezone="UTC", chat_url=None) as memory:
        turn_of = {}
        for sitting in conversation.sittings:
            logged = memory.log([Line("user", turn.text, turn.speaker, sitting.date) for turn in sitting.turns])
            turn_of |= {message.id: turn.id for message, turn in zip(logged.messages, sitting.turns, strict=True)}
        night.run(memory.context)
        return {turn_of[cited] for each in memory.memories(limit=100_000) for cited in each.source_message_ids}


def quality(conversations: list[locomo.Conversation]) -> None:
    for label, tuned in (("tuned on", True), ("held out", False)):
        chosen = [each for each in conversations if (each.name in TUNED_ON) == tuned]
        results = [(learned_turns(each), each.cited) for each in chosen]
        right = sum(len(learned & cited) for learned, cited in results)
        if chosen:
            precision = 100 * right / sum(len(learned) for learned, _ in results)
            coverage = 100 * right / sum(len(cited) for _, cited in results)
            names = ", ".join(each.name for each in chosen)
            print(f"{label} ({names}): precision {precision:.1f}, coverage {coverage:.1f}")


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
    parser.add_argument("--growth", type=int, metavar="N")
    arguments = parser.parse_args()
    if arguments.growth:
        growth(locomo.load(arguments.data), arguments.growth)
    else:
        quality(locomo.load(arguments.data))
