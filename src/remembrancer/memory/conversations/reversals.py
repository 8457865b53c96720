"""What has taken the place of a decision: a later memory, or a line that the nightly pass has yet to learn from."""

from collections.abc import Sequence
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.memory.conversations import discretion
from remembrancer.memory.conversations.remarks import Remark, noted, remarks
from remembrancer.memory.forgetting.asking import asks_to_forget
from remembrancer.memory.judging.relations import OUTDATES
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.search import Hit
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.records.review import Proposal
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.queries import session_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentence_spans

_Pair = tuple[Hit[Searchable], Hit[Searchable]]

_LONGEST_CHAIN = 20
_ONE_MATTER = 0.6
_PATIENCE_SECONDS = 2.0


def newest_version(tx: Transaction, memory: Memory) -> Memory:
    """Itself, unless a current memory seems to outdate or repeat it."""
    for _ in range(_LONGEST_CHAIN):
        links = tx[Proposal].find(other_id=memory.id, kind=["outdated", "repeat"], status="pending")
        later = [each for each in tx[Memory].get_many(link.memory_id for link in links).values() if each.is_current]
        if not later:
            break
        memory = max(later, key=lambda each: each.about_at)
    return memory


def stated_in(tx: Transaction, line: Message) -> list[Hit[Searchable]]:
    """The stretches of the person's line that are worth knowing later."""
    return [Hit(line, (each.spans[0][0], each.spans[-1][1]), each.chance, {}) for each in remarks(tx, line)]


def perhaps_stated_in(line: Message) -> list[Hit[Searchable]]:
    """The sentences that may be decisions or only instructions, such as "Let's go with Redis"."""
    return [] if asks_to_forget(line) else [Hit(line, each.span, each.chance, {}) for each in noted(line)]


def remarks_behind(tx: Transaction, item: Searchable) -> list[Remark]:
    """Those of a line, or those that a learned memory quotes."""
    if isinstance(item, Message):
        return remarks(tx, item)
    lines = tx[Message].get_many(item.source_message_ids) if isinstance(item, Memory) and item.derived else {}
    return [each for line in lines.values() for each in remarks(tx, line) if each.text in item.content]


def spelled_out(tx: Transaction, judges: Judges, hits: Sequence[Hit[Searchable]]) -> list[Hit[Searchable]]:
    """How the replies to the terse decisions among these begin. That names what the person did not."""
    lines = [each.message for hit in hits for each in remarks_behind(tx, hit.item) if each.is_terse_decision]
    replies = [reply for line in lines if (reply := session_queries.reply_to(tx, line))]
    openings: list[Hit[Searchable]] = [
        Hit(reply, (0, spans[-1][1]), 1, {}) for reply in replies if (spans := sentence_spans(reply.content)[:2])
    ]
    return [each for each in openings if discretion.holds_no_private_talk(judges, each.passage)]


def as_they_stand(
    ctx: Context, hits: Sequence[Hit[Searchable]], statements: Sequence[Hit[Searchable]]
) -> list[Hit[Searchable]]:
    """Each hit, or in its place the latest of the statements that reverses it. This takes a loaded model."""
    pairs = [
        (hit, later)
        for later in sorted(statements, key=lambda each: each.item.created_at)
        for hit in hits
        # Two memories were compared when the later one was saved.
        if later.item.created_at > hit.item.created_at and "message" in (hit.item.kind, later.item.kind)
    ]
    reversed_by = {}
    with suppress(ModelError):
        pairs = _on_one_matter(ctx, pairs) if pairs else []
        relations = ctx.embeddings.judges.get(0).pairs([(_words(hit), _words(later)) for hit, later in pairs])
        for (hit, later), relation in zip(pairs, relations, strict=True):
            if relation.outdates >= OUTDATES:
                reversed_by[hit.item.id] = later
    return list({each.item.id: each for each in (reversed_by.get(hit.item.id, hit) for hit in hits)}.values())


def _on_one_matter(ctx: Context, pairs: list[_Pair]) -> list[_Pair]:
    """Among the many rules of one project, the pair judge alone would find reversals that are none."""
    texts = list({_words(each) for pair in pairs for each in pair})
    vectors = dict(zip(texts, decode_vectors(ctx.embeddings.embed_texts(texts, _PATIENCE_SECONDS)), strict=True))
    scale = ctx.embeddings.model(0).scale
    return [(a, b) for a, b in pairs if scale.likeness(vectors[_words(a)] @ vectors[_words(b)]) >= _ONE_MATTER]


def _words(hit: Hit[Searchable]) -> str:
    return unquote(hit.passage).words
