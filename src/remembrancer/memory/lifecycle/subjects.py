"""Forgetting everything about a subject, as one run that can be undone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import lookup, runs
from remembrancer.memory.forgetting import hiding, searching, topics
from remembrancer.memory.forgetting.searching import Mention
from remembrancer.memory.lifecycle import erasing, states, versions
from remembrancer.records.items import Item, Memory, Message, Moment, Searchable, Word
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text

RUN_KIND = "forgetting"
ONLY_NAMED = "The model is not ready, so only what names the subject was found. Do this again once it is."
_BOUNDARY_GOES = (
    "Forgetting this subject also takes the boundaries that were set about it ({ids}), so if it comes up again, "
    "assistants will not know to avoid it. To keep one, run `remembrancer restore ID` afterwards."
)
_MORE_MAY_GO = "There are many saves, so lines that say one of them in other words may be hidden besides these."
# In a small store, one subject can well be most of it.
_MANY_MEMORIES, _MANY_MESSAGES = 10, 40
_SEARCHES_WAITED_FOR = 8
_TYPES: tuple[type[Item], ...] = (Memory, Moment, Word, Message)


@dataclass(frozen=True)
class Subject:
    # What forgetting it takes, and what is close but stays unless the person adds it.
    about: list[Mention]
    perhaps: list[Mention]
    notice: str | None = None


@dataclass(frozen=True)
class SubjectForgotten:
    # None if nothing was found.
    run_id: str | None
    archived: list[Item]
    hidden_messages: int
    still_mentioned: Sequence[Mention] = ()
    notice: str | None = None


def find(ctx: Context, about: str, namespace: str | None = None, *, forgotten_too: bool = False) -> Subject:
    """It changes nothing. The list for forgetting also has what is hidden along with each save."""
    subject = _find(ctx, about, namespace, forgotten_too=forgotten_too)
    # An erase destroys what is listed, so its list leaves out what only seems to say the same as a save.
    if forgotten_too:
        return subject
    listed = {each.item.id: each for each in subject.about}
    saved = [each.item for each in subject.about if not isinstance(each.item, Message)]
    for at, item in enumerate(saved):
        if isinstance(item, Searchable):
            for each in searching.foresee(ctx, item, reworded=at < _SEARCHES_WAITED_FOR):
                if each.in_sight:
                    listed.setdefault(each.id, Mention(each, each.content))
    return Subject(
        sorted(listed.values(), key=lambda each: _place(each.item)),
        [each for each in subject.perhaps if each.item.id not in listed],
        _joined(subject.notice, _MORE_MAY_GO if len(saved) > _SEARCHES_WAITED_FOR else None),
    )


def _find(ctx: Context, about: str, namespace: str | None, *, forgotten_too: bool = False) -> Subject:
    limits.check_size("about", about, limits.LABEL_CHARACTERS)
    about, namespace = " ".join(clean_text(about).split()), ctx.caller.namespace(namespace)
    if not topics.telling_terms(about):
        raise InvalidInput("about must name a subject, such as a person, a pet, an illness or a former job.")
    judges = searching.judges_at_hand(ctx)
    topic = topics.find(ctx, judges, namespace, about, forgotten_too=forgotten_too)
    found = Counter(type(each.item) for each in topic.about.values())
    with ctx.read() as tx:
        if _is_most(tx, namespace, found):
            raise InvalidInput(
                f"{about!r} matches most of what is stored, so nothing was forgotten. Name a narrower subject. "
                "To be rid of everything, use `remembrancer erase-namespace`."
            )
    listed = sorted(topic.about.values(), key=lambda each: _place(each.item))
    notice = _joined(None if judges else ONLY_NAMED, None if forgotten_too else _of_boundaries(listed))
    return Subject(listed, list(topic.perhaps.values())[: 4 * searching.MOST_MENTIONS], notice)


def _of_boundaries(listed: Sequence[Mention]) -> str | None:
    """A boundary goes too, since it would tell every assistant of the subject. By id, so that the reply does not."""
    items = (each.item for each in listed)
    ids = [each.id for each in items if isinstance(each, Memory) and each.type == "boundary" and each.is_current]
    return _BOUNDARY_GOES.format(ids=", ".join(ids)) if ids else None


def _joined(*notices: str | None) -> str | None:
    return " ".join(filter(None, notices)) or None


def forget(ctx: Context, about: str, namespace: str | None = None) -> SubjectForgotten:
    ctx.caller.require_write()
    subject = _find(ctx, about, namespace)
    done = forget_listed(ctx, [each.item.id for each in subject.about])
    shown = {each.id for each in states.in_sight(ctx, [each.item.id for each in subject.perhaps])}
    left = [each for each in subject.perhaps if each.item.id in shown]
    return replace(done, still_mentioned=left[: searching.MOST_MENTIONS], notice=subject.notice)


def forget_listed(ctx: Context, item_ids: Sequence[str]) -> SubjectForgotten:
    """Archive what was saved, and hide what was said. Their other wordings follow, as for anything forgotten."""
    if not item_ids:
        return SubjectForgotten(None, [], 0)
    with ctx.write() as tx:
        items = [lookup.find_item(ctx, tx, each, _TYPES) for each in dict.fromkeys(item_ids)]
        run = runs.begin(ctx, tx, RUN_KIND, sorted({each.namespace for each in items}))
        talk = [each for each in items if isinstance(each, Message)]
        saved = [each for each in items if not isinstance(each, Message)]
        # Those go with their successors, and come back with them.
        earlier = {one.id for each in saved if isinstance(each, Memory) for one in versions.earlier(ctx, tx, each)[0]}
        for item in (each for each in saved if each.id not in earlier):
            states.put_away(tx.for_run(run.id), item, "archived", ctx.now())
        # What the other sentences of a message taught stays, since what is about the subject is on the list.
        hiding.put(ctx, tx, run.id, talk)
        runs.finish(ctx, tx, run.id, {"archived": len(saved), "messages_hidden": len(talk)})
    searching.finish_now(ctx, [each.id for each in saved][:_SEARCHES_WAITED_FOR])
    with ctx.read() as tx:
        hidden = hiding.hidden_by(tx, [run.id, *(each.id for each in saved)])
    return SubjectForgotten(run.id, saved, sum(isinstance(each, Message) for each in hidden))


def plan_erase(ctx: Context, item_ids: Sequence[str]) -> list[erasing.Part]:
    """All that `erase_listed` would take."""
    with ctx.read() as tx:
        plans = [erasing.plan(ctx, tx, lookup.find_item(ctx, tx, each, _TYPES)) for each in dict.fromkeys(item_ids)]
    named = [
        replace(plan.parts[0], kind="message") if isinstance(plan.item, Message) else plan.parts[0] for plan in plans
    ]
    besides = [part for plan in plans for part in plan.parts[1:] if part.kind == "revision" or part.id not in item_ids]
    return list(dict.fromkeys(named + besides))


def erase_listed(ctx: Context, item_ids: Sequence[str]) -> int:
    """For a list that the person has seen. Returns how many items were on it."""
    ctx.caller.require_write()
    with ctx.read() as tx:
        items = [lookup.find_item(ctx, tx, each, _TYPES) for each in dict.fromkeys(item_ids)]
    for item in items:
        with ctx.read() as tx:
            # It may have gone with another.
            is_there = tx[type(item)].count(id=item.id)
        if is_there:
            erasing.erase_unscrubbed(ctx, item.id, _TYPES, None)
    ctx.store.clear_erased()
    return len(items)


def _is_most(tx: Transaction, namespace: str, found: Counter[type[Item]]) -> bool:
    stored = sum(tx[each].count(namespace=namespace) for each in _TYPES)
    return (found[Memory] >= _MANY_MEMORIES or found[Message] >= _MANY_MESSAGES) and found.total() > stored / 2


def _place(item: Item) -> tuple[int, datetime, int]:
    return _TYPES.index(type(item)), item.created_at, item.position if isinstance(item, Message) else 0
