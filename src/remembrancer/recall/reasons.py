"""The ranking's many signals, summed into the few reasons that a person can take in."""

import math
from collections import defaultdict

# Each signal that has a say in the order, under its reason.
REASONS = {
    "surroundings": (
        *("keywords before", "keywords nearby", "keywords in thread", "thread size", "answers keywords"),
        *("meaning in thread", "answers meaning", "meaning after"),
    ),
    "meaning": ("meaning", "meaning margin", "meaning of keywords", "like the rest", "vague"),
    "keywords": ("keywords", "several keywords", "all words", "named outright", "identifiers", "phrase", "word forms"),
    "date": ("date", "near date", "names date", "says when", "date alone"),
    "names": ("subject", "speaker", "related name"),
    "later": ("later",),
    "recalled together": ("links",),
    "kind of text": ("length", "same script", "spoken", "reply", "ends in a question", "curt", "derived"),
}
_REASON_OF = {signal: reason for reason, signals in REASONS.items() for signal in signals}
OTHER = "other"
_POINTS = 10


def points(signals: dict[str, float]) -> dict[str, int]:
    """The strongest in favour first. Of two hits of one ranking, the later never has the larger sum."""
    totals: dict[str, float] = defaultdict(float)
    for signal, weight in signals.items():
        # What all hits of a query share says nothing of their order.
        if signal != "calibration" and not signal.startswith("query: "):
            totals[_REASON_OF.get(signal, OTHER)] += _POINTS * weight
    whole = {reason: math.floor(total) for reason, total in totals.items()}
    # Rounded so that the parts add up to the rounded sum.
    spare = round(sum(totals.values())) - sum(whole.values())
    for reason in sorted(totals, key=lambda reason: whole[reason] - totals[reason])[:spare]:
        whole[reason] += 1
    return {reason: count for reason, count in sorted(whole.items(), key=lambda pair: -pair[1]) if count}
