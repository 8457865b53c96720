"""Memory for chat apps, which name no conversation, resend its whole history with each request, and retry."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from remembrancer.context import Context
from remembrancer.memory.conversations import injections
from remembrancer.memory.conversations.injections import Offer
from remembrancer.memory.lifecycle import states
from remembrancer.records.base import digest, new_id
from remembrancer.records.filters import Filter
from remembrancer.records.items import Message
from remembrancer.records.turns import Turn
from remembrancer.storage.queries import turn_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.spoken import without_app_text, without_reasoning

MODEL_PATIENCE_SECONDS = 1.0
# The same opening words after this long begin another conversation.
_RETRY_WINDOW = timedelta(minutes=10)
_MOST_UNANSWERED = 20
_KEYED_END = 4_000


@dataclass
class Exchange:
    """A message from the person, and the visible replies that follow it in the history."""

    prompt: str
    replies: list[str] = field(default_factory=list)
    # Images and files, which tell apart two messages with the same words.
    attachments: Sequence[object] = ()
    # Whether anything from the assistant follows, be it only a tool call.
    answered: bool = False
    # Whether the answer begins with reasoning, which vendors accept back only after the very prompt that led to it.
    reasoned: bool = False

    @cached_property
    def prompt_key(self) -> str:
        return _key(self.prompt)

    def key_with(self, reply: str) -> str:
        return digest(self.prompt_key, _key(reply))

    @property
    def key(self) -> str:
        return self.key_with(self.replies[-1] if self.replies else "")


@dataclass(frozen=True)
class ChatRequest:
    """One request, in no protocol's terms."""

    exchanges: Sequence[Exchange]
    # False when the request brings a tool's result.
    is_human_turn: bool
    # Set when the upstream holds the history: its name for the conversation, or for the reply that this follows.
    held_as: str = ""
    follows: str = ""

    def history_key(self, at: int) -> str:
        before = self.exchanges[at - 1].key if at else ""
        opening, this = self.exchanges[0], self.exchanges[at]
        return digest(self.held_as, self.follows, opening.prompt_key, at, before, this.prompt_key, *this.attachments)

    @property
    def newest(self) -> range:
        """The last message, and those just before it that have no answer either."""
        start = len(self.exchanges) - 1
        while start > 0 and not self.exchanges[start - 1].answered:
            start -= 1
        return range(max(start, len(self.exchanges) - _MOST_UNANSWERED, 0), len(self.exchanges))


@dataclass(frozen=True)
class Additions:
    offer: Offer
    # By exchange: the new block, and the earlier ones that reasoning in the history depends on.
    blocks: dict[int, str] = field(default_factory=dict)
    # Whether such reasoning may follow a prompt that the upstream saw otherwise, as when a memory was forgotten since.
    may_differ: bool = False


def additions(ctx: Context, chat: ChatRequest) -> Additions:
    blocks, seen, may_differ = {}, [], False
    with ctx.read() as tx:
        turns, zone = _Turns(ctx, tx, chat), ctx.zone(tx)
        for at, exchange in enumerate(chat.exchanges):
            if exchange.reasoned:
                turn = turns.matching(at)
                may_differ |= turn is None or bool(turn.given)
                if turn and (again := injections.offer(injections.hits_of(tx, turn), zone)).block:
                    blocks[at] = again.block
                    seen += turn.given_ids
        if not chat.is_human_turn:
            return Additions(Offer("skipped"), blocks, may_differ)
        for turn in turns.of_conversation():
            seen += turn.message_ids + (turn.given_ids if chat.held_as or chat.follows else [])
    prompt = "\n".join(chat.exchanges[at].prompt for at in chat.newest)
    wanted = Filter(namespaces=(ctx.caller.namespace(),))
    made = injections.for_prompt(ctx, prompt, wanted, seen, MODEL_PATIENCE_SECONDS)
    return Additions(made, blocks | ({len(chat.exchanges) - 1: made.block} if made.block else {}), may_differ)


def log(ctx: Context, chat: ChatRequest, made: Offer, reply: str | None, response_id: str = "") -> None:
    """Log what is new in a request, and its reply unless that broke off. A read-only caller leaves no trace."""
    if ctx.caller.read_only:
        return
    with ctx.write() as tx:
        turns = _Turns(ctx, tx, chat)
        turn = turns.held()
        for at in chat.newest:
            turn = turns.resent(at) or turns.begin(at)
        if turn is None:
            return
        if chat.is_human_turn:
            turn = replace(turn, outcome=made.outcome, given=made.given)
        if reply is not None:
            turn = turns.with_reply(turn, without_reasoning(reply))
            turn = replace(turn, response_key=digest(response_id) if response_id else "")
        injections.keep(tx, turn)
    injections.after_logging(ctx)


