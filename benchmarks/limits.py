"""Whether awkward input just below a limit takes linear time, and input past it is refused quickly.

Usage: python -m benchmarks.limits [--fraction 1]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import remembrancer
from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.text import dates, entities, secrets, spoken
from remembrancer.text.indexing import passages, terms

NOW = datetime(2026, 3, 9, tzinfo=UTC)
# Each is repeated to fill the input.
PATTERNS = [
    *("a", "a ", " ", "\n", "1", "1-", "a.", "Aa ", "A_b", "猫", "上周", "三", "May 7 ", "last ", "I am "),
    *(
        "A: b\n",
        "password is ",
        "sk-",
        "eyJ",
        "://a:",
        "-----BEGIN RSA PRIVATE KEY-----",
        "```\n",
        "<a>",
        '"',
        "e\u0301",
    ),
]
FUNCTIONS: dict[str, Callable[[str], object]] = {
    "dates": partial(dates.find_periods, now=NOW),
    "secrets": secrets.mask_secrets,
    "passages": passages.split_passages,
    "terms": terms.terms,
    "repeats": terms.same_words,
    "entities": entities.find_entities,
    "own words": spoken.own_words,
    "typed text": spoken.typed,
}


def seconds(function: Callable[[str], object], pattern: str, length: int) -> float:
    text = "x " + (pattern * (length // len(pattern) + 1))[: length - 4] + " x"
    started = time.process_time()
    with suppress(InvalidInput):
        function(text)
    return time.process_time() - started


def report(name: str, function: Callable[[str], object], limit: int) -> None:
    function("warm up " + "x1" * 20)
    times = {each: (seconds(function, each, limit // 10), seconds(function, each, limit)) for each in PATTERNS}
    slowest = max(times, key=lambda each: times[each][1])
    # Below a few milliseconds the ratio is noise.
    growth = max(full / max(tenth, 0.002) for tenth, full in times.values())
    print(
        f"{name:<12} slowest {times[slowest][1]:5.2f} s on {slowest!r:<12} at most {growth:4.1f}x the time of a tenth"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fraction", type=float, default=1, help="of each limit")
    content, query = (
        int(parser.parse_args().fraction * n) for n in (limits.CONTENT_CHARACTERS, limits.QUERY_CHARACTERS)
    )
    for name, function in FUNCTIONS.items():
        report(name, function, content)
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home, embedding_model="./none") as memory:
        calls: dict[str, tuple[Callable[[str], object], int]] = {
            "recall": (memory.recall, query),
            "remember": (memory.remember, content),
            "log": (lambda text: memory.log([remembrancer.Line("user", text)]), content),
        }
        for name, (call, limit) in calls.items():
            report(name, call, limit)
            print(f"{'':<12} 50 million characters refused in {seconds(call, 'a ', 50_000_000) * 1000:.2f} ms")


if __name__ == "__main__":
    main()
