"""A query, and what can be read from its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.records.items import Word
from remembrancer.text.clean import clean_text
from remembrancer.text.dates import Period, find_periods
from remembrancer.text.entities import entity_key, mentions
from remembrancer.text.indexing.terms import query_terms
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.sentences import ends_in_question, sentences

_MOST_TERMS = 64
_MOST_WORDS = 3
_BARE_BYTES = 16
# Past this, a query is a question beside something pasted, and people put it before or after the paste.
_LONGEST_QUESTION = 1_200
_OPENING, _CLOSE = 200, 400
_EDGE_SENTENCES = 3
_DEFINITION_CHARACTERS = 200
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|happened)(?:n.t)?\b|[了过過]", re.IGNORECASE)
# Not "before the flight" or "出发之前", which only put two things in order.
_EARLIER = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|originally|in the past|back then|(?:I|we|you|he|she|they) used to"
    r"|did(?:n.t)? (?:\w+ ){1,3}used? to|(?:my|our|his|her|their) (?:old|last (?:job|address|home|flat|dose)))\b"
    r"|\b(?:did|was|were|had)\b[^.?!]{0,80}\b(?:before|earlier|prior to)\b"
    r"|(?:^|[我你他她们們，。])(?:以前|之前)|(?:以前|之前)[的是住在]|从前|從前|曾经|曾經|原来|原來|原先|上一[份个個任家]",
    re.IGNORECASE,
)
_LONGEST_AHEAD = timedelta(days=32)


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
    def identifiers(self) -> list[str]:
        """The terms that only an exact match will do for: numbers, codes and hashes."""
        return [term for term in self.terms if term not in self.date_terms and any(map(str.isdigit, term))]

    @property
    def looks_back(self) -> bool:
        """Whether it asks how things used to be, without saying when."""
        return _EARLIER.search(self.text) is not None

    @property
    def is_bare(self) -> bool:
        """Whether it is only a word or two."""
        return len(self.text.encode()) <= _BARE_BYTES

    @property
    def glossed(self) -> str:
        """The text for the model, which cannot know what a private word means."""
        return " ".join(
            [self.text, *(f"({each.term}: {each.definition[:_DEFINITION_CHARACTERS]})" for each in self.words)]
        )


def read_query(text: str, now: datetime, glossary: Sequence[Word] = ()) -> Query:
    limits.check_size("query", text, limits.QUERY_CHARACTERS)
    # The text may go to an embedding endpoint.
    text = _question_in(mask_secrets(clean_text(text).strip()))
    if not text:
        raise InvalidInput("query is required and may not be blank.")
    periods = _periods(text, now)
    date_terms = frozenset(term for period in periods for term in query_terms(text[slice(*period.span)]))
    words = sorted(words_used(glossary, text), key=lambda word: word.term)
    return Query(text, query_terms(text)[:_MOST_TERMS], periods, date_terms, words[:_MOST_WORDS])


def _periods(text: str, now: datetime) -> list[Period]:
    """Unless the question is in the past tense, "on Friday" may be the last or the next."""
    behind = find_periods(text, now)
    if _PAST_TENSE.search(text):
        return behind
    ahead = find_periods(text, now, prefer_future=True)
    return behind + [each for each in ahead if each not in behind and each.end - each.start < _LONGEST_AHEAD]


def _question_in(text: str) -> str:
    if len(text) <= _LONGEST_QUESTION:
        return text
    first, last = sentences(text[:_LONGEST_QUESTION])[:_EDGE_SENTENCES], sentences(text[-_CLOSE:])[-_EDGE_SENTENCES:]
    for edge in (last, first):
        if questions := list(filter(ends_in_question, edge)):
            return " ".join(questions)[-_CLOSE:]
    return "\n".join(each[:_OPENING] for each in (*first[:1], *last[-1:])) or text[-_CLOSE:]


def words_used(glossary: Sequence[Word], text: str) -> list[Word]:
    folded = entity_key(text)

    def occurs(name: str) -> bool:
        return entity_key(name) in folded and mentions(folded, name)

    return [word for word in glossary if any(map(occurs, word.names))]
