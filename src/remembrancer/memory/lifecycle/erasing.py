"""Erasing for good. It takes what was named and what is part of it, and nothing that a guess connects with it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from remembrancer.context import Context
from remembrancer.memory import lookup
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import citations, fingerprints, hiding, searching, statements
from remembrancer.memory.forgetting.fingerprints import Matcher
from remembrancer.memory.forgetting.searching import Findings
from remembrancer.memory.forgetting.statements import Said
from remembrancer.memory.lifecycle import erasures, versions
from remembrancer.memory.lifecycle.states import Forgotten
from remembrancer.records.base import new_id
from remembrancer.records.forgetting import ERASED_CAUSE, Citation, Exposure, Hiding, Sparing, Watch
from remembrancer.records.graph import Link
from remembrancer.records.items import Alias, EarlierText, Erasure, Item, Memory, Message, Revision, Searchable
from remembrancer.records.runs import Change
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import sources
from remembrancer.text.quoting import unquote
from remembrancer.text.sources import Span

PartKind = Literal["item", "revision", "earlier version", "learned memory", "message", "sentence"]
NOT_COMPARED = (
    "The model is not ready, so only exact repeats were hidden. The text is gone, and cannot be compared later: "
    "search for other wordings of it, and forget those."
)


@dataclass(frozen=True)
class Part:
    """One thing that an erase takes. For a revision or a sentence, `id` is that of the item that it belongs to."""

    kind: PartKind
    id: str
    text: str


@dataclass(frozen=True)
class Cut:
    message: Message
    spans: list[Span]

    @property
    def rest(self) -> str:
        return sources.without(self.message.content, self.spans)

    @property
    def sentences(self) -> list[str]:
        return [self.message.content[slice(*span)] for span in self.spans]


@dataclass(frozen=True)
class Plan:
    """All that erasing an item takes."""

    item: Item
    earlier: list[Memory] = field(default_factory=list)
    revisions: list[Part] = field(default_factory=list)
    learned: list[Memory] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    # What it replaced without anyone naming that. These stay, as history.
    spared: list[Memory] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        parts = [Part("item", self.item.id, self.item.text), *self.revisions]
        parts += [Part("earlier version", each.id, each.content) for each in self.earlier]
        parts += [Part("learned memory", each.id, each.content) for each in self.learned]
        for cut in self.cuts:
            parts += [Part("sentence", cut.message.id, each) for each in cut.sentences if cut.rest]
            parts += [] if cut.rest else [Part("message", cut.message.id, cut.message.content)]
        return parts


@dataclass(frozen=True, kw_only=True)
class Erased(Forgotten):
    parts: list[Part]
    spared: list[Memory]
    # Learned memories that seem to say the same, and are now out of sight.
    hidden_memories: int


def plan_erase(ctx: Context, item_id: str) -> Plan:
    with ctx.read() as tx:
        return plan(ctx, tx, lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES))


def plan(ctx: Context, tx: Transaction, item: Item) -> Plan:
    earlier, spared = versions.earlier(ctx, tx, item) if isinstance(item, Memory) else ([], [])
    learned = []
    if isinstance(item, Message):
        # Of a message that was hidden for one of its sentences, what the others taught stays.
        learned = [each for each in citations.learned_from(tx, [item.id]) if each.hidden or not item.hidden]
        learned = [each for each in learned if ctx.caller.may_read(each.namespace)]
    ids = [each.id for each in (item, *earlier, *learned)]
    edits = [(each.memory_id, each.namespace, each.content) for each in tx[Revision].find(memory_id=ids)]
    edits += [(each.item_id, each.namespace, each.content) for each in tx[EarlierText].find(item_id=ids)]
    revisions = [Part("revision", owner, text) for owner, name, text in edits if ctx.caller.may_read(name)]
    cuts = _cuts(ctx, tx, [item, *earlier]) if isinstance(item, Memory) else []
    return Plan(item, earlier, revisions, learned, cuts, spared)


def erase(
    ctx: Context, item_id: str, *, types: Sequence[type[Item]] = lookup.ITEM_TYPES, namespace: str | None = None
) -> Erased:
    erased = erase_unscrubbed(ctx, item_id, types, namespace)
    ctx.store.clear_erased()
    return erased


def erase_unscrubbed(ctx: Context, item_id: str, types: Sequence[type[Item]], namespace: str | None) -> Erased:
    """The judges compare first, while the text is still there."""
    ctx.caller.require_write()
    cause_id = new_id(ERASED_CAUSE)
    with ctx.read() as tx:
        planned = plan(ctx, tx, lookup.find_item(ctx, tx, item_id, types, namespace))
        stated = fingerprints.stated(ctx, tx, _said(planned), cause_id)
    sources = [each for each in (planned.item, *(cut.message for cut in planned.cuts)) if isinstance(each, Message)]
    found = searching.before_erasing(ctx, stated, sources)
    with ctx.write() as tx:
        planned = plan(ctx, tx, item := lookup.find_item(ctx, tx, item_id, types, namespace))
        carry_out(ctx, tx, planned, cause_id, found)
        hidden = Counter(each.kind for each in hiding.hidden_by(tx, [cause_id]))
    return Erased(
        item,
        hidden["message"],
        searching.still_mentioned(ctx, [one for each in (found or {}).values() for one in each.near]),
        NOT_COMPARED if found is None else None,
        hidden_memories=hidden["memory"],
        parts=planned.parts,
        spared=planned.spared,
    )


def carry_out(
    ctx: Context, tx: Transaction, planned: Plan, cause_id: str | None = None, found: dict[str, Findings] | None = None
) -> None:
    """What only seems to say the same is hidden, under `cause_id`. The caller scrubs the store afterwards."""
    cause_id, said, found = cause_id or new_id(ERASED_CAUSE), _said(planned), found or {}
    own = [each.id for each in said]
    brought_back = [each.item_id for each in tx[Sparing].find(cause_id=own)]
    hiding.spare(tx, [(each, cause_id) for each in lifecycle_queries.searchable(tx, brought_back)])
    hiding.put(ctx, tx, cause_id, hiding.hidden_by(tx, own))
    forgotten = hiding.conceal(ctx, tx, said, cause_id)
    for namespace, stated in forgotten.items():
        findings = found.get(namespace) or Findings(stated)
        searching.apply(ctx, tx, namespace, cause_id, findings, own)
        fingerprints.leave(tx, namespace, findings.stated, ctx.now())
    if said:
        tx[Erasure].put(Erasure(id=cause_id, namespace=planned.item.namespace, erased_at=ctx.now()))

    texts = [(each.namespace, each.content) for each in statements.wordings(tx, said)]
    texts += [(cut.message.namespace, each) for cut in planned.cuts for each in cut.sentences]
    # A note opens with its file's name, which may change.
    texts += [(each.namespace, each.content.partition("\n\n")[2]) for each in said if erasures.is_note(each)]
    erasures.record_words(ctx, tx, [*said, *(cut.message for cut in planned.cuts)], texts)
    erase_items(ctx, tx, [planned.item, *planned.earlier, *planned.learned])
    repeats = [one for each in found.values() for one in each.repeats if not one.is_whole]
    for cut in planned.cuts:
        take_out(ctx, tx, cut)
        _show_the_rest(ctx, tx, cut, Matcher(forgotten.get(cut.message.namespace, ())), repeats, cause_id)


def _show_the_rest(
    ctx: Context, tx: Transaction, cut: Cut, matcher: Matcher, repeats: Sequence[Said], cause_id: str
) -> None:
    """What is left of a message, and what else was learned from it, is in sight again unless it says the same."""
    texts = {each.id: unquote(each.content).words for each in citations.learned_from(tx, [cut.message.id])}
    texts[cut.message.id] = cut.rest
    clear = [
        item_id
        for item_id, text in texts.items()
        if not matcher.causes(text, cut.message.name)
        and not any(each.item_id == item_id and each.text in " ".join(text.split()) for each in repeats)
    ]
    hiding.end(ctx, tx, tx[Hiding].find(item_id=clear, cause_id=cause_id))


def take_out(ctx: Context, tx: Transaction, cut: Cut) -> None:
    """Erase some sentences of a message, or the message if it has no others."""
    message = cut.message
    if not cut.rest:
        erase_items(ctx, tx, [message])
        return
    erasures.record_cut(ctx, tx, message)
    for memory in citations.citing(tx, [message.id]):
        spans = sources.flat(sources.after_cut(citations.spans(tx, memory, message), cut.spans))
        tx[Citation].mark(tx[Citation].ids(memory_id=memory.id, message_id=message.id), spans=spans)
    rewrite(tx, message, cut.rest)


def rewrite(tx: Transaction, message: Message, rest: str) -> None:
    for stored in tx[Message].find(id=message.id):
        shorter = replace(stored, content=rest, line_digest="", notable=_still_notable(stored, rest))
        tx.for_run(None)[Message].put(shorter)
        journal.restamp(tx, [(stored, shorter)])
    tx.note_erasure()


def erase_items(ctx: Context, tx: Transaction, items: Sequence[Item]) -> None:
    """Delete exactly these, from the backups too. The caller scrubs the store once the transaction is over."""
    if items:
        erasures.record(ctx, tx, items)
        diary_writing.invalidate(ctx, tx, [each for each in items if isinstance(each, Searchable)])
        _delete(tx, items)
        tx.note_erasure()


def retire_messages(ctx: Context, tx: Transaction, messages: Sequence[Message]) -> None:
    """For retention. The backups keep them, and the diary and what was learned outlive them."""
    erasures.record(ctx, tx, messages, by_retention=True)
    diary_writing.outlive(ctx, tx, messages)
    _delete(tx, messages)
    ids = {each.id for each in messages}
    for record_type in (Hiding, Sparing):
        tx[record_type].delete(*tx[record_type].ids(item_id=list(ids)))
    tx[Watch].delete(*tx[Watch].ids(cause_id=list(ids)))
    tx[Exposure].delete(*ids)
    tx.consequences.changed[:] = [pair for pair in tx.consequences.changed if pair[0].id not in ids]


def _said(planned: Plan) -> list[Searchable]:
    return [each for each in (planned.item, *planned.earlier) if isinstance(each, Searchable)]


def _cuts(ctx: Context, tx: Transaction, memories: Sequence[Memory]) -> list[Cut]:
    spans: dict[str, set[Span]] = defaultdict(set)
    messages = {}
    for memory in memories:
        for message in citations.cited_by(ctx, tx, memory):
            messages[message.id] = message
            found = citations.spans(tx, memory, message)
            spans[message.id].update(span for span in found if message.content[slice(*span)] != sources.GAP)
    return [Cut(messages[message_id], sorted(found)) for message_id, found in spans.items() if found]


def _delete(tx: Transaction, items: Sequence[Item]) -> None:
    ids = [item.id for item in items]
    _drop_shared_links(tx, ids)
    for record_type in {type(item) for item in items}:
        tx[record_type].delete(*(item.id for item in items if type(item) is record_type))
    tx[Alias].delete(*tx[Alias].ids(item_id=ids))
    journal.drop_changes(tx, ids)
    _unlink(tx, [each for each in items if isinstance(each, Memory)])


def _drop_shared_links(tx: Transaction, ids: list[str]) -> None:
    """A query that found an erased memory may have held its words, and other links keep a digest of that query."""
    own = tx[Link].find(memory_id=ids) + tx[Link].find(other_id=ids)
    queries = {query for link in own for query in link.queries}
    beside = [end for link in own for end in (link.memory_id, link.other_id)]
    tx[Link].delete(*(link.id for link in tx[Link].find(memory_id=beside) if not queries.isdisjoint(link.queries)))


def _unlink(tx: Transaction, erased: Sequence[Memory]) -> None:
    """The reason given for replacing a memory tends to repeat it."""
    ids = [each.id for each in erased]
    later = tx[Memory].find(id=[each.superseded_by_id for each in erased if each.superseded_by_id])
    pairs = [(each, replace(each, supersedes_id=None, reason=None)) for each in later if each.supersedes_id in ids]
    pairs += [(each, replace(each, superseded_by_id=None)) for each in tx[Memory].find(superseded_by_id=ids)]
    tx[Memory].put(*(new for _, new in pairs))
    journal.restamp(tx, pairs)
    for change in tx[Change].find(item_id=[each.id for each in later]):
        if change.earlier and change.earlier.get("reason"):
            tx[Change].put(replace(change, earlier=change.earlier | {"reason": None}))


def _still_notable(message: Message, rest: str) -> tuple[dict[str, Any], ...]:
    """The sentences that stay keep their judgements, at their new places."""
    kept, at = [], 0
    for each in message.notable:
        sentence = message.content[each["start"] : each["stop"]].strip()
        if (start := rest.find(sentence, at)) >= 0:
            at = start + len(sentence)
            kept.append(each | {"start": start, "stop": at})
    return tuple(kept)
