"""Which sentences of a message a memory came from, and the message without them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from remembrancer.text.indexing.terms import same_words, terms
from remembrancer.text.sentences import sentence_spans, sentences

Span = tuple[int, int]

GAP = "[…]"


def bare_spans(text: str) -> list[Span]:
    """The sentences without the spacing around each, which a cut leaves in place."""
    spans = [(start, text[start:stop]) for start, stop in sentence_spans(text)]
    return [(start + len(each) - len(each.lstrip()), start + len(each.rstrip())) for start, each in spans]


def weight(held: Iterable[str]) -> float:
    """About how many words these terms stand for. Chinese has a term for each character and for each pair."""
    return sum(1 if term.isascii() or len(term) > 2 else 0.25 * len(term) for term in set(held))


def source_spans(words: str, message: str) -> list[Span]:
    """The sentences that the words quote or, if they quote none, the fewest that hold their terms."""
    spans = bare_spans(message)
    plain = {span: same_words(message[slice(*span)]) for span in spans}
    found: set[Span] = set()
    for sentence in sentences(words):
        quoted = same_words(sentence)
        quoting = [span for span in spans if plain[span] == quoted] or [
            span for span in spans if quoted in plain[span]
        ][:1]
        found.update(quoting or _holding(sentence, message, spans))
    return sorted(found)


def _holding(sentence: str, message: str, spans: Sequence[Span]) -> list[Span]:
    wanted = set(terms(sentence))
    held = {span: wanted & set(terms(message[slice(*span)])) for span in spans}
    found: list[Span] = []
    while held:
        best = max(held, key=lambda span: len(held[span] & wanted))
        # One more term in common is too little to take a further sentence for.
        if len(held[best] & wanted) < (2 if found else 1):
            break
        wanted -= held.pop(best)
        found.append(best)
    return found


def without(text: str, spans: Sequence[Span]) -> str:
    """The text with a mark in the place of each span, or "" if no word is left. The spans are sorted and apart."""
    edges = [0, *flat(spans), len(text)]
    kept = [text[start:stop] for start, stop in list(pairwise(edges))[::2]]
    return GAP.join(kept) if any(map(str.isalnum, "".join(kept))) else ""


def after_cut(spans: Sequence[Span], cut: Sequence[Span]) -> list[Span]:
    """Where spans lie in what `without` leaves. One that was itself cut becomes its mark."""

    def moved(offset: int) -> int:
        return offset - sum(stop - start - len(GAP) for start, stop in cut if stop <= offset)

    return [(moved(start), moved(stop)) for start, stop in spans]


def flat(spans: Sequence[Span]) -> tuple[int, ...]:
    return tuple(edge for span in spans for edge in span)


def paired(edges: Sequence[int]) -> list[Span]:
    return list(zip(edges[::2], edges[1::2], strict=False))
