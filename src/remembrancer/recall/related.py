"""What bears on a query without sharing its words: linked names, a person's memories, and what falls on its days."""

from datetime import datetime, time, timedelta
from typing import NamedTuple, TypedDict

import regex

from remembrancer.recall.calendar import falling_on
from remembrancer.recall.people import look_up
from remembrancer.recall.query import Query
from remembrancer.records.filters import Filter
from remembrancer.storage.index.search import has_graph
from remembrancer.storage.queries import graph_queries, people_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import people, roles
from remembrancer.text.entities import entity_key
from remembrancer.text.indexing.scripts import UNSEGMENTED
from remembrancer.text.indexing.terms import query_terms

_PIECE = regex.compile(rf"[{UNSEGMENTED}]|[\w--[{UNSEGMENTED}]]+[+#]*", regex.V1)
_MOST_PIECES = 60
_LONGEST_NAME = 6
_EDGES = 8
# "My friend" singles no one out among more than this.
_MOST_PEOPLE = 4
_MEMORIES_PER_PERSON = 60
_MOST_PERIODS, _PLANS_PER_PERIOD, _LONGEST_PERIOD = 4, 40, timedelta(days=62)


class Meant(NamedTuple):
    """Someone whom the query speaks of."""

    # The terms by which it does so, such as "sister".
    asked_as: list[str]
    # The terms of their short name, unless someone else has it too.
    known_as: list[str]
    memory_ids: frozenset[str]


class Related(TypedDict, total=False):
    names: dict[str, float]
    people: list[Meant]
    # By memory, the start and end of a plan or yearly date that falls on the query's days.
    days: dict[str, tuple[datetime, datetime]]
    # The passages of those memories, and of the people's latest.
    passages: list[int]


def related_names(tx: Transaction, wanted: Filter, query: Query) -> Related:
    # The memory that says who someone is need not pass the query's other filters.
    place = Filter(namespaces=wanted.namespaces, with_agents=wanted.with_agents)
    (meant, latest), days = _people(tx, place, query), _days(tx, place, query)
    passages = graph_queries.passage_numbers(tx, [*latest, *days])
    return Related(names=_names(tx, place, query), people=meant, days=days, passages=passages)


def _people(tx: Transaction, place: Filter, query: Query) -> tuple[list[Meant], list[str]]:
    """With the ids of their latest memories."""
    words = {*_PIECE.findall(entity_key(query.text))[:_MOST_PIECES], *people.possible_shorts(query.text)}
    shorts = people_queries.roles_by_short(tx, place, words).keys()
    said = people.spoken_of(query.text) if roles.TERM.search(query.text) else []
    asked = {kind for each in said if not each.owner for kind in roles.kinds_of(each.role)}
    if not shorts and not asked:
        return [], []
    found = look_up(tx, place, shorts, asked)
    # "My colleague Tom" is neither the other Tom nor the other colleagues.
    found = [each for each in found if each.rows[0].short in shorts and asked & set(each.roles)] or found
    meant, latest = [], []
    for person in found if len(found) <= _MOST_PEOPLE else ():
        terms = [
            term[0]
            for term in roles.TERM.finditer(query.text)
            if roles.kinds_of(roles.role_of(term["term"])) & set(person.roles)
        ]
        asked_as = [term for term in query_terms(" ".join([*terms, person.name])) if term in query.terms]
        known_as = [] if person.has_namesake else query_terms(person.rows[0].short)
        meant.append(Meant(asked_as, known_as, frozenset(person.memory_ids)))
        latest += person.memory_ids[:_MEMORIES_PER_PERSON]
    return meant, latest


def _days(tx: Transaction, place: Filter, query: Query) -> dict[str, tuple[datetime, datetime]]:
    days = {}
    for period in (each for each in query.periods[:_MOST_PERIODS] if each.end - each.start <= _LONGEST_PERIOD):
        first, last, zone = period.start.date(), period.end.date() - timedelta(days=1), period.start.tzinfo
        for each in falling_on(tx, place, first, last, _PLANS_PER_PERIOD):
            start, end = max(each.first, first), min(each.last, last) + timedelta(days=1)
            days[each.memory_id] = datetime.combine(start, time(), zone), datetime.combine(end, time(), zone)
    return days


def _names(tx: Transaction, place: Filter, query: Query) -> dict[str, float]:
    """Each with its closeness: 1 for an alias or an asserted neighbour, less for a second hop or a co-occurrence."""
    aliases = {entity_key(name) for word in query.words for name in (word.term, *word.aliases)}
    if not aliases and not has_graph(tx):
        return {}
    phrases = _phrases(entity_key(query.text))
    first = _ends(tx, place, [*phrases, *aliases])
    second = _ends(tx, place, list(first - set(phrases))) if first else set()
    beside = {edge.object for edge in graph_queries.co_occurring(tx, place, phrases, _EDGES, sample=300)}
    closeness = dict.fromkeys(beside, 0.1) | dict.fromkeys(second, 0.5) | dict.fromkeys(first | aliases, 1.0)
    return {entity: value for entity, value in sorted(closeness.items()) if entity not in phrases}


def _ends(tx: Transaction, place: Filter, entities: list[str]) -> set[str]:
    return {end for edge in graph_queries.asserted(tx, place, entities, _EDGES) for end in (edge.subject, edge.object)}


def _phrases(text: str) -> list[str]:
    """Every stretch of the text that could be an entity's key."""
    spans = [piece.span() for piece in _PIECE.finditer(text)][:_MOST_PIECES]
    return list({text[start:end] for at, (start, _) in enumerate(spans) for _, end in spans[at : at + _LONGEST_NAME]})
