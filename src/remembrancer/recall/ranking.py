"""Scores candidates in two steps: their order among themselves, then whether even the best is an answer."""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from remembrancer.models.embedding.calibration import Vectors
from remembrancer.recall.answerable import measure_answerable
from remembrancer.recall.candidates import Candidates
from remembrancer.recall.signals import Signals, Values, measure
from remembrancer.storage.index.search import Passage
from remembrancer.text.cues import is_small_talk

IN_TALK = " in talk"

# No data set has these, so they are set by hand, on the scale of the fitted weights.
_RELATED_NAME = 4.0
_TIME_ASKED_FOR = 15.0
_DERIVED = -1.0
_CURT = -10.0
_OTHER_PASSAGES = 0.75
# In log-odds. A model that asked for memories would rather have one too many.
_LENIENCE = 0.5
_SUREST = 3.5
_FAINT = 6.0
_EVIDENCE = ("meaning", "keywords", "word forms", "keywords nearby", "answers meaning", "date", "names date")
_ENOUGH_EVIDENCE = 0.65
_CURT_TERMS = 3
_CURT_CHARACTERS = 16
# Keywords put one answer far ahead of another that is worded otherwise, or is in another language.
_MEANING_OF_AN_ANSWER = 0.75
# Just past the default `min_score`: for what has all the words or the time asked for, or a closely related name.
_NAMED_OUTRIGHT = -1.3


class Weights(NamedTuple):
    order: dict[str, float]
    answerable: dict[str, float]


@cache
def fitted_weights(*, with_model: bool) -> Weights:
    fitted = json.loads(resources.files(__package__).joinpath("weights.json").read_bytes())
    return Weights(**fitted["with model" if with_model else "keywords only"])


class _Workings(NamedTuple):
    names: list[str]
    # A row for each passage.
    parts: Values
    of_query: dict[str, float]
    vectors: Vectors | None


@dataclass(slots=True)
class Ranked:
    passage: Passage
    log_odds: float
    _workings: _Workings
    _row: int
    _adjustments: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    @property
    def vector(self) -> Vectors | None:
        vectors = self._workings.vectors
        return None if vectors is None else vectors[self._row]

    def adjust(self, signal: str, amount: float) -> None:
        self._adjustments[signal] = self._adjustments.get(signal, 0) + amount
        self.log_odds += amount

    def signals(self) -> dict[str, float]:
        """They sum to the log-odds."""
        names, parts, of_query, _ = self._workings
        found = {name: part for name, part in zip(names, parts[self._row].tolist(), strict=True) if part}
        found |= self._adjustments | of_query
        found["calibration"] = self.log_odds - sum(found.values())
        return found


def rank(found: Candidates, weights: Weights | None = None) -> list[Ranked]:
    """Each item's best passage, best first."""
    if not found.passages:
        return []
    weights = weights or fitted_weights(with_model=found.meaning is not None)
    signals = measure(found)
    parts = weighed(signals, weights.order)
    related = _closeness_of_names(found)
    parts |= {"related name": _RELATED_NAME * related, "derived": _DERIVED * _is_derived(found)}
    if "spoken" in signals:
        parts["curt"] = _CURT * _says_nothing(found, signals)
    in_time = np.zeros(len(related), bool)
    if found.query.asks_only_for_a_time:
        in_time = (signals["date"] == 1) | (signals["names date"] == 1)
        parts["time asked for"] = _TIME_ASKED_FOR * in_time
    parts |= _other_passages(found, np.sum(list(parts.values()), axis=0))
    matrix = np.array(list(parts.values())).T
    totals = matrix.sum(axis=1)
    order = np.lexsort(([-passage.number for passage in found.passages], -totals)).tolist()

    answerable = measure_answerable(found, signals, order[0])
    of_query = {f"query: {name}": weights.answerable[name] * value for name, value in answerable.items() if value}
    behind = totals.max() - totals
    log_odds = min(sum(of_query.values()) + _LENIENCE, _SUREST) - _penalty(behind, found.passages[order[0]])
    faint = _faintness(found, signals, related + in_time, order[0])
    log_odds -= faint
    outright = in_time | (related >= 0.5) | ((signals["keywords"] > 0.999) & (not is_small_talk(found.query.text)))
    if found.meaning and log_odds.max() > 0:
        outright |= (signals["meaning"] >= _MEANING_OF_AN_ANSWER) & (signals.get("spoken", 0) == 0)
    log_odds = np.where(outright, np.maximum(log_odds, _NAMED_OUTRIGHT - np.tanh(behind / 20) / 3), log_odds)

    workings = _Workings(
        [*parts, "faint"],
        np.column_stack([matrix, -faint]),
        of_query,
        found.meaning.passages if found.meaning else None,
    )
    best: dict[str, Ranked] = {}
    # Bounded, so that the score's exponential cannot overflow.
    odds = np.maximum(log_odds, -50 - behind / 100).tolist()
    for row in sorted(order, key=odds.__getitem__, reverse=True):
        if (passage := found.passages[row]).item_id not in best:
            best[passage.item_id] = Ranked(passage, odds[row], workings, row)
    return list(best.values())


