"""Split long text into the passages that are indexed and ranked."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

_SHORT_TEXT = 600
_LONGEST = 1000
_SHORTEST_TURN = 80  # in bytes, which weigh a Chinese character about as much as it says

_LABEL = re.compile(
    r"""^[ \t>*\#-]{0,6}(?:\[[^\]\n]{1,40}\][ ]?)?           # Markdown, a time stamp
        ([^\W\d_][\w.'’-]{0,23}(?:[ ][\w.'’-]{1,24}){0,2})
        (?:[ ]?\([^)\n]{1,40}\))?\*{0,2}(?::\*{0,2}\s|：|:(?=[^\x00-\x7f]))""",
    re.MULTILINE | re.VERBOSE,
)
_ROLES = frozenset({"user", "human", "assistant", "ai", "用户", "助手"})

# Places to cut, best first.
_BREAKS = [
    re.compile(r"\n[ \t\r]*\n\s*"),
    re.compile(r"[.!?…।؟][\"'”’)]?\s+|[。！？][”’」』）]?\s*"),
    re.compile(r"\n"),
    re.compile(r"[，；、]|\s+"),
]


def split_passages(text: str) -> list[tuple[int, int]]:
    """Consecutive `(start, end)` spans that cover the text exactly. Empty text has none."""
    if not text:
        return []
    cuts = [0]
    for start, end in pairwise([0, *_turn_cuts(text), len(text)]):
        while start < end:
            start = _passage_end(text, start, end)
            cuts.append(start)
    return list(pairwise(cuts))


def speakers(text: str, spans: list[tuple[int, int]]) -> list[str | None]:
    """Who says most of each span of a transcript. Any other text has no speakers."""
    labels = _turn_labels(text) if len(spans) > 1 else []
    starts = [label.start() for label in labels] + [len(text)]
    found: list[str | None] = []
    for start, end in spans:
        turns = range(max(bisect_right(starts, start) - 1, 0), bisect_left(starts, end))
        said = [(min(starts[turn + 1], end) - max(starts[turn], start), labels[turn][1]) for turn in turns if labels]
        found.append(max(said)[1] if said else None)
    return found


def _turn_labels(text: str) -> list[re.Match[str]]:
    labels = list(_LABEL.finditer(text))
    names = {label[1].casefold() for label in labels}
    # Speakers come back; the keys of a form or of front matter do not.
    return labels if len(names & _ROLES) >= 2 or (len(labels) >= 3 and len(names) < len(labels)) else []


def _turn_cuts(text: str) -> list[int]:
    """Where to cut a transcript. A turn too short to stand alone stays with the next."""
    cuts = [0]
    for label in _turn_labels(text):
        if _bytes(text[cuts[-1] : label.start()]) >= _SHORTEST_TURN:
            cuts.append(label.start())
    return cuts[1:]


def _passage_end(text: str, start: int, end: int) -> int:
    window = text[start : min(end, start + _LONGEST)]
    # From 1,000 characters of English down to 500 of Chinese, which says more with each.
    room = _LONGEST * 2 * len(window) // (len(window) + _bytes(window))
    if end - start <= max(room, _SHORT_TEXT):
        return end
    # Leave no scrap on either side of the cut.
    first, last = start + room // 4, min(start + room, end - room // 10)
    for pattern in _BREAKS:
        if places := [found.end() for found in pattern.finditer(text, first, last)]:
            return places[-1]
    return last


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
