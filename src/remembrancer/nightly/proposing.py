"""Finding likely repeats and outdated facts. These are guesses, so they only ever become proposals."""

import re
from collections.abc import Sequence

from remembrancer.context import Context
from remembrancer.memory import meaning
from remembrancer.memory.review import REASONS, Review
from remembrancer.nightly import neighbours
from remembrancer.nightly.neighbours import Statement
from remembrancer.records.items import Memory
from remembrancer.records.review import Proposal, ProposalKind, proposal_id
from remembrancer.storage.transaction import Transaction
from remembrancer.text import claims
from remembrancer.text.claims import Claim

REWORDED_LIKENESS = 0.81
_MOST_DOUBTS = 20
_PLACE = ("namespace", "project", "scope", "language")
# What comes before these has one value at a time, unlike what one plays, likes or speaks.
_ONE_VALUE = re.compile(
    r"""^(?:.{0,30}?\b(?:my|our|the)\b|.{1,30}?['’]s)\ .{2,50}?\ (?:is|are)\b
      | ^.{0,40}?\b(?:lives?\ in|works?\ (?:at|for|as)|(?:runs|listens|meets)\ on)\b
      | ^.{0,12}?(?:住在|定在|的.{1,8}?[是在])""",
    re.VERBOSE | re.IGNORECASE,
)
_ADDS = re.compile(r"\b(?:also|too|another|as well)\b|也|还", re.IGNORECASE)


def find(ctx: Context, memories: Sequence[Memory], unstored: Sequence[Memory] = ()) -> list[Review]:
    """Proposals for pairs of one of these memories and another, that were never proposed before."""
    pairs: dict[str, tuple[Statement, Statement]] = {}
    planned = [Statement.of(each) for each in unstored]
    with ctx.read() as tx:
        for memory in memories:
            if memory.is_current and len(memory.content) <= neighbours.LONGEST_COMPARED:
                new = Statement.of(memory)
                near = [*neighbours.stored_near(tx, new), *planned] if _may_bear_on_others(new) else []
                for other in near:
                    if _comparable(new, other):
                        earlier, later = sorted((new, other), key=lambda each: _order(each.memory))
                        pairs[proposal_id(memory.id, other.memory.id)] = (earlier, later)
        for decided in tx[Proposal].ids(id=list(pairs)):
            del pairs[decided]

    kinds = {key: kind for key, pair in pairs.items() if (kind := _kind(*pair))}
    doubts = [key for key, pair in pairs.items() if key not in kinds and _may_be_reworded(*pair)][:_MOST_DOUBTS]
    scores = meaning.likeness(ctx, [(pairs[key][0].words, pairs[key][1].words) for key in doubts])
    kinds |= {key: "repeat" for key, score in zip(doubts, scores, strict=True) if score >= REWORDED_LIKENESS}
    return _one_each([_review(ctx, key, kind, *pairs[key]) for key, kind in kinds.items()])


def store(tx: Transaction, reviews: Sequence[Review]) -> list[Review]:
    judged = {memory.id: memory.content for each in reviews for memory in (each.keep, each.retire)}
    # One may have been edited or erased while the model was thinking.
    present = {each.id for each in tx[Memory].find(id=list(judged)) if each.content == judged[each.id]}
    known = set(tx[Proposal].ids(id=[each.proposal.id for each in reviews]))
    kept = [each for each in reviews if {each.keep.id, each.retire.id} <= present and each.proposal.id not in known]
    tx[Proposal].put(*(each.proposal for each in kept))
    return kept


def _may_bear_on_others(new: Statement) -> bool:
    """What was learned is no repeat, or it would have been known, so it counts only if it can be an update."""
    is_update = new.claim.announces_change or new.claim.denied or _ONE_VALUE.match(new.words)
    return not new.memory.derived or bool(is_update)


def _order(memory: Memory) -> tuple[object, ...]:
    return (max(memory.about_at, memory.restated_at or memory.about_at), memory.created_at)


def _comparable(new: Statement, other: Statement) -> bool:
    first, second = new.memory, other.memory
    same_place = all(getattr(first, name) == getattr(second, name) for name in _PLACE)
    return first.id != second.id and second.status == "active" and same_place and neighbours.same_speaker(new, other)


def _kind(earlier: Statement, later: Statement) -> ProposalKind | None:
    old, new = _claims(earlier, later)
    if old.terms and old.held == new.held and _agree(earlier, later):
        return "repeat"
    return "outdated" if _outdates(earlier, later) else None


