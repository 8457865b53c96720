"""Changing many memories at once. Archiving, tagging and moving are each one run, which can be undone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.memory import checks, editing, lookup, projects, runs
from remembrancer.memory.forgetting import searching
from remembrancer.memory.lifecycle import states, subjects, versions
from remembrancer.memory.lifecycle.erasing import Part
from remembrancer.recall import search
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.queries import graph_queries
from remembrancer.storage.transaction import Transaction

MOST = 10_000
# Each is compared with the rest of the store before it goes, and is listed for the person first.
MOST_ERASED = 1_000
MOST_HITS = 200
_PER_TRANSACTION = 100
_SEARCHES_WAITED_FOR = 8


@dataclass(frozen=True)
class Tidied:
    # None if there is nothing to undo.
    run_id: str | None
    changed: int


def matching(ctx: Context, wanted: Filter, query: str = "") -> list[str]:
    """The ids of all the memories that a list or a search gives."""
    if query.strip():
        return [hit.item.id for hit in search.recall(ctx, query, wanted, MOST_HITS, track=False).memories]
    with ctx.read() as tx:
        ids = graph_queries.latest_ids(tx, ctx.caller.confine(wanted), MOST + 1)
    _require_at_most(ids, MOST)
    return ids


def _require_at_most(ids: Sequence[str], most: int) -> None:
    if len(ids) > most:
        raise TooLarge(f"That is over {most:,} memories at once. Narrow the filter, or do it in parts.")


def archive(ctx: Context, memory_ids: Sequence[str]) -> Tidied:
    """As forgetting each of them does. The model looks for the other wordings of most in the background."""
    memories = _found(ctx, memory_ids)
    with ctx.read() as tx:
        # Those go with their successors, and come back with them.
        earlier = {old.id for each in memories for old in versions.earlier(ctx, tx, each)[0]}

    def put_away(tx: Transaction, memory: Memory) -> bool:
        return states.put_away(tx, memory, "archived", ctx.now()) != memory

    going = [each for each in memories if each.id not in earlier and not each.forgotten]
    done = _as_run(ctx, "archiving", "archived", going, put_away)
    searching.finish_now(ctx, [each.id for each in going[:_SEARCHES_WAITED_FOR]])
    ctx.embeddings.judging_waiting.set()
    return done


def restore(ctx: Context, memory_ids: Sequence[str]) -> Tidied:
    """Those of them that are in the archive or the trash."""
    away = [each for each in _found(ctx, memory_ids) if each.status in ("archived", "trashed")]
    for memory in away:
        states.restore(ctx, memory.id)
    return Tidied(None, len(away))


def tag(ctx: Context, memory_ids: Sequence[str], add: Sequence[str] = (), remove: Sequence[str] = ()) -> Tidied:
    memories = _found(ctx, memory_ids)
    added, removed = checks.labels("tags", add), {each.casefold() for each in checks.labels("tags", remove)}
    if not (added or removed):
        raise InvalidInput("tags is required: name at least one to add or remove.")

    def retagged(memory: Memory) -> dict[str, Any]:
        return {"tags": checks.distinct(each for each in memory.tags + added if each.casefold() not in removed)}

    for memory in memories:
        limits.check_size("tags", retagged(memory)["tags"], limits.LABELS_PER_ITEM, "entries")
    return _edit(ctx, "tagging", "tagged", memories, retagged)


def move(ctx: Context, memory_ids: Sequence[str], project: str | None = None, namespace: str | None = None) -> Tidied:
    """To another project, namespace or both. A blank project is none."""
    memories = _found(ctx, memory_ids)
    place = {} if namespace is None else {"namespace": ctx.caller.namespace(namespace)}
    if project is not None:
        project = checks.label("project", project)
        place["project"] = project and projects.named(ctx, project)
    if not place:
        raise InvalidInput("project or namespace is required: say where to move them.")
    return _edit(ctx, "moving", "moved", memories, lambda _: place, place.get("namespace"))


def plan_erase(ctx: Context, memory_ids: Sequence[str]) -> list[Part]:
    """All that `erase` would take."""
    return subjects.plan_erase(ctx, [each.id for each in _found(ctx, memory_ids, MOST_ERASED)])


def erase(ctx: Context, memory_ids: Sequence[str]) -> Tidied:
    """For good, and only ever a list that the person has seen."""
    return Tidied(None, subjects.erase_listed(ctx, [each.id for each in _found(ctx, memory_ids, MOST_ERASED)]))


def _found(ctx: Context, memory_ids: Sequence[str], most: int = MOST) -> list[Memory]:
    """All or nothing, so that a wrong id changes none of them."""
    ctx.caller.require_write()
    _require_at_most(memory_ids, most)
    with ctx.read() as tx:
        return list({(each := lookup.find_item(ctx, tx, one, [Memory])).id: each for one in memory_ids}.values())


def _edit(
    ctx: Context,
    kind: str,
    verb: str,
    memories: list[Memory],
    changes: Callable[[Memory], dict[str, Any]],
    destination: str | None = None,
) -> Tidied:
    def is_due(memory: Memory) -> bool:
        return memory.is_current and any(getattr(memory, name) != value for name, value in changes(memory).items())

    def edit(tx: Transaction, memory: Memory) -> bool:
        return is_due(memory) and editing.change(tx, memory, changes(memory), ctx.now()) != memory

    done = _as_run(ctx, kind, verb, list(filter(is_due, memories)), edit, destination)
    ctx.embeddings.work_waiting.set()
    ctx.embeddings.judging_waiting.set()
    return done


def _as_run(
    ctx: Context,
    kind: str,
    verb: str,
    memories: list[Memory],
    change: Callable[[Transaction, Memory], bool],
    destination: str | None = None,
) -> Tidied:
    """In batches, so that others can keep saving."""
    if not memories:
        return Tidied(None, 0)
    reach = {each.namespace for each in memories} | ({destination} if destination else set())
    with ctx.write() as tx:
        run, changed = runs.begin(ctx, tx, kind, sorted(reach)), 0
    for start in range(0, len(memories), _PER_TRANSACTION):
        with ctx.write(run.id) as tx:
            # Read again, since any of them may have been changed, moved or erased meanwhile.
            batch = tx[Memory].find(id=[each.id for each in memories[start : start + _PER_TRANSACTION]])
            changed += sum(change(tx, each) for each in batch if each.namespace in reach)
    with ctx.write() as tx:
        runs.finish(ctx, tx, run.id, {verb: changed})
    return Tidied(run.id, changed)
