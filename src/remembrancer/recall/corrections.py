"""Of two hits that say nearly the same, the later comes first: it may well correct the other."""

from datetime import datetime

from remembrancer.models.landmarks import Scale
from remembrancer.recall.query import Query
from remembrancer.recall.ranking import Ranked
from remembrancer.storage.rows import to_column

_LEADERS = 3
_CHALLENGERS = 10
# Either of these is enough, and so is a mixture.
_LIKENESS = 0.7
_SHARED_TERMS = 0.9
_SHARED_TERMS_ALONE = 0.5


def later_first(ranked: list[Ranked], query: Query, as_of: datetime | None, scale: Scale | None) -> list[Ranked]:
    """Best first, with each correction just above what it corrects, unless the query singles that one out."""
    ranked = sorted(ranked, key=lambda each: -each.log_odds)
    if query.periods:
        return ranked
    asked, until = set(query.terms), to_column(as_of)

    def when(each: Ranked) -> tuple[int, int]:
        about_at, restated_at = each.passage.about_at, each.passage.restated_at
        counts = restated_at is not None and (until is None or restated_at <= until)
        return max(about_at, restated_at or 0) if counts else about_at, each.passage.number

    challengers = sorted(ranked[:_CHALLENGERS], key=when)
    for earlier in sorted(ranked[:_LEADERS], key=when):
        for later in challengers:
            is_behind = later.log_odds <= earlier.log_odds and when(later) > when(earlier)
            if is_behind and _may_correct(later, earlier, asked, scale):
                later.adjust("later", earlier.log_odds - later.log_odds + 0.001)
    return sorted(ranked, key=lambda each: -each.log_odds)


def _may_correct(later: Ranked, earlier: Ranked, asked: set[str], scale: Scale | None) -> bool:
    old, new = set(earlier.passage.terms.split()), set(later.passage.terms.split())
    if later.passage.derived > earlier.passage.derived or (old - new) & asked:
        return False
    shared = len(old & new) / max(min(len(old), len(new)), 1)
    if scale is None or later.vector is None or earlier.vector is None:
        return shared >= _SHARED_TERMS_ALONE
    return bool(scale.likeness(later.vector @ earlier.vector) / _LIKENESS + shared / _SHARED_TERMS >= 1)
