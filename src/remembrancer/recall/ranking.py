"""Scores candidates in two steps: their order among themselves, then whether even the best is an answer."""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from remembrancer.recall.answerable import measure_answerable
from remembrancer.recall.candidates import Candidates
from remembrancer.recall.signals import Signals, Values, measure
from remembrancer.storage.index.search import Passage

IN_TALK = " in talk"

# The best hit's log-odds are capped, so that the cut comes at the same distance behind any sure answer.
_SUREST = 3.5
# How fast a hit's log-odds fall with its distance behind the best.
_FALL = 0.8
_MEANING_OF_AN_ANSWER = 0.85
# A promise: what the query names outright is found, with log-odds just past the default `min_score`.
_EXACT = -1.5
# A policy, not a measurement: what the nightly pass learned yields to an equal that was saved on purpose.
_DERIVED = -0.5
# Likewise: a line that says nothing never competes for the top, so fitting cannot tell how far down it belongs.
_CURT = -8.0


class Weights(NamedTuple):
    order: dict[str, float]
    answerable: dict[str, float]


@cache
def fitted_weights(*, with_model: bool) -> Weights:
    fitted = json.loads(resources.files(__package__).joinpath("weights.json").read_bytes())
    return Weights(**fitted["with model" if with_model else "keywords only"])


@dataclass(slots=True)
class Ranked:
    passage: Passage
    log_odds: float
    # What all candidates of the query share, and what this passage's own signals add, under these names.
    shared: dict[str, float]
    _names: list[str]
    _parts: Values
    _adjustments: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(min(-self.log_odds, 700)))

    def adjust(self, signal: str, amount: float) -> None:
        self._adjustments[signal] = self._adjustments.get(signal, 0) + amount
        self.log_odds += amount

    def signals(self) -> dict[str, float]:
        """They sum to the log-odds."""
        own = {name: part for name, part in zip(self._names, self._parts.tolist(), strict=True) if part}
        return own | {name: own.get(name, 0) + amount for name, amount in self._adjustments.items()} | self.shared

    def beside(self, passage: Passage) -> "Ranked":
        """A passage that was no candidate of the same query, and so has no signals of its own."""
        return Ranked(passage, sum(self.shared.values()), self.shared, [], np.zeros(0))


def rank(found: Candidates, weights: Weights | None = None, signals: Signals | None = None) -> list[Ranked]:
    """Each item's best passage, best first."""
    if not found.passages:
        return []
    weights = weights or fitted_weights(with_model=found.meaning is not None)
    signals = signals or measure(found)
    parts = weighed(signals, weights.order | {"curt": _CURT}) | {
        "derived": _DERIVED * np.array([each.derived for each in found.passages])
    }
    names, matrix = list(parts), _FALL * np.array(list(parts.values()), float).T
    totals = matrix.sum(axis=1)

    answerable = measure_answerable(found, signals, totals)
    shared = {f"query: {name}": weights.answerable[name] * value for name, value in answerable.items() if value}
    level = min(sum(shared.values()), _SUREST) - float(totals.max())
    shared["calibration"] = level - sum(shared.values())

    exact = _named_outright(found, signals, is_answerable=level + totals.max() > 0)
    best: dict[str, Ranked] = {}
    for row in np.lexsort(([-passage.number for passage in found.passages], -totals)).tolist():
        if (passage := found.passages[row]).item_id not in best:
            best[passage.item_id] = Ranked(passage, level + float(totals[row]), shared, names, matrix[row])
            if exact[row] and (short := _EXACT + math.tanh(totals[row] / 50) / 10 - level - totals[row]) > 0:
                best[passage.item_id].adjust("named outright", float(short))
    return sorted(best.values(), key=lambda each: -each.log_odds)


def _named_outright(found: Candidates, signals: Signals, *, is_answerable: bool) -> Values:
    """What has every word of the query or another name for its subject, or is as close in meaning as an answer is."""
    is_small_talk = found.intent is not None and found.intent.small_talk >= 0.5
    named = signals["all words"] * (not is_small_talk) + (signals["related name"] >= 0.5)
    if found.meaning and is_answerable:
        # Keywords put one answer far ahead of another that is in another language.
        named += (signals["meaning"] >= _MEANING_OF_AN_ANSWER) & ((signals["same script"] < 0) | found.query.is_bare)
    return named


def weighed(signals: Signals, weights: dict[str, float]) -> Signals:
    """A signal counts differently in a line of talk."""
    spoken = signals.get("spoken", 0)
    return {name: (weights[name] + spoken * weights.get(name + IN_TALK, 0)) * each for name, each in signals.items()}
