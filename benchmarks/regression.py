"""Two small regressions by Newton's method, with a ridge penalty on standardised inputs."""

import numpy as np

_STEPS = (0.3, 0.5, 0.7, 1, 1, 1, 1, 1, 1)


def listwise(
    signals: np.ndarray,
    real: np.ndarray,
    answers: np.ndarray,
    any_will_do: np.ndarray,
    counts: np.ndarray,
    ridge: float,
) -> np.ndarray:
    """Weights under which the softmax over each question's candidates falls on its answers.

    `signals` is (questions, candidates, signals), padded where `real` is false.
    """
    spread = signals[real].std(axis=0) + 1e-6
    signals = (signals / spread).astype(np.float32)
    flat, weights = signals[real], np.zeros(signals.shape[-1], np.float32)
    for step in _STEPS:
        scores = np.where(real, signals @ weights, -np.inf)
        chances = _shares(np.exp(scores - scores.max(axis=1, keepdims=True)))
        targets = _shares(answers * np.where(any_will_do[:, None], chances + 1e-20, 1))
        means = (chances[:, None] @ signals)[:, 0]
        gradient = ((chances - targets) * counts[:, None])[real] @ flat + ridge * weights
        curvature = (flat.T * (chances * counts[:, None])[real]) @ flat - (means.T * counts) @ means
        weights -= step * np.linalg.solve(curvature + ridge * np.eye(len(weights)), gradient)
    return weights / spread


def logistic(signals: np.ndarray, labels: np.ndarray, counts: np.ndarray, ridge: float) -> np.ndarray:
    """Weights whose sum is the log-odds of the label. A constant signal goes unpenalised."""
    penalty, weights = np.diag(ridge * signals.var(axis=0) + 1e-6), np.zeros(signals.shape[1])
    for step in _STEPS * 2:
        chances = 1 / (1 + np.exp(-signals @ weights))
        gradient = ((chances - labels) * counts) @ signals + penalty @ weights
        weights -= step * np.linalg.solve((signals.T * chances * (1 - chances) * counts) @ signals + penalty, gradient)
    return weights


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)
