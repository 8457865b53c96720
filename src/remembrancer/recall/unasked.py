"""What to add to a prompt that did not ask for memories. Unlike `recall`, it leans towards silence."""

from collections.abc import Collection

from remembrancer.context import Context
from remembrancer.recall.ranking import Ranked
from remembrancer.recall.retrieval import Hit, open_retrieval
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Searchable
from remembrancer.storage.index.search import unread_statements
from remembrancer.text import cues
from remembrancer.text.clean import clean_text
from remembrancer.text.indexing.terms import terms
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.sentences import sentences

PATIENCE_SECONDS = 1.0
# In log-odds: what the best must reach, with the model and without, and how far behind it the others may be.
_SURE = 0.0
_SURE_BY_KEYWORDS = 1.0
_CLOSE_BEHIND = 1.5
# People put their question before or after what they paste.
_END_CHARACTERS = 600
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
    # Masked before the last cut, since half a credential is no longer recognised.
    text = _ends(mask_secrets(_ends(clean_text(text), _LONGEST_CREDENTIAL)).strip(), _END_CHARACTERS)
    if cues.is_small_talk(text):
        return []
    with open_retrieval(ctx, text, wanted, None, patience) as retrieval:
        sure = _SURE if retrieval.knows_meaning else _SURE_BY_KEYWORDS
        # What was given before still competes, so that its absence promotes nothing worse.
        kept = retrieval.hits(_clear(retrieval.arranged(retrieval.best(["memory", "moment"], limit)), sure))
        said = retrieval.hits(_clear(retrieval.best(["message"], limit, unread_statements(exclude)), sure))
    chosen = [hit for hit in kept if hit.item.id not in exclude]
    known = [hit.passage for hit in kept]
    cited = {line for hit in kept if isinstance(hit.item, Memory) for line in hit.item.source_message_ids}
    for line in said:
        if len(chosen) < limit and line.item.id not in cited and _is_news(line.passage, text, known):
            chosen.append(line)
            known.append(line.passage)
    return chosen[:limit]


def _ends(text: str, characters: int) -> str:
    return f"{text[:characters]}\n{text[-characters:]}" if len(text) > 2 * characters else text


def _clear(ranked: list[Ranked], sure: float) -> list[Ranked]:
    if not ranked or ranked[0].log_odds < sure:
        return []
    return [each for each in ranked if each.log_odds >= ranked[0].log_odds - _CLOSE_BEHIND]


def _is_news(line: str, prompt: str, known: list[str]) -> bool:
    """Whether the line states something that neither the prompt nor what is already chosen says."""
    worded = (each for each in sentences(line) if any(map(str.isalpha, each)))
    stated = " ".join(each for each in worded if cues.is_statement(each) and not cues.is_small_talk(each))
    words = set(terms(stated))
    # An answer shares most of its words with its question, so there one new word is enough.
    if words <= set(terms(prompt)):
        return False
    return all(len(words.intersection(terms(each))) < _REPEATED_TERMS * len(words) for each in known)
