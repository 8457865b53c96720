"""What to add to a prompt that did not ask for memories. Unlike `recall`, it leans towards silence."""

from collections.abc import Collection

from remembrancer.context import Context
from remembrancer.models.judging.labels import LASTING
from remembrancer.recall.ranking import Ranked
from remembrancer.recall.retrieval import Hit, open_retrieval
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Searchable
from remembrancer.storage.index.search import unread_statements
from remembrancer.text.clean import clean_text
from remembrancer.text.indexing.terms import terms
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.sentences import sentences

PATIENCE_SECONDS = 1.0
# In log-odds: what the best must reach, with the model and without, and how far behind it the others may be.
_SURE = 0.0
_SURE_BY_KEYWORDS = 1.0
_CLOSE_BEHIND = 1.5
# Room for what is left out as outdated, or as given before.
_SPARE = 10
_END_CHARACTERS = 4_000
_LONGEST_CREDENTIAL = 10_000
_REPEATED_TERMS = 0.6


def choose(
    ctx: Context,
    text: str,
    wanted: Filter,
    *,
    limit: int = 3,
    exclude: Collection[str] = (),
    patience: float = PATIENCE_SECONDS,
) -> list[Hit[Searchable]]:
    """What clearly bears on a prompt of any length, but for the ids in `exclude`.

    Memories and moments come first, then what the person said since the last nightly pass. None counts as used.
    After `patience` seconds without the model, keywords decide alone.
    """
    text = as_query(text)
    if not any(map(str.isalnum, text)):
        return []
    with open_retrieval(ctx, text, wanted, None, patience) as retrieval:
        sure = _SURE if retrieval.knows_meaning else _SURE_BY_KEYWORDS
        # What was given before still competes, so that its absence promotes nothing worse.
        kept = retrieval.hits(
            _clear(retrieval.arranged(retrieval.best(["memory", "moment"], limit), limit + _SPARE), sure)
        )
        said = retrieval.hits(_clear(retrieval.best(["message"], limit, unread_statements(exclude)), sure))
    chosen = [hit for hit in kept if hit.item.id not in exclude and not hit.outdated_by]
    known = [hit.passage for hit in kept]
    cited = {line for hit in kept if isinstance(hit.item, Memory) for line in hit.item.source_message_ids}
    for line in said:
        if len(chosen) < limit and line.item.id not in cited and _is_news(ctx, line.passage, text, known):
            chosen.append(line)
            known.append(line.passage)
    return chosen[:limit]


def as_query(prompt: str) -> str:
    """The two ends of a prompt of any length, with no credential."""
    # Masked before the last cut, since half a credential is no longer recognised.
    return _ends(mask_secrets(_ends(clean_text(prompt), _LONGEST_CREDENTIAL)).strip(), _END_CHARACTERS)


def _ends(text: str, characters: int) -> str:
    return f"{text[:characters]}\n{text[-characters:]}" if len(text) > 2 * characters else text


def _clear(ranked: list[Ranked], sure: float) -> list[Ranked]:
    if not ranked or ranked[0].log_odds < sure:
        return []
    return [each for each in ranked if each.log_odds >= ranked[0].log_odds - _CLOSE_BEHIND]


def _is_news(ctx: Context, line: str, prompt: str, known: list[str]) -> bool:
    """Whether the line states something lasting that neither the prompt nor what is already chosen says."""
    if not (judges := ctx.embeddings.judges.loaded):
        return False
    # The nightly pass has yet to read this line, so no judgement of it is stored.
    said = sentences(line)
    [roles] = judges.sentences([said])
    lasting = [each for each, role in zip(said, roles, strict=True) if sum(role[name] for name in LASTING) >= 0.5]
    words = set(terms(" ".join(lasting)))
    # An answer shares most of its words with its question, so there one new word is enough.
    if words <= set(terms(prompt)):
        return False
    return all(len(words.intersection(terms(each))) < _REPEATED_TERMS * len(words) for each in known)
