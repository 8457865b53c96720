"""The part of a passage that matters to a query."""

from collections.abc import Collection

from remembrancer.text.indexing.terms import terms
from remembrancer.text.sentences import sentence_spans


def best_stretch(text: str, wanted: Collection[str], characters: int) -> tuple[int, int]:
    """Where the run of sentences lies, at most this long, that holds most of the wanted terms. Of equals, the first."""
    spans = sentence_spans(text)
    if len(text) <= characters or not spans:
        return 0, min(len(text), characters)
    held = [set(terms(text[start:stop])).intersection(wanted) for start, stop in spans]

    def run_from(first: int) -> range:
        return range(first, first + max(sum(stop - spans[first][0] <= characters for _, stop in spans[first:]), 1))

    def merit(run: range) -> tuple[int, int]:
        return len(set().union(*(held[at] for at in run))), len(held[run[0]])

    best = max(map(run_from, range(len(spans))), key=merit)
    return spans[best[0]][0], spans[best[-1]][1]
