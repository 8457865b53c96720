"""Names that the graph or the glossary connects to those in a query."""

import regex

from remembrancer.recall.query import Query
from remembrancer.records.filters import Filter
from remembrancer.storage.index.search import has_graph
from remembrancer.storage.queries import graph_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.entities import entity_key
from remembrancer.text.indexing.scripts import UNSEGMENTED

_PIECE = regex.compile(rf"[{UNSEGMENTED}]|[\w--[{UNSEGMENTED}]]+[+#]*", regex.V1)
_MOST_PIECES = 60
_LONGEST_NAME = 6
_EDGES = 8


def related_names(tx: Transaction, wanted: Filter, query: Query) -> dict[str, float]:
    """Each with its closeness: 1 for an alias or an asserted neighbour, less for a second hop or a co-occurrence."""
    aliases = {entity_key(name) for word in query.words for name in (word.term, *word.aliases)}
    if not aliases and not has_graph(tx):
        return {}
    # The memory that asserts a relation need not pass the query's other filters.
    place = Filter(namespaces=wanted.namespaces, with_agents=wanted.with_agents)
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
