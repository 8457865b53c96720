"""The ranking's many signals, summed into the few reasons that a person can take in."""

from collections import defaultdict

# A signal counts towards the first reason that has a part of its name.
REASONS = {
    "surroundings": ("thread", "nearby", "before", "after", "earlier", "answers", "passage"),
    "meaning": ("meaning", "like the rest"),
    "keywords": ("keyword", "phrase", "word forms"),
    "date": ("date", "when"),
    "names": ("subject", "speaker", "related name"),
    "later": ("later", "outdated"),
    "recalled together": ("links",),
    "kind of text": ("",),
}
# These set the scale of relevance, and have no say in the order.
_SCALE = ("query:", "calibration")
_NOTICEABLE = 0.05


def summed(signals: dict[str, float]) -> dict[str, float]:
    """The strongest in favour first."""
    totals: dict[str, float] = defaultdict(float)
    for signal, weight in signals.items():
        if signal.startswith(_SCALE):
            continue
        totals[next(reason for reason, parts in REASONS.items() if any(part in signal for part in parts))] += weight
    ordered = sorted(totals.items(), key=lambda pair: -pair[1])
    return {reason: total for reason, total in ordered if abs(total) >= _NOTICEABLE}
