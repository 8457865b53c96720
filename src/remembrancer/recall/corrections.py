"""Of two hits that say nearly the same, the later comes first: it may well correct the other."""

from datetime import datetime

import regex

from remembrancer.models.embedding.calibration import Scale
from remembrancer.recall.query import Query
from remembrancer.recall.ranking import Ranked
from remembrancer.storage.rows import to_column
from remembrancer.text.indexing.scripts import UNSEGMENTED

_LEADERS = 3
_CHALLENGERS = 10
# Either of these makes two hits alike, and so does a mixture.
_LIKENESS = 0.7
_SHARED_TERMS = 0.9
_SHARED_TERMS_ALONE = 0.5
# A correction ranks close to what it corrects, so each place between them asks for more likeness.
_PER_PLACE = 0.3
_MOST_ASKED = 1.9
_BETTER_DATE = 0.5
_PAIR = regex.compile(rf"[{UNSEGMENTED}]{{2}}")


def later_first(ranked: list[Ranked], query: Query, as_of: datetime | None, scale: Scale | None) -> list[Ranked]:
    """Best first, with each correction just above what it corrects, unless the query singles that one out."""
    ranked = sorted(ranked, key=lambda each: -each.log_odds)
    until = to_column(as_of)

    def when(each: Ranked) -> tuple[int, int]:
        about_at, restated_at = each.passage.about_at, each.passage.restated_at
        counts = restated_at is not None and (until is None or restated_at <= until)
        return max(about_at, restated_at or 0) if counts else about_at, each.passage.number

    challengers = sorted(enumerate(ranked[:_CHALLENGERS]), key=lambda pair: when(pair[1]))
    for at, (place, earlier) in enumerate(challengers):
        for later_place, later in challengers[at + 1 :] if place < _LEADERS else ():
            needed = min(1 + _PER_PLACE * (abs(later_place - place) - 1), _MOST_ASKED)
            is_behind = later.log_odds <= earlier.log_odds and later.passage.derived <= earlier.passage.derived
            if is_behind and _alikeness(later, earlier, scale) >= needed and not _singles_out(query, earlier, later):
                later.adjust("later", earlier.log_odds - later.log_odds + 0.001)
    return sorted(ranked, key=lambda each: -each.log_odds)


def _singles_out(query: Query, earlier: Ranked, later: Ranked) -> bool:
    """Whether the query names a time that suits the earlier better, or more of the words that only it has."""
    if query.periods:
        came_after = all(later.passage.about_at >= to_column(period.end) for period in query.periods)
        if came_after or _date_fit(earlier) > _date_fit(later) + _BETTER_DATE:
            return True

    def own_terms(one: Ranked, other: Ranked) -> int:
        others = other.passage.terms
        own = set(one.passage.terms.split()).intersection(query.terms).difference(others.split())
        # A pair of characters that the other holds apart is only a change of wording.
        return sum(not (_PAIR.fullmatch(term) and all(each in others for each in term)) for term in own)

    return own_terms(earlier, later) > own_terms(later, earlier)


def _date_fit(ranked: Ranked) -> float:
    signals = ranked.signals()
    return sum(signals.get(name, 0) for name in ("date", "near date", "names date"))


def _alikeness(later: Ranked, earlier: Ranked, scale: Scale | None) -> float:
    """From 1 up, the later may be a correction."""
    old, new = set(earlier.passage.terms.split()), set(later.passage.terms.split())
    shared = len(old & new) / max(min(len(old), len(new)), 1)
    vectors = later.vector, earlier.vector
    if scale is None or vectors[0] is None or vectors[1] is None or not (cosine := vectors[0] @ vectors[1]):
        return shared / _SHARED_TERMS_ALONE
    return float(scale.likeness(cosine)) / _LIKENESS + shared / _SHARED_TERMS
