"""Draw quality against time, as SVG, from the results of peers.py.

Usage: python -m benchmarks.chart RESULTS.json CHART.svg
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

PANELS = {
    "facts R@5": "Facts in long conversations: evidence in the top five (%)",
    "everyday-held-out top 5": "Everyday questions: answer in the top five (%)",
}
TIME = "recall ms at 130"
_WIDTH, _HEIGHT = 440, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 416, 44, 276
_MILLISECONDS = (1, 10, 100, 1_000, 10_000)
_PERCENTS = range(50, 101, 10)


def _x(milliseconds: float) -> float:
    return round(_LEFT + (_RIGHT - _LEFT) * math.log(milliseconds, _MILLISECONDS[-1]), 1)


def _y(percent: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * (percent - _PERCENTS[0]) / (100 - _PERCENTS[0]), 1)


def _text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#57606a") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def _panel(results: dict[str, dict[str, float]], measure: str) -> Iterator[str]:
    yield _text(_LEFT - 28, 24, PANELS[measure], "start", "#1f2328")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 40, "Median time of a recall (ms, log scale)")
    for percent in _PERCENTS:
        yield f'<path d="M{_LEFT} {_y(percent)}H{_RIGHT}" stroke="#e4e7eb"/>'
        yield _text(_LEFT - 8, _y(percent) + 4, str(percent), "end")
    for milliseconds in _MILLISECONDS:
        yield _text(_x(milliseconds), _BOTTOM + 20, f"{milliseconds:,}")
    lowest = min(figures[measure] for figures in results.values())
    for name, figures in results.items():
        x, y, colour = _x(figures[TIME]), _y(figures[measure]), "#0b62c4" if name == "Remembrancer" else "#57606a"
        yield f'<circle cx="{x}" cy="{y}" r="6" fill="{colour}"/>'
        yield _text(x, y + (20 if figures[measure] == lowest else -11), name, colour=colour)


def main(results_file: Path, chart: Path) -> None:
    results = json.loads(results_file.read_bytes())
    measures = [measure for measure in PANELS if all(measure in figures for figures in results.values())]
    size = f'width="{_WIDTH * len(measures)}" height="{_HEIGHT}"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">']
    lines.append(f'<rect {size} fill="#fff"/>')
    for at, measure in enumerate(measures):
        lines += [f'<g transform="translate({at * _WIDTH})">', *_panel(results, measure), "</g>"]
    chart.write_text("\n".join([*lines, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
