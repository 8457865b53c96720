"""Finding the memory that already says what a new one would. The work is the same in a store of any size."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.memory import similar
from remembrancer.records.items import Memory
from remembrancer.records.review import Proposal
from remembrancer.storage.transaction import Transaction
from remembrancer.text.dates import find_periods
from remembrancer.text.indexing.terms import same_words, terms
from remembrancer.text.quoting import unquote

# The pair judge's chance that two texts say the same. A mistake here loses a fact, so it is set high.
SAME = 0.8
# Two lines of one person's talk also share their manner, which the judge takes for a sign.
_SAME_AS_LEARNED = 0.92
_UNSTORED_COMPARED = 2
_LEAST_OVERLAP = 0.25
# With the letters around it, since B12 is not A12.
_NUMBER = re.compile(r"(?<![A-Za-z])[A-Za-z]*+\d[A-Za-z\d]*+")


def find(ctx: Context, memories: Sequence[Memory], unstored: Sequence[Memory]) -> list[Memory | None]:
    """For each, a stored, unstored or preceding memory that says the same, if any. A deliberate save is preferred."""
    zone, found = ctx.zone(), []
    judges = ctx.embeddings.judges.get()
    earlier = [(each, _terms(each)) for each in unstored]
    for memory, stored in zip(memories, _stored_near(ctx, memories), strict=True):
        own = _terms(memory)
        near = [each for each in (*stored, *_overlapping(own, earlier)) if _may_cover(each, memory, zone)]
        words = unquote(memory.content).words
        same = [each for each in near if same_words(unquote(each.content).words) == same_words(words)]
        others = [each for each in near if each not in same]
        relations = judges.pairs([(unquote(each.content).words, words) for each in others])
        same += [
            each
            for each, relation in zip(others, relations, strict=True)
            if relation.same >= (_SAME_AS_LEARNED if each.derived else SAME)
        ]
        found.append(min(same, key=lambda each: each.derived, default=None))
        earlier += [] if same else [(memory, own)]
    return found


def _stored_near(ctx: Context, memories: Sequence[Memory]) -> list[list[Memory]]:
    near = similar.neighbours(ctx, memories)
    # What is known of the person holds in every project.
    places = [at for at, each in enumerate(memories) if each.project]
    general = similar.neighbours(ctx, [replace(memories[at], project="") for at in places])
    for at, more in zip(places, general, strict=True):
        near[at] += more
    with ctx.read() as tx:
        return [_standing_then(tx, some, memory) for some, memory in zip(near, memories, strict=True)]


def _standing_then(tx: Transaction, near: list[Memory], new: Memory) -> list[Memory]:
    """With the versions that they replaced, and without what had given way by then: saying that again is news."""
    if not near:
        return []
    replaced = tx[Memory].find(id=[each.supersedes_id for each in near if each.supersedes_id], status="superseded")
    links = tx[Proposal].find(other_id=[each.id for each in near], kind="outdated", status="pending")
    updates = tx[Memory].get_many(each.memory_id for each in links)
    over = {each.other_id for each in links if updates[each.memory_id].about_at <= new.about_at}
    over |= {each.id for each in replaced if not each.in_sight or (each.valid_until or new.about_at) < new.about_at}
    return [each for each in (*near, *replaced) if each.id not in over]


def _overlapping(own: set[str], earlier: list[tuple[Memory, set[str]]]) -> list[Memory]:
    shares = [(len(own & held) / max(len(own | held), 1), at) for at, (_, held) in enumerate(earlier)]
    return [earlier[at][0] for share, at in sorted(shares)[-_UNSTORED_COMPARED:] if share >= _LEAST_OVERLAP]


def _may_cover(known: Memory, new: Memory, zone: ZoneInfo) -> bool:
    """What form alone can rule out: another place, speaker, number or day."""
    if known.namespace != new.namespace or known.project not in ("", new.project):
        return False
    if len(known.content) > similar.LONGEST_COMPARED or known.source == "git":
        return False
    (speaker, words), (new_speaker, new_words) = unquote(known.content), unquote(new.content)
    # A save has no speaker. It is about the owner, or about whoever it names.
    if speaker != new_speaker and (speaker or new_speaker.casefold() not in words.casefold()):
        return False
    if not set(_NUMBER.findall(new_words)) <= set(_NUMBER.findall(known.content)):
        return False
    days = _days(new, zone)
    if days and not known.derived and new.memory_type != "prospective":
        # A save that was made of "I moved yesterday" may have left the day out.
        days |= {day + timedelta(days=1) for day in days}
    return not days or not days.isdisjoint(_days(known, zone) | {known.about_at.astimezone(zone).date()})


def _days(memory: Memory, zone: ZoneInfo) -> set[date]:
    return {each.start.date() for each in find_periods(memory.content, memory.about_at.astimezone(zone))}


def _terms(memory: Memory) -> set[str]:
    return set(terms(unquote(memory.content).words))