def _claims(earlier: Statement, later: Statement) -> tuple[Claim, Claim]:
    """Without the speaker's name, which the one may give and the other say as "I"."""
    speakers = {*earlier.speaker_terms, *later.speaker_terms}
    return earlier.claim.without(speakers), later.claim.without(speakers)


def _agree(earlier: Statement, later: Statement) -> bool:
    old, new = _claims(earlier, later)
    if old.negative != new.negative or old.numbers != new.numbers or old.denied != new.denied:
        return False
    # "Ruairi owes Hamish" is not "Hamish owes Ruairi".
    names = {*old.names, *new.names}
    if [term for term in old.terms if term in names] != [term for term in new.terms if term in names]:
        return False
    if old.halves and old.held == new.held and _swaps_ends(old, new):
        return False
    first, second = earlier.memory, later.memory
    told_apart_by_time = earlier.is_dated or later.is_dated or (first.occurred_at and second.occurred_at)
    return not (told_apart_by_time and abs(first.about_at - second.about_at).days >= 1)


def _swaps_ends(old: Claim, new: Claim) -> bool:
    """Chinese names carry no mark. Parts that swap around an unmoved ending are most likely two parties."""
    return old.terms != new.terms and old.terms[-1] == new.terms[-1]


def _may_be_reworded(earlier: Statement, later: Statement) -> bool:
    old, new = _claims(earlier, later)
    alike = 2 * len(old.held & new.held) >= max(len(old.held), len(new.held)) > 0
    alike &= min(old.size(old.held - new.held), new.size(new.held - old.held)) <= 1
    saved = not (earlier.memory.derived and later.memory.derived)
    return saved and alike and _agree(earlier, later) and not claims.differs(new, old) and not claims.differs(old, new)


def _outdates(earlier: Statement, later: Statement) -> bool:
    old, new = _claims(earlier, later)
    shared = old.size(new.held)
    if not shared or _ADDS.search(later.words) or not new.held.issuperset(old.subject):
        return False
    if new.subject and not old.held.issuperset(new.subject):
        return False
    # A bare denial on the same day is a contradiction, and nothing says which side is right.
    is_later = new.announces_change or (later.memory.about_at - earlier.memory.about_at).days >= 1
    if claims.denies(new, old):
        return is_later and shared >= 0.6 * old.size() and shared >= 0.4 * new.size()
    # "It isn't Okoro any more, it's Lind" agrees with a memory that says Lind.
    if not old.held - new.held or not new.held - old.held or (new.denied and old.terms[-1] in new.held):
        return False
    if new.announces_change and old.terms[0] == new.terms[0] and shared >= 0.6 * max(old.size(), new.size()):
        return True
    if not (frame := _ONE_VALUE.match(earlier.words)):
        return False
    topic = set(claims.claim_terms(frame[0])) & old.held
    if not topic or not new.held >= topic:
        return False
    if new_frame := _ONE_VALUE.match(later.words):
        # "My dentist is kind" does not replace "My dentist is Dr Okoro".
        like_for_like = bool(set(old.names + old.numbers) - topic) == bool(set(new.names + new.numbers) - topic)
        has_value = bool(old.halves) or bool(set(old.names + old.numbers) - topic)
        same_topic = set(claims.claim_terms(new_frame[0])) & new.held == topic
        if same_topic and like_for_like and (has_value or not later.memory.derived):
            return True
    return new.announces_change and new.size() <= 2 * old.size() + 1


def _review(ctx: Context, key: str, kind: ProposalKind, earlier: Statement, later: Statement) -> Review:
    keep, retire = later.memory, earlier.memory
    if kind == "repeat" and (keep.derived or not retire.derived):
        keep, retire = retire, keep
    proposal = Proposal(
        id=key, namespace=keep.namespace, memory_id=keep.id, other_id=retire.id, kind=kind, created_at=ctx.now()
    )
    return Review(proposal, keep, retire, REASONS[kind])


def _one_each(reviews: list[Review]) -> list[Review]:
    """One proposal for each memory that would be retired: that with the latest deliberate successor, if any."""

    def merit(review: Review) -> tuple[object, ...]:
        return review.proposal.kind == "repeat", not review.keep.derived, review.keep.about_at

    return list({each.retire.id: each for each in sorted(reviews, key=merit)}.values())