def weighed(signals: Signals, weights: dict[str, float]) -> Signals:
    """A signal counts differently in a line of talk."""
    spoken = signals.get("spoken", 0)
    return {name: (weights[name] + spoken * weights.get(name + IN_TALK, 0)) * each for name, each in signals.items()}


def _penalty(behind: Values, best: Passage) -> Values:
    """Gentle on near rivals of the best passage, and steep on what is far behind. Talk is harder to judge."""
    return 0.2 * behind + (0.1 if best.speaker is None else 0.03) * behind**2


def _faintness(found: Candidates, signals: Signals, named: Values, best: int) -> Values:
    """Being near a weak best is not enough: a passage also needs some evidence of its own."""
    if found.meaning is None:
        return np.zeros(len(named))
    spoken = signals.get("spoken", 0)
    evidence = named + sum(signals.get(name, 0) for name in _EVIDENCE)
    shortfall: Values = np.maximum(min(_ENOUGH_EVIDENCE, evidence[best]) - evidence, 0)
    return _FAINT * (1 + spoken) * shortfall


def _says_nothing(found: Candidates, signals: Signals) -> Values:
    """A "Noted." is close to everything and stands beside every good line, but "Lisbon!" may be the very answer."""
    is_empty = np.zeros(len(found.passages))
    answers = signals.get("answers keywords", is_empty) > 0
    for row, passage in enumerate(found.passages):
        if passage.speaker is not None and passage.stop - passage.start < _CURT_CHARACTERS:
            own = set(passage.terms.split()).difference(passage.speaker.split())
            is_curt = len(own) <= _CURT_TERMS and own.isdisjoint(found.rarity)
            is_empty[row] = is_curt and (not answers[row] or is_small_talk(" ".join(own)))
    return is_empty


def _is_derived(found: Candidates) -> Values:
    return np.array([passage.derived for passage in found.passages], float)


def _closeness_of_names(found: Candidates) -> Values:
    closeness = np.zeros(len(found.passages))
    if found.related:
        for row, passage in enumerate(found.passages):
            terms = set(passage.terms.split())
            closeness[row] = max((near for name, near in found.related.items() if terms.issuperset(name)), default=0)
    return closeness


def _other_passages(found: Candidates, totals: Values) -> Signals:
    """A long text that matches in several places is likelier to be the one."""
    numbers: dict[str, int] = {}
    items = np.array([numbers.setdefault(passage.item_id, len(numbers)) for passage in found.passages])
    if len(numbers) == len(items):
        return {}
    best = np.full(len(numbers), -np.inf)
    np.maximum.at(best, items, totals)
    return {"other passages": _OTHER_PASSAGES * np.log(np.bincount(items, np.exp(totals - best[items])))[items]}
