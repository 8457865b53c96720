"""Signals of whether the store has anything to say to a query at all, read off its best passage and its wording."""

import math

from remembrancer.recall.candidates import Candidates
from remembrancer.recall.signals import Signals
from remembrancer.text import cues

_FAINT = 0.5


def measure_answerable(found: Candidates, signals: Signals, best: int) -> dict[str, float]:
    query, held = found.query, found.statistics.holders

    def of_best(*names: str) -> float:
        return max((float(signals[name][best]) for name in names if name in signals), default=0.0)

    values = {
        "prior": 1.0,
        "best keywords": of_best("keywords") + of_best("word forms") + of_best("keywords nearby"),
        "best subject": of_best("subject", "speaker"),
        "best date": of_best("date", "names date"),
        "known words": sum(term in held for term in found.rarity) / max(len(found.rarity), 1),
        "personal": float(cues.is_personal(query.text)),
        "pleasantry": float(cues.is_small_talk(query.text)),
        "store size": math.log(min(found.statistics.passages, 1_000) + 20),
    }
    if meaning := found.meaning:
        scale = meaning.scale
        questions, small_talk, general = (
            scale.closeness(each @ meaning.query) for each in (scale.questions, scale.small_talk, scale.general)
        )
        values |= {
            "best meaning": of_best("meaning"),
            "nothing in common": max(_FAINT - of_best("meaning"), 0)
            * (of_best("keywords", "date", "names date") < 0.01),
            "like a personal question": float(questions.mean()),
            "like small talk": float(small_talk.mean()),
            "like general knowledge": float(general.max()),
        }
    return values
