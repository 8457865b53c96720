"""Which memories open a coding session."""

from dataclasses import replace

from remembrancer.context import Context
from remembrancer.memory.conversations import discretion, reversals
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.search import Hit
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Searchable
from remembrancer.storage.queries import session_queries

CHARACTERS_EACH = 400
_MOST_PINS = 30
_OF_THE_PROJECT, _IN_GENERAL = 10, 5
_FRESH_LINES = 6


def choose(ctx: Context, here: Filter, judges: Judges | None) -> list[Hit[Searchable]]:
    """Pins, then what is most needed in the project and in general. `here` names no project outside any."""
    here = ctx.caller.confine(here)
    places = [(replace(here, projects=here.projects or ("",)), discretion.IN_THE_PROJECT, _OF_THE_PROJECT)]
    if here.projects:
        places.append((replace(here, projects=("",)), discretion.ANYWHERE, _IN_GENERAL))
    pins: list[Memory] = []
    needed: list[Memory] = []
    with ctx.read() as tx:
        for wanted, allowances, limit in places:
            pins += session_queries.pins(tx, wanted, allowances, _MOST_PINS)
            # With room for those that are outdated.
            leading = session_queries.most_needed(tx, wanted, allowances, 3 * limit)
            needed += [each for each in leading if reversals.newest_version(tx, each) is each][:limit]
        pins = [each for each in pins if reversals.newest_version(tx, each) is each]
        lines = session_queries.unlearned_lines(tx, here, _FRESH_LINES) if here.projects else []
        statements = [each for line in lines for each in reversals.stated_in(tx, line)][:_FRESH_LINES]
    hits = [as_hit(each) for each in (*sorted(pins, key=lambda each: each.pin_priority or 0), *needed)]
    if judges is None:
        return hits
    statements = [each for each in statements if discretion.is_work(judges, each.passage)]
    return reversals.as_they_stand(ctx, hits, statements)


def as_hit(memory: Memory) -> Hit[Searchable]:
    return Hit(memory, (0, min(len(memory.content), CHARACTERS_EACH)), memory.importance, {})
