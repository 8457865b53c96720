"""Memory's part in one request. Whatever goes wrong or takes long here, the chat goes on."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeVar

from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.mcp.server import log_crash
from remembrancer.memory.conversations import chats
from remembrancer.memory.conversations.chats import Additions
from remembrancer.memory.conversations.injections import Offer
from remembrancer.web.gateway.prompts import Prompt, Protocol
from remembrancer.web.gateway.replies import REPLIES

T = TypeVar("T")

RECALL_SECONDS = 2.0
LOG_SECONDS = 1.0
_THREADS = 8
_THINKING_REFUSED = b"bound to a different conversation"
_log = logging.getLogger(__name__)


class Threads:
    """Two pools of our own, so that a locked store holds up neither recall nor the rest of the server."""

    def __init__(self) -> None:
        self.recalling = ThreadPoolExecutor(_THREADS, "remembrancer-gateway-recall")
        self.logging = ThreadPoolExecutor(_THREADS, "remembrancer-gateway-log")

    def close(self) -> None:
        self.recalling.shutdown(wait=False, cancel_futures=True)
        self.logging.shutdown()


class RequestMemory:
    def __init__(self, ctx: Context, threads: Threads, protocol: Protocol, raw: bytes, *, is_chat: bool) -> None:
        """Without `is_chat`, the request only counts tokens: nothing new is added, and nothing is logged."""
        self._ctx, self._threads, self._raw = ctx, threads, raw
        self._is_chat = self._may_log = is_chat
        self._prompt: Prompt | None = None
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self._prompt = Prompt(protocol, raw)
        self._additions = Additions(Offer("skipped"))
        self.reply = REPLIES[protocol]()

    @property
    def is_wanted(self) -> bool:
        """Apps send their side jobs, such as titles, to models that the owner can leave off the list."""
        listed = self._ctx.settings.gateway_models
        model = self._prompt.model.lower() if self._prompt else ""
        # Some models have brackets in their names.
        return not listed or any(fnmatchcase(model, each.lower().replace("[", "[[]")) for each in listed)

    @property
    def outcome(self) -> str:
        return self._additions.offer.outcome

    async def body(self) -> bytes:
        """What the upstream gets."""
        if (prompt := self._prompt) is None:
            return self._raw
        chat = prompt.chat if self._is_chat else replace(prompt.chat, is_human_turn=False)

        def prepare() -> tuple[Additions, bytes]:
            additions = chats.additions(self._ctx, chat)
            return additions, prompt.with_blocks(additions.blocks)

        prepared = None
        with suppress(TimeoutError):
            prepared = await asyncio.wait_for(_start(self._threads.recalling, "Recall", prepare), RECALL_SECONDS)
        self._additions, body = prepared or (Additions(Offer("unavailable"), may_differ=True), self._raw)
        return body

    def body_for_second_try(self, refusal: bytes) -> bytes | None:
        """Thinking is refused once its prompt has changed. If that may be our doing, go on without the thinking."""
        if self._prompt and self._additions.may_differ and _THINKING_REFUSED in refusal:
            return self._prompt.with_blocks(self._additions.blocks, thinking=False)
        return None

    def start_logging(self) -> asyncio.Future[None] | None:
        """Once, with the reply if that is complete by now."""
        if self._prompt is None or not self._may_log:
            return None
        self._may_log = False
        said = (self._prompt.chat, self._additions.offer, self.reply.text, self.reply.id)
        return _start(self._threads.logging, "Logging a chat", lambda: chats.log(self._ctx, *said))

    async def log(self) -> None:
        """Awaited before the client learns that the reply is over, so that its next request finds this one."""
        if logging_it := self.start_logging():
            await asyncio.wait([logging_it], timeout=LOG_SECONDS)


def _start(pool: ThreadPoolExecutor, what: str, work: Callable[[], T]) -> asyncio.Future[T | None]:
    def guarded() -> T | None:
        try:
            return work()
        except RemembrancerError as error:
            _log.warning("%s failed in the gateway. %s", what, error)
        except Exception as error:
            log_crash(what, error)
        return None

    return asyncio.wrap_future(pool.submit(guarded))
