"""Browsing memories: by standing with an offset, or by time or importance with a cursor."""

import base64
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.records.filters import AGENT_PREFIX, Filter
from remembrancer.records.items import STATUSES, Memory
from remembrancer.storage.queries import memory_queries, overview_queries
from remembrancer.storage.queries.memory_queries import Namespace, Order, Place
from remembrancer.storage.rows import to_column


@dataclass(frozen=True)
class Listing:
    memories: list[Memory]
    has_more: bool


@dataclass(frozen=True)
class CursorListing(Listing):
    # One for each memory: where to go on from after it.
    cursors: list[str]


def by_standing(ctx: Context, wanted: Filter, limit: int, offset: int = 0) -> Listing:
    """Pins first, then by importance and the latest change."""
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        pins = memory_queries.pins(tx, wanted)
        found = pins[offset : offset + limit + 1]
        found += memory_queries.unpinned(tx, wanted, limit + 1 - len(found), max(offset - len(pins), 0))
    return Listing(found[:limit], has_more=len(found) > limit)


def pins(ctx: Context, wanted: Filter) -> list[Memory]:
    with ctx.read() as tx:
        return memory_queries.pins(tx, ctx.caller.confine(wanted))


def by_cursor(ctx: Context, wanted: Filter, order: Order, limit: int, cursor: str | None = None) -> CursorListing:
    """Pages neither skip nor repeat a memory, whatever is saved or edited between them."""
    with ctx.read() as tx:
        frozen_at, after = (
            _read_cursor(cursor, order) if cursor else (to_column(memory_queries.last_edit(tx)) or 0, None)
        )
        placed = memory_queries.page(tx, ctx.caller.confine(wanted), order, after, frozen_at, limit + 1)
    cursors = [_write_cursor(frozen_at, place) for place, _ in placed[:limit]]
    return CursorListing([memory for _, memory in placed[:limit]], len(placed) > limit, cursors)


def cursor_before(ctx: Context, wanted: Filter, order: Order, limit: int, cursor: str) -> str:
    """The cursor of the page before the one that this cursor gives. It is blank for the first page."""
    frozen_at, place = _read_cursor(cursor, order)
    with ctx.read() as tx:
        placed = memory_queries.page(tx, ctx.caller.confine(wanted), order, place, frozen_at, limit + 1, back=True)
    return _write_cursor(frozen_at, placed[limit][0]) if len(placed) > limit else ""


def namespaces(ctx: Context, *, with_agents: bool = False) -> list[Namespace]:
    """Those that hold active memories."""
    with ctx.read() as tx:
        return memory_queries.namespaces(tx, ctx.caller.confine(Filter(with_agents=with_agents)))


def _write_cursor(frozen_at: int, place: Place) -> str:
    return base64.urlsafe_b64encode(json.dumps([frozen_at, *place], separators=(",", ":")).encode()).decode()


def _read_cursor(cursor: str, order: Order) -> tuple[int, Place]:
    try:
        frozen_at, *place = json.loads(base64.urlsafe_b64decode(cursor[:400]))
        if isinstance(frozen_at, int) and abs(frozen_at) < 2**62 and memory_queries.is_place(order, place):
            return frozen_at, tuple(place)
    except (ValueError, TypeError):
        pass
    raise InvalidInput(f"cursor is not one that a list by {order} gave. Send it unchanged, or leave it out to start.")


def namespace_names(ctx: Context) -> list[str]:
    """The caller's default first, then the others that hold anything, agents' private ones included."""
    with ctx.read() as tx:
        names = set(ctx.caller.namespaces or overview_queries.used_namespaces(tx))
    return [ctx.caller.default_namespace, *sorted(names - {ctx.caller.default_namespace})]


def on_day(ctx: Context, wanted: Filter, day: date) -> Filter:
    """The filter, narrowed to one of the user's own days."""
    zone = ctx.zone()
    start, next_start = (datetime.combine(each, time(), zone) for each in (day, day + timedelta(days=1)))
    return replace(wanted, about_from=start, about_to=next_start - timedelta(microseconds=1))


def unknown_place(ctx: Context, namespace: str | None, project: str | None) -> str | None:
    """A notice if nothing is stored under the namespace or project that a call names, as after a slip in spelling."""
    limits.check_size("project", project or "", limits.LABEL_CHARACTERS)
    project = " ".join((project or "").split())
    if namespace is None and not project:
        return None
    name = ctx.caller.namespace(namespace)
    # An agent's private namespace is looked into, and suggested, only for a call that names one.
    reach = ctx.caller.confine(Filter(statuses=STATUSES, with_agents=name.startswith(AGENT_PREFIX)))
    with ctx.read() as tx:
        if name != ctx.caller.default_namespace:
            used = overview_queries.used_namespaces(tx)
            if name not in used:
                return _nothing_under("namespace", name, filter(reach.covers, used | {ctx.caller.default_namespace}))
        projects = overview_queries.tally(tx, reach, "project") if project else ()
        if project and project not in projects and not overview_queries.has_messages_in(tx, reach, project):
            return _nothing_under("project", project, projects)
    return None


def _nothing_under(what: str, name: str, known: Iterable[str]) -> str:
    by_lower_case = {each.lower(): each for each in known}
    close = get_close_matches(name.lower()[:200], by_lower_case, 1)
    hint = f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""
    return f"The {what} {name[:200]!r} held nothing before this call.{hint}"
