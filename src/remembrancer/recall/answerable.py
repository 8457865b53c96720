"""Signals of whether the store has anything to say to a query at all, read off its best passage and its intent."""

import math

from remembrancer.models.judging.judges import Intent
from remembrancer.recall.candidates import Candidates
from remembrancer.recall.signals import Signals, Values

# For an embedder that works while the judges do not.
_UNKNOWN_INTENT = Intent(0.1, 0.15, 0.25, 0.5)


def measure_answerable(found: Candidates, signals: Signals, totals: Values) -> dict[str, float]:
    held, best = found.statistics.holders, int(totals.argmax())

    def of_best(*names: str) -> float:
        return max((float(signals[name][best]) for name in names if name in signals), default=0.0)

    values = {
        "prior": 1.0,
        "best keywords": of_best("keywords", "related name") + of_best("word forms") + of_best("keywords nearby"),
        "all words": of_best("all words"),
        "unknown identifiers": 1 - of_best("identifiers") if found.query.identifiers else 0.0,
        "best subject": of_best("subject", "speaker"),
        "best date": of_best("date", "names date"),
        "date alone": of_best("date alone"),
        "known words": sum(term in held for term in found.rarity) / max(len(found.rarity), 1),
        "store size": math.log(min(found.statistics.passages, 1_000) + 20),
    }
    if found.meaning:
        intent = found.intent or _UNKNOWN_INTENT
        values |= {
            "best meaning": of_best("meaning"),
            "closest meaning": float(signals["meaning"].max()),
            "mean meaning": float(signals["meaning"].mean()),
            "best is talk": of_best("spoken"),
            "small talk": intent.small_talk,
            "general": intent.general,
            # A bare word or two tells the judges little of what is wanted.
            "bare words": float(found.query.is_bare) * (1 - intent.small_talk) * of_best("meaning"),
            "asks for a memory": intent.recall,
            # An outright question is close to its answer, while a request is far from what bears on it.
            "fits the question": intent.recall * (float(signals["meaning"].max()) + values["best keywords"]),
        }
    return values
