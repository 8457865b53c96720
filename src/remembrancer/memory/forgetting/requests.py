"""Obeying "don't remember this" and its like. The judge may be wrong, so a request only ever hides talk."""

from collections.abc import Sequence
from datetime import timedelta

from remembrancer.context import Context
from remembrancer.memory.forgetting import citations, hiding, topics
from remembrancer.memory.forgetting.asking import asks_to_forget
from remembrancer.memory.forgetting.statements import Said
from remembrancer.models.judging.judges import Judges
from remembrancer.records.base import digest
from remembrancer.records.forgetting import REQUEST_CAUSE, Hiding, Sparing
from remembrancer.records.items import Message, Searchable
from remembrancer.storage.queries import log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import terms
from remembrancer.text.sources import weight

# A message with no more words than this holds nothing but the request, so "this" is what came before.
_BARE = 2.5
# A request that opens a conversation may mean the end of one that was just logged under another id.
_SAME_SITTING = timedelta(minutes=30)


def cause_of(request_id: str) -> str:
    """Not the request's own id, so that erasing the request brings nothing back."""
    return f"{REQUEST_CAUSE}_{digest(request_id)}"


def named_by(ctx: Context, judges: Judges, messages: Sequence[Message]) -> dict[str, list[Said]]:
    """For each request that names a matter, the earlier talk about it. Nothing is changed."""
    return {
        each.id: topics.talk_before(ctx, judges, each, sentence)
        for each in messages
        if (sentence := asks_to_forget(each).get("forget_topic"))
    }


def obey(ctx: Context, tx: Transaction, request: Message, named: Sequence[Said] = ()) -> None:
    """Hide a judged message if it is a request, with what it points to and the replies to both."""
    if not (ways := asks_to_forget(request)) or tx[Sparing].count(item_id=request.id, cause_id=cause_of(request.id)):
        return
    lines = [request]
    if "forget_last" in ways or ("forget_this" in ways and weight(terms(request.content)) <= _BARE):
        lines += log_queries.turn_before(tx, request) or log_queries.last_said(tx, request, _SAME_SITTING)
    if "forget_next" in ways:
        lines += log_queries.turn_after(tx, request)
    _hide(ctx, tx, cause_of(request.id), lines)
    hiding.hide(ctx, tx, cause_of(request.id), named)


def hide_announced(ctx: Context, tx: Transaction, messages: Sequence[Message]) -> None:
    """For new messages of one conversation: hide those that an earlier one put off the record."""
    first = next((each for each in messages if each.role == "user"), None)
    for before in log_queries.turn_before(tx, first) if first else ():
        if "forget_next" in asks_to_forget(before) and tx[Hiding].count(
            item_id=before.id, cause_id=cause_of(before.id)
        ):
            _hide(ctx, tx, cause_of(before.id), log_queries.turn_after(tx, before))


def _hide(ctx: Context, tx: Transaction, cause_id: str, lines: Sequence[Message]) -> None:
    replies = [reply for each in lines for reply in log_queries.replies_to(tx, each)]
    items: list[Searchable] = [*lines, *replies, *citations.learned_from(tx, [each.id for each in lines])]
    hiding.put(ctx, tx, cause_id, items)
