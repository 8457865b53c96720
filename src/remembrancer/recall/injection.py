"""What to add to a prompt that did not ask for memories. Unlike `recall`, it leans towards silence."""

from collections.abc import Collection

from remembrancer.context import Context
from remembrancer.recall.search import Hit, recall
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Moment
from remembrancer.text.clean import clean_text

PATIENCE_SECONDS = 1.0
MIN_SCORE = 0.6
# People put their question before or after what they paste.
_END_CHARACTERS = 600


def choose(
    ctx: Context,
    text: str,
    wanted: Filter,
    *,
    limit: int = 3,
    exclude: Collection[str] = (),
    patience: float = PATIENCE_SECONDS,
) -> list[Hit[Memory | Moment]]:
    """The memories and moments that clearly bear on a prompt of any length, but for the ids in `exclude`.

    They do not count as used. After `patience` seconds without the model, keywords decide alone.
    """
    text = clean_text(text).strip()
    if not text:
        return []
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    found = recall(
        ctx, text, wanted, limit + len(exclude), min_score=MIN_SCORE, moments=True, track=False, patience=patience
    )
    return [hit for hit in found.hits if hit.item.id not in exclude][:limit]
