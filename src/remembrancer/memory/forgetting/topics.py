"""What in a namespace is about a subject, such as a person, a pet, an illness or a former job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.memory.forgetting import hiding, statements
from remembrancer.memory.forgetting.nearby import Nearby
from remembrancer.memory.forgetting.searching import Mention
from remembrancer.memory.forgetting.statements import Said
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.readings import Reader
from remembrancer.records.items import Message, Searchable, Word
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.text import entities
from remembrancer.text.indexing.terms import terms

# Cosines between the subject and a sentence.
_ABOUT, _PERHAPS = 0.5, 0.35
# Likewise for a request that names its matter. Nobody is shown a list, and the judge may have misread it.
_NAMED_BY_A_REQUEST = 0.55
_CANDIDATES = 40
_IS_ITS_NAME = 0.5
_MOST_NAMES_TRIED = 24
_OPENING = 400


@dataclass
class Topic:
    """Each by its item's id."""

    about: dict[str, Mention]
    perhaps: dict[str, Mention]


def find(ctx: Context, judges: Judges | None, namespace: str, subject: str, *, forgotten_too: bool = False) -> Topic:
    """Without the judges, only what names the subject is found."""

    def wanted(mentions: Iterable[Mention]) -> dict[str, Mention]:
        return {each.item.id: each for each in mentions if forgotten_too or each.is_in_sight}

    with ctx.read() as tx:
        words = [each for each in tx[Word].find(namespace=namespace) if _is_about(each, subject)]
    names = [*_names_in(subject), *(name for each in words for name in each.names)]
    about = wanted([*(Mention(each, each.text) for each in words), *_naming(ctx, namespace, names)])
    if judges is None:
        return Topic(about, {})
    reader = Reader(judges)
    close = _close(ctx, reader, namespace, subject)
    about = wanted(each for closeness, each in close[::-1] if closeness >= _ABOUT) | about
    about |= wanted(_naming(ctx, namespace, _its_names(reader, subject, list(about.values()))))
    perhaps = {item_id: each for _, one in close for item_id, each in wanted([one]).items()}
    for mention in list(about.values()):
        going_on, besides = _around(ctx, reader, mention)
        about = wanted(going_on) | about
        perhaps = wanted(besides) | perhaps
    return Topic(about, {item_id: each for item_id, each in perhaps.items() if item_id not in about})


def talk_before(ctx: Context, judges: Judges, request: Message, sentence: str) -> list[Said]:
    """The earlier lines, and what was learned from them, that a request such as "forget about my divorce" means."""
    return [
        Said(mention.item.id, "", mention.text)
        for closeness, mention in _close(ctx, Reader(judges), request.namespace, sentence)
        if closeness >= _NAMED_BY_A_REQUEST
        and hiding.may_hide(mention.item)
        and (not isinstance(mention.item, Message) or mention.item.created_at <= request.created_at)
        and (not request.project or getattr(mention.item, "project", "") == request.project)
    ]


def _is_about(word: Word, subject: str) -> bool:
    held = set(terms(" ".join([word.text, *word.aliases])))
    return any(held.issuperset(terms(each)) for each in _names_in(subject))


def _names_in(subject: str) -> list[str]:
    # A word in front, since a capital that opens a sentence marks no name.
    return [subject, *entities.find_entities(f"about {subject}")]


def _naming(ctx: Context, namespace: str, names: Sequence[str]) -> list[Mention]:
    wanted = [set(terms(name)) for name in names]
    with ctx.read() as tx:
        ids = lifecycle_queries.holding_all(tx, namespace, map(sorted, wanted))
        items = list(lifecycle_queries.searchable(tx, ids))

    def sentence(item: Searchable) -> str:
        texts = (each.text for each in statements.said_in(item) if not each.is_whole)
        return next((text for text in texts if any(each <= set(terms(text)) for each in wanted)), item.content)

    return [Mention(each, sentence(each)) for each in items]


def _close(ctx: Context, reader: Reader, namespace: str, subject: str) -> list[tuple[float, Mention]]:
    """Closest first."""
    nearby = Nearby(ctx, namespace, [subject])
    said = [each for each in nearby.further(_CANDIDATES) if not each.is_whole]
    wanted, *vectors = reader.judges.encoder.embed([subject, *(each.text for each in said)])
    found = [
        (float(wanted @ vector), Mention(nearby.items[each.item_id], each.text))
        for each, vector in zip(said, vectors, strict=True)
    ]
    return sorted((each for each in found if each[0] >= _PERHAPS), key=lambda each: -each[0])


def _its_names(reader: Reader, subject: str, found: Sequence[Mention]) -> list[str]:
    """A sentence that says the same as "my dog: Biscuit" tells what the subject is called."""
    tried = [(name, each.text) for each in found for name in entities.find_entities(each.text) if name not in subject]
    tried = sorted(tried, key=lambda each: len(each[1]))[:_MOST_NAMES_TRIED]
    pairs = [reader.read([f"{subject}: {name}", text]) for name, text in tried]
    relations = reader.relate([(first, second) for first, second in pairs])
    return [name for (name, _), relation in zip(tried, relations, strict=True) if relation.same >= _IS_ITS_NAME]


def _around(ctx: Context, reader: Reader, mention: Mention) -> tuple[list[Mention], list[Mention]]:
    return [], []
