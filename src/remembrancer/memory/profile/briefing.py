"""What an assistant should know before a conversation starts."""

from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.memory import glossary, listing, moments, notebook
from remembrancer.memory.diary import diary_reading
from remembrancer.records.diary import DiaryEntry, Span
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Moment, Word

CORE_MEMORIES = 10
MOMENTS = 20


@dataclass(frozen=True)
class Briefing:
    # Every pin, then the most important others.
    core: list[Memory]
    impressions: dict[Span, DiaryEntry | None]
    # The newest, oldest first.
    moments: list[Moment]
    words: list[Word]
    page_names: list[str]


def briefing(ctx: Context, namespace: str | None = None) -> Briefing:
    here = Filter(namespaces=(ctx.caller.namespace(namespace),))
    return Briefing(
        core=listing.by_standing(ctx, here, max(CORE_MEMORIES, len(listing.pins(ctx, here)))).memories,
        impressions=diary_reading.impressions(ctx, namespace),
        moments=moments.newest(ctx, here, MOMENTS)[::-1],
        words=glossary.words(ctx, namespace),
        page_names=[page.name for page in notebook.pages(ctx, namespace)],
    )
