"""Looking through what is stored for other wordings of something just forgotten. This needs the model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from remembrancer.context import Context, Writer
from remembrancer.errors import ModelError, StorageError
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import comparing, fingerprints, hiding
from remembrancer.memory.forgetting.comparing import Likeness, Vectors
from remembrancer.memory.forgetting.fingerprints import ByNamespace
from remembrancer.memory.forgetting.nearby import Nearby
from remembrancer.memory.forgetting.statements import Said, Statement
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.readings import Reader
from remembrancer.records.forgetting import Watch
from remembrancer.records.graph import Naming
from remembrancer.records.items import Item, Memory, Message, Searchable, Word
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import terms
from remembrancer.text.roles import SELF

MOST_MENTIONS = 5
_PATIENCE_SECONDS = 20.0
# The search widens for as long as it keeps finding the fact.
_WIDTHS = (12, 24, 48, 96, 192, 384, 768)
_FRUITFUL = 0.2
_SENTENCES_AT_ONCE = 200
_QUOTES_READ = 40


@dataclass(frozen=True)
class Mention:
    """Something in sight that probably touches a forgotten matter, with the sentence that does."""

    item: Item
    text: str

    @property
    def kind(self) -> str:
        return type(self.item).__name__.lower()

    @property
    def is_in_sight(self) -> bool:
        return self.item.in_sight if isinstance(self.item, Searchable) else not self.item.is_forgotten


@dataclass
class Findings:
    stated: Sequence[Statement]
    repeats: list[Said] = field(default_factory=list)
    near: list[Likeness] = field(default_factory=list)


def judges_at_hand(ctx: Context) -> Judges | None:
    """They are loaded for this, but a download is not waited for."""
    try:
        return ctx.embeddings.judges.get(_PATIENCE_SECONDS) if ctx.embeddings.judges_are_downloaded else None
    except ModelError:
        return None


def find(ctx: Context, judges: Judges, namespace: str, forgotten: Sequence[Statement]) -> Findings:
    """The statements have their texts and vectors. Nothing is changed."""
    found = Findings(forgotten)
    nearby = Nearby(ctx, namespace, [each.text for each in forgotten if each.vector])
    for width in _WIDTHS:
        by_item = defaultdict(list)
        for each in nearby.further(width):
            # A deliberate save is never hidden, and the closest few are enough to mention.
            if width == _WIDTHS[0] or hiding.may_hide(nearby.items[each.item_id]):
                by_item[each.item_id].append(each)
        said = [
            one for key, some in by_item.items() for one in comparing.worth_reading(nearby.items[key], some, forgotten)
        ]
        said += [] if found.near else _told_besides(ctx, namespace, forgotten)
        likenesses = _compared(judges, forgotten, said, nearby.vectors)
        repeats = [each.said for each in likenesses if each.repeats]
        found.near += likenesses
        found.repeats += repeats
        repeating = [nearby.items.get(item_id) for item_id in {each.item_id for each in repeats}]
        if sum(each is None or hiding.may_hide(each) for each in repeating) <= _FRUITFUL * width:
            break
    items = [nearby.items.get(item_id) for item_id in {each.item_id for each in found.repeats}]
    reader = Reader(judges)
    found.repeats += echoing_replies(ctx, reader, [each for each in items if isinstance(each, Message)])
    found.near = comparing.without_names(reader, forgotten, found.near, _own_names(ctx, namespace))
    return found


def echoing_replies(ctx: Context, reader: Reader, messages: Sequence[Message]) -> list[Said]:
    with ctx.read() as tx:
        pairs = [(each, one) for each in messages if each.role == "user" for one in log_queries.replies_to(tx, each)]
    return [hiding.whole(reply) for prompt, reply in pairs if comparing.echoes(reader, prompt, reply)]


def apply(
    ctx: Context, tx: Transaction, namespace: str, cause_id: str, found: Findings, own: Iterable[str] = ()
) -> None:
    hiding.hide(ctx, tx, cause_id, found.repeats, own)
    ids = {each.item_id for each in found.repeats}
    for entry in hiding.outlived_days(tx, namespace) if ids else ():
        if not ids.isdisjoint(each.item_id for each in hiding.quoted_in(entry)):
            diary_writing.drop_quotes(tx.for_run(None), entry, ids)


def finish(ctx: Context, judges: Judges, watch: Watch, write: Writer) -> list[Likeness]:
    """Do the search that a watch stands for, and give all that came near. Doing it twice changes nothing."""
    with ctx.read() as tx:
        items = list(lifecycle_queries.searchable(tx, [watch.cause_id]))
        stated = fingerprints.stated(ctx, tx, items, watch.cause_id)[watch.namespace]
        sources = [each for each in (*items, *hiding.hidden_by(tx, [watch.cause_id])) if isinstance(each, Message)]
    reader = Reader(judges)
    stated = comparing.with_vectors(reader, stated)
    found = find(ctx, judges, watch.namespace, stated)
    found.repeats += echoing_replies(ctx, reader, sources)
    with write() as tx:
        # It may have been restored, edited or erased meanwhile.
        if (now := tx[Watch].get(watch.id)) and now.sentences == watch.sentences:
            apply(ctx, tx, watch.namespace, watch.cause_id, found)
            tx[Watch].put(replace(now, searched=True, sentences=tuple(each.plain() for each in stated)))
    return found.near


def finish_now(ctx: Context, cause_ids: list[str]) -> list[Likeness] | None:
    """For items that were just forgotten. None if it must wait for the model, which is no failure of the call."""
    with suppress(ModelError, StorageError):
        if judges := judges_at_hand(ctx):
            with ctx.read() as tx:
                watches = [each for each in tx[Watch].find(cause_id=cause_ids) if ctx.caller.may_read(each.namespace)]
            return [one for each in watches for one in finish(ctx, judges, each, ctx.write)]
    ctx.embeddings.judging_waiting.set()
    return None


def before_erasing(ctx: Context, stated: ByNamespace, sources: Sequence[Message]) -> dict[str, Findings] | None:
    """By namespace, with statements that can be compared without their text. None if the model is not there."""
    if not stated:
        return {}
    with suppress(ModelError):
        if judges := judges_at_hand(ctx):
            reader, found = Reader(judges), {}
            for namespace, each in stated.items():
                found[namespace] = find(ctx, judges, namespace, comparing.with_vectors(reader, each, whole=True))
                found[namespace].repeats += echoing_replies(ctx, reader, sources)
            return found
    return None


def foresee(ctx: Context, item: Searchable, *, reworded: bool) -> list[Searchable]:
    """What forgetting it would hide, by the same steps. Without `reworded`, the model is not asked."""
    with ctx.read() as tx:
        stated = fingerprints.stated(ctx, tx, [item], item.id)
        exact = hiding.reach(ctx, tx, item.id, hiding.sources_and_repeats(ctx, tx, [item], stated))
    found = before_erasing(ctx, stated, [each for each in exact if isinstance(each, Message)]) if reworded else None
    with ctx.read() as tx:
        return exact + hiding.reach(ctx, tx, item.id, [one for each in (found or {}).values() for one in each.repeats])


def still_mentioned(ctx: Context, near: Iterable[Likeness]) -> list[Mention]:
    """The closest few that are still in sight."""
    touching = sorted(near, key=lambda each: (each.said.is_whole, -each.closeness - each.relation.same))
    best: dict[str, Likeness] = {}
    for each in touching:
        # A bare "hello" is somewhat close to everything, also as one sentence of a longer message.
        if each.closeness >= (comparing.TOUCHES if len(terms(each.said.text)) > 1 else comparing.SAVE_TOUCHES):
            best.setdefault(each.said.item_id, each)
    with ctx.read() as tx:
        items: list[Item] = [*lifecycle_queries.searchable(tx, list(best)), *tx[Word].find(id=list(best))]
    mentions = {
        item.id: Mention(item, best[item.id].said.text)
        for item in items
        if isinstance(item, Message) or best[item.id].closeness >= comparing.SAVE_TOUCHES
    }
    return [mentions[each] for each in best if each in mentions and mentions[each].is_in_sight][:MOST_MENTIONS]


def _own_names(ctx: Context, namespace: str) -> set[str]:
    """What the person is called in this namespace, in full and by each part."""
    with ctx.read() as tx:
        namings = tx[Naming].find(role=SELF)
        here = tx[Memory].ids(id=[each.memory_id for each in namings], namespace=namespace)
    return {
        part for each in namings if each.name and each.memory_id in here for part in (each.name, *each.name.split())
    }


def _compared(judges: Judges, forgotten: Sequence[Statement], said: Sequence[Said], stored: Vectors) -> list[Likeness]:
    found = []
    for start in range(0, len(said), _SENTENCES_AT_ONCE):
        reader = Reader(judges)
        pairs = comparing.close_pairs(reader, forgotten, said[start : start + _SENTENCES_AT_ONCE], stored)
        found += comparing.judge(reader, pairs)
    return found


def _told_besides(ctx: Context, namespace: str, forgotten: Sequence[Statement]) -> list[Said]:
    """Words and old diary entries are in no index, so those that share the most terms are read."""
    with ctx.read() as tx:
        said = [one for entry in hiding.outlived_days(tx, namespace) for one in hiding.quoted_in(entry)]
        said += [Said(each.id, "", each.text) for each in tx[Word].find(namespace=namespace, status="active")]
    return comparing.sharing_most_terms(said, forgotten)[:_QUOTES_READ]
