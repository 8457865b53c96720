"""Fit the weights of recall's signals, and judge them by leaving one conversation out.

Usage: python -m benchmarks.fit DATA_FOLDER [--write]

`everyday-held-out.json` is never fitted on: `quality.py` judges the result on it.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import remembrancer
from benchmarks import regression, tasks
from benchmarks.examples import Example, examples
from benchmarks.fitting_tasks import fitting_tasks
from remembrancer.recall.answerable import measure_answerable
from remembrancer.recall.ranking import IN_TALK, Weights, rank, weighed
from remembrancer.recall.search import MIN_SCORE
from remembrancer.recall.signals import Signals

WEIGHTS_FILE = tasks.HERE.parent / "src/remembrancer/recall/weights.json"
_ORDER_RIDGE = 10
_ANSWERABLE_RIDGE = 8
_ONE_WEIGHT = {
    "spoken",
    "speaker",
    "reply",
    "curt",
    "ends in a question",
    "subject",
    "answers keywords",
    "answers meaning",
}
_ONE_WEIGHT |= {"identifiers", "date alone", "related name"}


def fit(found: Sequence[Example]) -> Weights:
    order = _fit_order([each for each in found if each.answers.any()])
    # Another name for a thing counts as its own name would.
    order["related name"] = order["keywords"]
    return Weights(order, _fit_answerable(found, order))


def _fit_order(found: Sequence[Example]) -> dict[str, float]:
    columns = [_with_talk(each.signals) for each in found]
    names = sorted({name for each in columns for name in each})
    shape = (len(found), max(len(each.entries) for each in found))
    signals, real, answers = np.zeros((*shape, len(names)), np.float32), np.zeros(shape, bool), np.zeros(shape, bool)
    for row, each in enumerate(found):
        count = len(each.entries)
        real[row, :count], answers[row, :count] = True, each.answers
        for name, values in columns[row].items():
            signals[row, :count, names.index(name)] = values
    any_will_do = np.array([each.task.benchmark in ("sittings", "everyday") for each in found])
    # LoCoMo's questions are many, and the others are more like real use.
    counts = np.array([1 if _is_locomo(each) else 2 for each in found], np.float32)
    return _named(names, regression.listwise(signals, real, answers, any_will_do, counts, _ORDER_RIDGE))


def _with_talk(signals: Signals) -> Signals:
    """Each signal that lines of talk share with other text gets a second weight, which only they add."""
    spoken = signals.get("spoken")
    shared = [] if spoken is None else [name for name in signals if name not in _ONE_WEIGHT]
    return signals | {name + IN_TALK: spoken * signals[name] for name in shared}


def _fit_answerable(found: Sequence[Example], order: dict[str, float]) -> dict[str, float]:
    rows = []
    for each in found:
        totals = sum(weighed(each.signals, order).values())
        rows.append(measure_answerable(each.found, each.signals, totals))
    signals = np.array([list(row.values()) for row in rows])
    labels, counts = np.array([(each.answers.any(), _importance(each)) for each in found]).T
    return _named(list(rows[0]), regression.logistic(signals, labels, counts, _ANSWERABLE_RIDGE))


def _importance(example: Example) -> float:
    """Keeps the many questions about LoCoMo from deciding alone."""
    if example.question.kind == "near miss":
        return 0.3
    if not example.question.evidence:
        return 2.5 if example.question.kind in tasks.SILENT else 2
    if not example.answers.any():
        return 0
    return 0.2 if _is_locomo(example) else 3 if example.question.kind in ("chat", "word") else 1


def _is_locomo(example: Example) -> bool:
    return example.task.name.isdigit()


def _named(names: list[str], weights: np.ndarray) -> dict[str, float]:
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def leave_one_out(found: Sequence[Example]) -> None:
    shares = defaultdict(list)
    for name in sorted({each.task.name for each in found if _is_locomo(each)}):
        weights = fit([each for each in found if each.task.name != name])
        for each in found:
            if each.task.name == name and each.question.evidence:
                hits = hits_of(each, weights)
                for k in tasks.DEPTHS[each.task.benchmark]:
                    shares[f"{each.task.benchmark} R@{k}"].append(each.question.share_found(hits[:k]))
    print("Leaving one conversation out:", *(f"{name} {100 * np.mean(each):.1f} " for name, each in shares.items()))


def hits_of(example: Example, weights: Weights) -> list[tasks.Entry]:
    found = example.found
    ranked = rank(found, weights, example.signals)
    entry_of = {passage.number: entry for passage, entry in zip(found.passages, example.entries, strict=True)}
    return [entry_of[each.passage.number] for each in ranked if each.score >= MIN_SCORE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="Replace the package's weights.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, remembrancer.open(home, timezone="UTC") as memory:
        pairs = [pair for task in fitting_tasks(options.data) for pair in examples(task, memory)]
    with_model, without = ([each for each in side if each] for side in zip(*pairs, strict=True))
    leave_one_out(with_model)
    text = json.dumps({"with model": fit(with_model)._asdict(), "keywords only": fit(without)._asdict()}, indent=2)
    print(text)
    if options.write:
        WEIGHTS_FILE.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
