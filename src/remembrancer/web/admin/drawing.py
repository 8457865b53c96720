"""Coordinates for the map and the growth chart. The templates turn them into SVG."""

import numpy as np

from remembrancer.memory.graph.entity_map import EntityMap

MAP_SIZE = np.array([900.0, 620.0])
CHART_WIDTH, CHART_HEIGHT = 600, 150
_MARGIN = np.array([70.0, 50.0])
# What a node and its label need to themselves.
_ROOM = np.array([104.0, 62.0])
_STEPS = 90


def place(drawn: EntityMap) -> dict[str, tuple[int, int]]:
    """Edges pull and nodes push. The same map always gives the same picture."""
    index = {node.key: at for at, node in enumerate(drawn.nodes)}
    if not index:
        return {}
    joined = np.zeros((len(index), len(index)))
    for edge in drawn.edges:
        joined[index[edge.subject], index[edge.object]] = joined[index[edge.object], index[edge.subject]] = 1
    # As complex numbers, starting on a spiral with the commonest entity in the middle.
    turns = np.arange(len(index))
    points = np.sqrt(turns) * np.exp(2.4j * turns)
    for heat in np.linspace(1, 0.01, _STEPS):
        apart = points[:, None] - points
        distance = np.abs(apart) + 0.01
        force = (apart * (1 / distance**2 - 0.5 * joined * distance)).sum(axis=1) - 0.9 * points
        points += force * heat / np.maximum(np.abs(force), 1)
    spots = _separate(_fit(np.column_stack([points.real, points.imag])))
    return {key: (round(x), round(y)) for key, (x, y) in zip(index, spots.tolist(), strict=True)}


def line(values: list[int]) -> str:
    """The points of a polyline that fills the chart."""
    top, step = max(*values, 1), CHART_WIDTH / max(len(values) - 1, 1)
    return " ".join(f"{at * step:.1f},{CHART_HEIGHT * (1 - value / top):.1f}" for at, value in enumerate(values))


def _fit(spots: np.ndarray) -> np.ndarray:
    spots = spots - (spots.min(axis=0) + spots.max(axis=0)) / 2
    scale = np.minimum((MAP_SIZE - 2 * _MARGIN) / (np.ptp(spots, axis=0) + 0.01), 170)
    fitted: np.ndarray = MAP_SIZE / 2 + spots * scale
    return fitted


def _separate(spots: np.ndarray) -> np.ndarray:
    for _ in range(30):
        apart = (spots[:, None] - spots) / _ROOM
        distance = np.linalg.norm(apart, axis=2, keepdims=True) + 1e-6
        push = (apart / distance * np.maximum(1 - distance, 0)).sum(axis=1)
        spots = np.clip(spots + push * _ROOM / 2, _MARGIN, MAP_SIZE - _MARGIN)
    return spots