class _Turns:
    """Finds a chat's exchanges among the recorded turns, and adds to them."""

    def __init__(self, ctx: Context, tx: Transaction, chat: ChatRequest) -> None:
        self._ctx, self._tx, self._chat = ctx, tx, chat
        self._namespace = ctx.caller.namespace()
        self._held_id = f"conv_{digest(chat.held_as)}" if chat.held_as else None

    def held(self) -> Turn | None:
        """The latest turn of a history that the upstream holds."""
        if self._chat.follows:
            return self._last(response_key=digest(self._chat.follows))
        return self._last(conversation_id=self._held_id) if self._held_id else None

    def matching(self, at: int) -> Turn | None:
        """Apps drop the start of a long history and keep replies that broke off, so either key alone will do."""
        history, exchange = self._chat.history_key(at), self._chat.exchanges[at]
        return (
            self._last(history_key=history, exchange_key=exchange.key)
            or self._last(history_key=history)
            or (self._last(exchange_key=exchange.key) if exchange.replies else None)
        )

    def resent(self, at: int) -> Turn | None:
        """The turn that this exchange already is, if the request is a retry or a later step of it."""
        turn = self._last(history_key=self._chat.history_key(at))
        if turn is None or (self._chat.held_as and turn.reply_ids):
            return None
        if not self._chat.is_human_turn:
            return turn
        if before := self._before(at):
            return turn if turn.conversation_id == before.conversation_id else None
        # Many conversations open with the same words, and one that has gone on is not being retried.
        has_gone_on = turn.reply_ids and self._last(conversation_id=turn.conversation_id) != turn
        return turn if not has_gone_on and abs(self._ctx.now() - turn.created_at) < _RETRY_WINDOW else None

    def of_conversation(self) -> list[Turn]:
        at = self._chat.newest[0]
        known = self._before(at) or self.resent(at)
        if known is None:
            return []
        here = {"namespace": self._namespace, "conversation_id": known.conversation_id}
        return turn_queries.newest(self._tx, injections.TURNS_IN_VIEW, **here)

    def begin(self, at: int) -> Turn:
        before = self._before(at)
        turn = Turn(
            id=new_id("turn"),
            namespace=self._namespace,
            conversation_id=before.conversation_id if before else self._held_id or new_id("conv"),
            created_at=self._ctx.now(),
            surface="gateway",
            history_key=self._chat.history_key(at),
        )
        prompt_id = injections.log_line(self._ctx, self._tx, turn, "user", self._chat.exchanges[at].prompt)
        turn = replace(turn, prompt_id=prompt_id)
        self._tx[Turn].put(turn)
        return turn

    def with_reply(self, turn: Turn, reply: str) -> Turn:
        """A reply that was asked for again takes the place of the earlier one, which is archived."""
        exchange = self._chat.exchanges[-1] if self._chat.exchanges else None
        step = len(exchange.replies if exchange else turn.reply_ids)
        earlier = self._tx[Message].get(turn.reply_ids.get(str(step), ""))
        if not reply or (earlier and earlier.content == injections.as_logged(reply)):
            return turn
        if earlier and earlier.status == "active":
            states.shelve(self._tx, [earlier], self._ctx.now())
        reply_id = injections.log_line(self._ctx, self._tx, turn, "assistant", reply)
        reply_ids = turn.reply_ids | ({str(step): reply_id} if reply_id else {})
        return replace(turn, reply_ids=reply_ids, exchange_key=exchange.key_with(reply) if exchange else "")

    def _before(self, at: int) -> Turn | None:
        return self.matching(at - 1) if at else self.held()

    def _last(self, **columns: Any) -> Turn | None:
        return turn_queries.last(self._tx, namespace=self._namespace, **columns)


def _key(text: str) -> str:
    text = without_reasoning(without_app_text(text))
    if len(text) > 2 * _KEYED_END:
        # A pasted book comes back with every request, and masking it all would delay each.
        text = f"{text[:_KEYED_END]} {len(text)} {text[-_KEYED_END:]}"
    # Of the masked text, or a password could be guessed from the digest and the logged line around it.
    return digest(*mask_secrets(text).split())
