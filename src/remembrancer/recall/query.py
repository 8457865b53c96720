"""A query, and what can be read from its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.records.items import Word
from remembrancer.text.clean import clean_text
from remembrancer.text.dates import Period, find_periods
from remembrancer.text.entities import entity_key, mentions
from remembrancer.text.indexing.terms import query_terms
from remembrancer.text.secrets import mask_secrets

_MOST_TERMS = 64
_MOST_WORDS = 3
_NO_TOPIC = re.compile(
    r"""\b(?:happen\w*|plan\w*|talk\w*|discuss\w*|chat\w*|sa(?:y|id)|tell|told|done|go(?:ing)?|went|work\w*|user
           |(?:any|every|some)?things?|events?|news|remember|remind|schedul\w+|coming)\b
      | 发生|事情?|做|干|聊|说|安排|计划|用户|记得""",
    re.IGNORECASE | re.VERBOSE,
)
_DEFINITION_CHARACTERS = 200


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[str]
    periods: list[Period]
    # The terms that only spell out those periods.
    date_terms: frozenset[str]
    # The private words that it uses.
    words: list[Word]

    @property
    def asks_only_for_a_time(self) -> bool:
        """As in "what happened last week", which has no topic."""
        if not self.periods:
            return False
        cuts = [0, *(end for period in self.periods for end in period.span), len(self.text)]
        rest = " ".join(self.text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True))
        # Stop words count as terms in a text that has no others.
        return query_terms(f"topic {_NO_TOPIC.sub(' ', rest)}") == ["topic"]

    @property
    def glossed(self) -> str:
        """The text for the model, which cannot know what a private word means."""
        return " ".join(
            [self.text, *(f"({each.term}: {each.definition[:_DEFINITION_CHARACTERS]})" for each in self.words)]
        )


def read_query(text: str, now: datetime, glossary: Sequence[Word] = ()) -> Query:
    limits.check_size("query", text, limits.QUERY_CHARACTERS)
    # The text may go to an embedding endpoint.
    text = mask_secrets(clean_text(text).strip())
    if not text:
        raise InvalidInput("query is required and may not be blank.")
    periods = find_periods(text, now)
    date_terms = frozenset(term for period in periods for term in query_terms(text[slice(*period.span)]))
    words = sorted(words_used(glossary, text), key=lambda word: word.term)
    return Query(text, query_terms(text)[:_MOST_TERMS], periods, date_terms, words[:_MOST_WORDS])


def words_used(glossary: Sequence[Word], text: str) -> list[Word]:
    folded = entity_key(text)

    def occurs(name: str) -> bool:
        return entity_key(name) in folded and mentions(folded, name)

    return [word for word in glossary if any(map(occurs, word.names))]
