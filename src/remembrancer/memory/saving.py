"""Saving a memory: as a new one, as a repeat, or in place of another."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.memory import checks, editing, lookup, projects, similar
from remembrancer.memory.drafts import Draft, is_date_tag, tagged_date
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import digest, new_id
from remembrancer.records.items import Memory, Replacement
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import same_case, same_words

GENERATED_KEY = "remember:"
_INHERITED = (
    *("namespace", "project", "scope", "language", "type", "importance", "confidence", "metadata"),
    *("fact_key", "authored_by", "response_tendency", "pin_priority", "pin_label"),
)


@dataclass(frozen=True)
class Saved:
    memory: Memory
    # False for a repeat.
    created: bool
    replaced: Memory | None = None
    # Close memories that this one may have outdated.
    similar: list[Memory] = field(default_factory=list)
    embedded: bool = False
    notice: str | None = None


def save(ctx: Context, draft: Draft) -> Saved:
    """Store a memory durably. The model is asked only afterwards, so it can neither block nor lose a save."""
    ctx.caller.require_write()
    draft = draft.checked()
    if draft.project:
        draft = replace(draft, project=projects.named(ctx, draft.project))
    target, notice = _overwrite_target(ctx, draft) if draft.overwrite and not draft.replaces else (None, None)
    with ctx.write() as tx:
        # It may have been replaced or edited while the model was thinking.
        guessed = target and tx[Memory].first(id=target.id, status="active", words_digest=target.words_digest)
        saved = save_checked(ctx, tx, draft, guessed)
    return with_similar(ctx, replace(saved, notice=notice or saved.notice))


def with_similar(ctx: Context, saved: Saved) -> Saved:
    ctx.embeddings.embed_saved(ctx.caller.user, saved.memory.id)
    close, embedded = similar.close_to(ctx, saved.memory)
    return replace(saved, similar=close, embedded=embedded)


def save_checked(ctx: Context, tx: Transaction, draft: Draft, guessed: Memory | None = None) -> Saved:
    """The rules of a save, inside the caller's transaction, for a draft that has been `checked`.

    `guessed` is the memory that `overwrite` chose to replace.
    """
    now = ctx.now()
    if draft.occurred_at is None and any(map(is_date_tag, draft.tags or ())):
        draft = replace(draft, occurred_at=tagged_date(draft.tags or (), ctx.zone(tx)))
    old = guessed or _to_replace(ctx, tx, draft)
    how: Replacement = "guessed" if guessed else "named"
    memory = new_memory(ctx, draft, old)
    if old and not draft.replaces and _is_about_an_earlier_day(ctx, tx, draft, old):
        return _save_as_history(tx, memory, draft, old, how, now)
    # Someone who corrects a memory may be correcting its letter case.
    repeated = find_repeat(tx, memory, exactly=old is not None)
    if old and repeated and (old.id == repeated.id or old.superseded_by_id == repeated.id):
        old = None
    if repeated:
        memory = _said_again(tx, repeated, draft, now)
    if old:
        lookup.require_active(old)
        memory = replace(memory, supersedes_id=old.id, reason=draft.reason)
        if old.pinned and not memory.pinned:
            memory = replace(memory, pin_priority=old.pin_priority, pin_label=old.pin_label)
        versions.supersede(tx, old, memory.id, since=draft.occurred_at or now, now=now, how=how)
    tx[Memory].put(memory)
    entity_graph.assert_relations(tx, memory, draft.relations)
    return Saved(memory, created=repeated is None, replaced=old)


def _is_about_an_earlier_day(ctx: Context, tx: Transaction, draft: Draft, current: Memory) -> bool:
    if draft.occurred_at is None or draft.occurred_at >= current.about_at:
        return False
    zone = ctx.zone(tx)
    return draft.occurred_at.astimezone(zone).date() < current.about_at.astimezone(zone).date()


def _save_as_history(
    tx: Transaction, memory: Memory, draft: Draft, current: Memory, how: Replacement, now: datetime
) -> Saved:
    """It takes its place among the earlier versions by its date, so that `as_of` finds one of them for any day."""
    history = [each for each in editing.with_earlier_versions(tx, current) if each.in_sight]
    notice = f"{current.id} is about a later day and stays current, so this is kept as its history."
    for each in history:
        if (each.content, each.occurred_at) == (memory.content, memory.occurred_at):
            return Saved(each, created=False, notice=notice)
    until = min(each.about_at for each in history if each.about_at > memory.about_at)
    overlapping = [each for each in history if each.valid_until and each.about_at < memory.about_at < each.valid_until]
    tx[Memory].put(*(replace(each, valid_until=memory.about_at) for each in overlapping))
    memory = versions.superseded(
        replace(memory, pin_priority=None, pin_label=""), current.id, how, since=until, now=now
    )
    tx[Memory].put(memory)
    entity_graph.assert_relations(tx, memory, draft.relations)
    return Saved(memory, created=True, notice=notice)


def new_memory(ctx: Context, draft: Draft, old: Memory | None = None) -> Memory:
    """The record for a checked draft, not yet stored."""
    now, memory_id = ctx.now(), new_id("mem")
    values: dict[str, Any] = {"fact_key": GENERATED_KEY + memory_id.removeprefix("mem_"), **(draft.defaults or {})}
    if old:
        values |= {name: getattr(old, name) for name in _INHERITED}
        values["tags"] = tuple(tag for tag in old.tags if not is_date_tag(tag))
    values |= draft.sent()
    values["namespace"] = ctx.caller.namespace(values.get("namespace"))
    return Memory(
        id=memory_id,
        created_at=now,
        updated_at=now,
        used_at=now,
        words_digest=digest(same_words(draft.content)),
        type_is_guessed="memory_type" not in values,
        derived=draft.derived,
        sweepable=draft.sweepable,
        origin=draft.origin,
        **values,
    )


def find_repeat(tx: Transaction, memory: Memory, *, exactly: bool = False) -> Memory | None:
    """An active memory in the same place with the same words, unless this one names another event time."""
    place = (memory.namespace, memory.project, memory.scope, memory.language)
    repeats = [
        other
        for other in tx[Memory].find(words_digest=memory.words_digest)
        if other.is_current
        and (other.namespace, other.project, other.scope, other.language) == place
        and memory.occurred_at in (None, other.occurred_at)
        and same_case(memory.content, other.content, strict=exactly)
    ]
    return max(repeats, key=lambda other: other.about_at, default=None)


def _said_again(tx: Transaction, memory: Memory, draft: Draft, now: datetime) -> Memory:
    taken = {name: value for name, value in draft.sent().items() if name not in ("content", "namespace")}
    for name in taken.keys() & {"tags", "entities", "source_message_ids"}:
        taken[name] = checks.distinct(getattr(memory, name) + taken[name])
    changed = replace(memory, **taken)
    if changed != memory:
        versions.keep_revision(tx, memory, now)
    return replace(
        changed,
        updated_at=now,
        used_at=now,
        type_is_guessed=memory.type_is_guessed and "memory_type" not in taken,
        restated_at=memory.restated_at if draft.occurred_at else now,
        derived=memory.derived and draft.derived,
        sweepable=draft.sweepable and (memory.sweepable or memory.derived),
        origin=draft.origin or memory.origin,
    )


def _to_replace(ctx: Context, tx: Transaction, draft: Draft) -> Memory | None:
    if draft.replaces:
        return lookup.find_memory(ctx, tx, draft.replaces, draft.namespace)
    if not draft.fact_key:
        return None
    namespace = ctx.caller.namespace(draft.namespace)
    # Two projects may both have a "database port".
    any_project = draft.fact_key.startswith(GENERATED_KEY)
    holders = [
        memory
        for memory in tx[Memory].find(fact_key=draft.fact_key)
        if memory.is_current
        and memory.namespace == namespace
        and (any_project or memory.project == (draft.project or ""))
    ]
    return max(holders, key=lambda memory: memory.updated_at, default=None)


def _overwrite_target(ctx: Context, draft: Draft) -> tuple[Memory | None, str | None]:
    try:
        target = similar.near_duplicate(ctx, new_memory(ctx, draft))
    except ModelError as error:
        return None, f"Nothing was overwritten, since near-duplicates cannot be found without the model. {error}"
    return target, None if target else "Nothing was overwritten: no near-duplicate has this project and scope."
