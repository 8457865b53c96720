"""What in a namespace is about a subject, such as a person, a pet, an illness or a former job."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from remembrancer.context import Context
from remembrancer.memory.forgetting import citations, comparing, hiding, statements
from remembrancer.memory.forgetting.nearby import Nearby
from remembrancer.memory.forgetting.searching import Mention
from remembrancer.memory.forgetting.statements import Said
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.readings import Reader
from remembrancer.records.items import Message, Searchable, Word
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import entities
from remembrancer.text.indexing.stopwords import COMMON_CHARACTERS, STOP_WORDS
from remembrancer.text.indexing.terms import terms
from remembrancer.text.pronouns import third_person_at
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentences

# Pairs of a closeness and a chance that the sentence says the same as the subject. Reaching one pair is enough.
_ABOUT = ((0.9, 0.3), (0.84, 0.8))
# Hiding talk costs less than archiving a save.
_TALK_ABOUT = ((0.88, 0.0), (0.84, 0.6))
_ASKED_ABOUT = ((0.86, 0.0), (0.78, 0.3))
_PERHAPS = 0.78
_CANDIDATES = 32
_TELLS_ITS_NAME = 0.15


class _Close(NamedTuple):
    mention: Mention
    closeness: float
    same: float

    def reaches(self, levels: Iterable[tuple[float, float]]) -> bool:
        return any(self.closeness >= closeness and self.same >= same for closeness, same in levels)


@dataclass
class Topic:
    """Each by its item's id."""

    about: dict[str, Mention]
    perhaps: dict[str, Mention]


def find(ctx: Context, judges: Judges | None, namespace: str, subject: str, *, forgotten_too: bool = False) -> Topic:
    """Without the judges, only what names the subject is found."""

    def wanted(mentions: Iterable[Mention]) -> dict[str, Mention]:
        return {each.item.id: each for each in mentions if forgotten_too or each.is_in_sight}

    about = wanted(_by_name(ctx, namespace, [subject, *_names_in(subject)]))
    if judges is None:
        return Topic(about, {})
    close = _close(ctx, judges, namespace, subject)
    sure = (each for each in close[::-1] if each.reaches(_TALK_ABOUT if hiding.may_hide(each.mention.item) else _ABOUT))
    about = wanted(each.mention for each in sure) | about
    if names := _its_names(subject, close):
        about |= wanted(_by_name(ctx, namespace, names))
    with ctx.read() as tx:
        about = wanted(one for each in about.values() for one in _going_on(tx, each, about)) | about
    perhaps = wanted(each.mention for each in close if each.mention.item.id not in about)
    return Topic(about, perhaps)


def talk_before(ctx: Context, judges: Judges, request: Message, sentence: str) -> list[Said]:
    """The earlier lines, and what was learned from them, that a request such as "forget about my divorce" means."""
    found = [each.mention for each in _close(ctx, judges, request.namespace, sentence) if each.reaches(_ASKED_ABOUT)]
    if request.project:
        # There a name is a tool's or a service's, and the judge has more often misread the request.
        found = [each for each in found if getattr(each.item, "project", "") == request.project]
    else:
        found += _naming(ctx, request.namespace, entities.find_entities(sentence))
    by_id = {each.item.id: each for each in found if each.item.id != request.id}
    with ctx.read() as tx:
        found = [*by_id.values(), *(one for each in by_id.values() for one in _going_on(tx, each, by_id))]
    return [
        Said(each.item.id, "", each.text)
        for each in found
        if hiding.may_hide(each.item) and not (isinstance(each.item, Message) and _comes_after(each.item, request))
    ]


def _comes_after(line: Message, other: Message) -> bool:
    if line.conversation_id == other.conversation_id and line.created_at == other.created_at:
        return line.position > other.position
    return line.created_at > other.created_at


def telling_terms(subject: str) -> set[str]:
    return set(terms(subject)) - STOP_WORDS - COMMON_CHARACTERS - statements.OWNER


def _by_name(ctx: Context, namespace: str, names: Sequence[str]) -> list[Mention]:
    """What holds one of the names, or a private word for what they name."""
    wanted = [each for each in map(telling_terms, names) if each]
    with ctx.read() as tx:
        known = [
            (each, set(terms(" ".join([each.text, *each.aliases])))) for each in tx[Word].find(namespace=namespace)
        ]
    words = [word for word, held in known if any(each <= held for each in wanted)]
    nicknames = [name for each in words for name in each.names]
    return [*(Mention(each, each.text) for each in words), *_naming(ctx, namespace, [*names, *nicknames])]


def _naming(ctx: Context, namespace: str, names: Sequence[str]) -> list[Mention]:
    wanted = [each for each in map(telling_terms, names) if each]
    with ctx.read() as tx:
        items = list(
            lifecycle_queries.searchable(tx, lifecycle_queries.holding_all(tx, namespace, map(sorted, wanted)))
        )

    def sentence(item: Searchable) -> str:
        texts = (each.text for each in statements.said_in(item) if not each.is_whole)
        return next((text for text in texts if any(each <= set(terms(text)) for each in wanted)), item.content)

    return [Mention(each, sentence(each)) for each in items]


def _close(ctx: Context, judges: Judges, namespace: str, subject: str) -> list[_Close]:
    """Closest first."""
    nearby, reader, wanted = Nearby(ctx, namespace, [subject]), Reader(judges), telling_terms(subject)
    said = [each for each in nearby.further(_CANDIDATES) if not each.is_whole]
    asked, *read = reader.read([subject, *(each.text for each in said)])
    found = []
    for each, reading in zip(said, read, strict=True):
        share = len(wanted.intersection(terms(each.text))) / max(len(wanted), 1)
        if (closeness := float(asked.vector @ reading.vector) + comparing.FOR_TERMS * share) >= _PERHAPS:
            [relation] = reader.judges.relate([(asked, reading)])
            found.append(_Close(Mention(nearby.items[each.item_id], each.text), closeness, relation.same))
    return sorted(found, key=lambda each: -each.closeness)


def _its_names(subject: str, close: Sequence[_Close]) -> list[str]:
    """ "My dog is Biscuit" says the same as "my dog", but for one name. "I walk my dog in Hyde Park" does not."""
    if _names_in(subject):
        return []
    telling = [each.mention.text for each in close if each.same >= _TELLS_ITS_NAME]
    named = [entities.find_entities(text) for text in telling if telling_terms(subject) <= set(terms(text))]
    return [names[0] for names in named if len(names) == 1]


def _names_in(subject: str) -> list[str]:
    """A capital that opens several words marks no name."""
    return entities.find_entities(subject if " " in subject else f"about {subject}")


def _going_on(tx: Transaction, mention: Mention, known: Container[str]) -> list[Mention]:
    """After a line about the subject: the lines that say only "he", the replies, and what was learned from them."""
    if not isinstance(line := mention.item, Message):
        return []
    lines = [line]
    for later in log_queries.lines_beside(tx, line, after=True):
        if later.id in known:
            break
        if _leans(later.content) or (later.role != "user" and hiding.repeats_a_word(later, lines[-1].content)):
            lines.append(later)
        elif later.role == "user":
            break
    learned = [
        memory
        for each in lines
        for memory in citations.learned_from(tx, [each.id])
        if _leans(words := unquote(memory.content).words) or (each is line and mention.text in words)
    ]
    return [Mention(each, each.content) for each in (*lines[1:], *learned)]


def _leans(text: str) -> bool:
    """Whether it speaks of someone in its first sentence without naming anybody first."""
    opening = next(iter(sentences(text)), "")
    at = third_person_at(opening)
    return at is not None and not entities.find_entities(opening[:at])
