"""The ranking's many signals, summed into the few reasons that a person can take in."""

from collections import defaultdict

# Each signal that has a say in the order, under its reason. The others only set the scale of relevance.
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
_NOTICEABLE = 0.05


def summed(signals: dict[str, float]) -> dict[str, float]:
    """The strongest in favour first."""
    totals: dict[str, float] = defaultdict(float)
    for signal, weight in signals.items():
        if reason := _REASON_OF.get(signal):
            totals[reason] += weight
    ordered = sorted(totals.items(), key=lambda pair: -pair[1])
    return {reason: total for reason, total in ordered if abs(total) >= _NOTICEABLE}
