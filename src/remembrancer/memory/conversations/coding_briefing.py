"""Which memories open a coding session."""

from collections.abc import Sequence
from dataclasses import replace

from remembrancer.context import Context
from remembrancer.memory.conversations import discretion, reversals
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.search import Hit
from remembrancer.records.filters import Allowance, Filter
from remembrancer.records.items import Memory, Searchable
from remembrancer.storage.queries import session_queries
from remembrancer.storage.transaction import Transaction

CHARACTERS_EACH = 400
_MOST_PINS = 30
_OF_THE_PROJECT, _IN_GENERAL = 10, 5
# A prompt often does not name the rule that it breaks, so the room that is left goes to more of them.
_FURTHER_RULES = 10
_FRESH_LINES = 6
# Below this, what was learned as a decision may have been a task for that day.
_SURE_DECISION = 0.99


def choose(ctx: Context, here: Filter, judges: Judges | None) -> list[Hit[Searchable]]:
    """Pins, then what is most needed in the project and in general. `here` names no project outside any."""
    here = ctx.caller.confine(here)
    with ctx.read() as tx:
        inside = replace(here, projects=here.projects or ("",))
        pins = session_queries.pins(tx, inside, discretion.IN_THE_PROJECT, _MOST_PINS)
        own = _leading(tx, inside, discretion.IN_THE_PROJECT, _OF_THE_PROJECT)
        doubtful = {each.id for each in own if _is_doubtful(tx, each)}
        own.sort(key=lambda each: each.id in doubtful)
        needed, rest = own[:_OF_THE_PROJECT], own[_OF_THE_PROJECT:]
        if here.projects:
            outside, ways = replace(here, projects=("",)), _general_ways(here)
            pins += session_queries.pins(tx, outside, discretion.ANYWHERE, _MOST_PINS)
            pins += _tastes(judges, session_queries.pins(tx, ways, discretion.PERHAPS_A_TASTE, _MOST_PINS))
            general = _leading(tx, outside, discretion.ANYWHERE, _IN_GENERAL)
            general += _tastes(judges, _leading(tx, ways, discretion.PERHAPS_A_TASTE, _IN_GENERAL))
            needed += sorted(general, key=lambda each: -each.need - each.importance / 2)[:_IN_GENERAL]
            needed += [each for each in rest if _is_rule(each) and each.id not in doubtful][:_FURTHER_RULES]
        pins = [each for each in pins if reversals.newest_version(tx, each) is each]
        lines = session_queries.unlearned_lines(tx, here, _FRESH_LINES) if here.projects else []
        statements = [each for line in lines for each in reversals.stated_in(tx, line)][:_FRESH_LINES]
        hits = [as_hit(each) for each in (*sorted(pins, key=lambda each: each.pin_priority or 0), *needed)]
        if judges is None:
            return hits
        statements = [each for each in statements if discretion.is_work(judges, each.passage)]
        statements += reversals.spelled_out(tx, judges, [*map(as_hit, own), *statements])
    return reversals.as_they_stand(ctx, hits, statements)


def may_hold_tastes(tx: Transaction, here: Filter) -> bool:
    """Whether there are memories that only the judges can tell from some project's rules."""
    return bool(here.projects and session_queries.most_needed(tx, _general_ways(here), discretion.PERHAPS_A_TASTE, 1))


def _general_ways(here: Filter) -> Filter:
    return replace(here, projects=("",), memory_type="procedural")


def _leading(tx: Transaction, wanted: Filter, allowances: Sequence[Allowance], limit: int) -> list[Memory]:
    """More than the limit, to leave room for those that drop out."""
    found = session_queries.most_needed(tx, wanted, allowances, 3 * limit)
    return [each for each in found if reversals.newest_version(tx, each) is each]


def _tastes(judges: Judges | None, memories: list[Memory]) -> list[Memory]:
    return [each for each in memories if discretion.is_taste(judges, each)]


def _is_rule(memory: Memory) -> bool:
    return memory.memory_type in ("semantic", "procedural")


def _is_doubtful(tx: Transaction, memory: Memory) -> bool:
    return any(each.is_decision and each.chance < _SURE_DECISION for each in reversals.remarks_behind(tx, memory))


def as_hit(memory: Memory) -> Hit[Searchable]:
    return Hit(memory, (0, min(len(memory.content), CHARACTERS_EACH)), memory.importance, {})
