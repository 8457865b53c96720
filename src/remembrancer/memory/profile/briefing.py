"""What an assistant should know before a conversation starts, and the same in full for the person to read."""

import time
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.memory import glossary, moments, notebook
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.graph import people
from remembrancer.memory.profile import agenda, choosing
from remembrancer.memory.profile.agenda import Appointment
from remembrancer.memory.profile.choosing import Chosen
from remembrancer.memory.profile.facts import Fact, fact_of
from remembrancer.records.diary import DiaryEntry, Span
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Moment, Word
from remembrancer.storage.queries import judging_queries
from remembrancer.text.secrets import find_secret

MOMENTS = 20
_BRIEFED_FACTS = 24
_PATIENCE_SECONDS, _PATIENCE_OF_A_PAGE = 5.0, 1.0
_TOPIC_ORDER = (choosing.PINNED, choosing.BOUNDARIES, *choosing.TOPICS, choosing.UNSORTED)


@dataclass(frozen=True)
class Briefing:
    """Nothing in it looks like a credential."""

    # The most needed first.
    core: list[Chosen]
    upcoming: list[Appointment]
    impressions: dict[Span, DiaryEntry | None]
    # Both the newest first.
    moments: list[Moment]
    words: list[Word]
    page_names: list[str]


@dataclass(frozen=True)
class Acquaintance:
    person: people.Person
    # The memory that says best who they are.
    fact: Fact


@dataclass(frozen=True)
class Profile:
    topics: dict[str, list[Fact]]
    upcoming: list[Appointment]
    people: list[Acquaintance]


def briefing(ctx: Context, namespace: str | None = None) -> Briefing:
    namespace = ctx.caller.namespace(namespace)
    _catch_up(ctx)
    core, upcoming = _facts(ctx, namespace, _BRIEFED_FACTS, agenda.DAYS_AHEAD)
    words = sorted(glossary.words(ctx, namespace), key=lambda word: word.updated_at, reverse=True)
    return Briefing(
        core=core,
        upcoming=upcoming,
        impressions={
            span: None if entry is None or find_secret(f"{entry.title}\n{entry.summary}") else entry
            for span, entry in diary_reading.impressions(ctx, namespace).items()
        },
        moments=[
            each for each in moments.newest(ctx, Filter(namespaces=(namespace,)), MOMENTS) if not find_secret(each.text)
        ],
        words=[each for each in words if not any(map(find_secret, (each.text, *each.aliases)))],
        page_names=[page.name for page in notebook.pages(ctx, namespace) if not find_secret(page.name)],
    )


def profile(
    ctx: Context, namespace: str | None = None, days: int = agenda.DAYS_AHEAD, *, quickly: bool = False
) -> Profile:
    """`quickly` is for a page: it waits less for the judges, and takes the people as `people.everyone` then does."""
    namespace = ctx.caller.namespace(namespace)
    _catch_up(ctx, quickly=quickly)
    chosen, upcoming = _facts(ctx, namespace, None, days)
    topics = {topic: [each.fact for each in chosen if each.topic == topic] for topic in _TOPIC_ORDER}
    known = _acquaintances(ctx, namespace, quickly=quickly)
    return Profile({topic: facts for topic, facts in topics.items() if facts}, upcoming, known)


def acquaintances(ctx: Context, namespace: str | None = None) -> list[Acquaintance]:
    _catch_up(ctx)
    return _acquaintances(ctx, namespace, quickly=False)


def _acquaintances(ctx: Context, namespace: str | None, *, quickly: bool) -> list[Acquaintance]:
    found = people.everyone(ctx, namespace, quickly=quickly)
    with ctx.read() as tx:
        sources, zone = tx[Memory].get_many(each.source_id for each in found), ctx.zone(tx)
    shown = {key: fact_of(memory, zone) for key, memory in sources.items() if not find_secret(memory.content)}
    return [Acquaintance(each, shown[each.source_id]) for each in found if each.source_id in shown]


def _facts(ctx: Context, namespace: str, limit: int | None, days: int) -> tuple[list[Chosen], list[Appointment]]:
    with ctx.read() as tx:
        now = ctx.local_now(tx)
        upcoming = agenda.upcoming(tx, namespace, now, days)
        return choosing.choose(tx, namespace, now, limit, {each.fact.id for each in upcoming}), upcoming


def _catch_up(ctx: Context, *, quickly: bool = False) -> None:
    """With nothing to judge, the model need not even be loaded."""
    with ctx.read() as tx:
        is_behind = judging_queries.backlog(tx)
        if quickly and is_behind:
            # An imported history keeps messages waiting for a long time, and the profile shows none of them.
            is_behind = bool(judging_queries.newest_memories(tx, 1) or judging_queries.newest_watches(tx, 1))
    if is_behind:
        ctx.catch_up(ctx, time.monotonic() + (_PATIENCE_OF_A_PAGE if quickly else _PATIENCE_SECONDS))
