"""A query, and what can be read from its words."""

from dataclasses import dataclass
from datetime import datetime

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.text.clean import clean_text
from remembrancer.text.dates import Period, find_periods
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.terms import query_terms

_MOST_TERMS = 64


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[str]
    periods: list[Period]


def read_query(text: str, now: datetime) -> Query:
    limits.check_size("query", text, limits.QUERY_CHARACTERS)
    # The text may go to an embedding endpoint.
    text = mask_secrets(clean_text(text).strip())
    if not text:
        raise InvalidInput("query is required and may not be blank.")
    return Query(text, query_terms(text)[:_MOST_TERMS], find_periods(text, now))
