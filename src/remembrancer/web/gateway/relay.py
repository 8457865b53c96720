"""Carries one request to the upstream and its answer back, for as long as the client listens."""

import asyncio

import httpx2
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from remembrancer.web.gateway.failures import Failure
from remembrancer.web.gateway.memory import RequestMemory
from remembrancer.web.gateway.prompts import Protocol
from remembrancer.web.gateway.replies import whole_events
from remembrancer.web.gateway.upstreams import Upstream, passed_back

MEMORY_HEADER = "x-remembrancer-memory"


class Relay(Response):
    def __init__(
        self, request: Request, body: bytes, protocol: Protocol, upstream: Upstream, memory: RequestMemory | None
    ) -> None:
        super().__init__()
        self._request, self._body, self._protocol = request, body, protocol
        self._upstream, self._memory = upstream, memory
        self._is_streaming = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as group:
            relaying = group.create_task(self._relay(scope, receive, send))
            # The request has been read, so the only thing left to receive is the client's leaving.
            leaving = asyncio.ensure_future(receive())
            leaving.add_done_callback(lambda _: relaying.cancel())
            relaying.add_done_callback(lambda _: leaving.cancel())

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self._memory.body() if self._memory else self._body
            if second := await self._forward(body, send, may_retry=True):
                await self._forward(second, send, may_retry=False)
        except Failure as failure:
            if not self._is_streaming:
                await failure.response(self._protocol, {MEMORY_HEADER: self._outcome})(scope, receive, send)
                return
            await _send(send, failure.event(self._protocol))
        # Last of all, since the server then reports the client as gone.
        await send({"type": "http.response.body"})

    async def _forward(self, body: bytes, send: Send, *, may_retry: bool) -> bytes | None:
        """Gives another body to try, in place of an answer."""
        memory = self._memory
        async with self._upstream.call(self._request, body) as response:
            if not response.is_success:
                refusal = await response.aread()
                if memory and may_retry and (second := memory.body_for_second_try(refusal)):
                    return second
                await self._send_whole(response, self._upstream.without_key(refusal), send)
                return None
            try:
                if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                    await self._send_stream(response, send)
                    return None
                content = await response.aread()
                if memory:
                    memory.reply.read_body(content)
                    await memory.log()
                await self._send_whole(response, content, send)
                return None
            finally:
                # The person's words count even if the reply broke off.
                if memory:
                    memory.start_logging()

    async def _send_stream(self, response: httpx2.Response, send: Send) -> None:
        await self._start(response, send, [(b"x-accel-buffering", b"no")])
        self._is_streaming = True
        async for event in whole_events(response.aiter_bytes()):
            if self._memory:
                self._memory.reply.read_event(event)
                if self._memory.reply.is_complete:
                    await self._memory.log()
            await _send(send, event)

    async def _send_whole(self, response: httpx2.Response, content: bytes, send: Send) -> None:
        await self._start(response, send, [(b"content-length", b"%d" % len(content))])
        await _send(send, content)

    async def _start(self, response: httpx2.Response, send: Send, ours: list[tuple[bytes, bytes]]) -> None:
        headers = [*passed_back(response), *ours, (MEMORY_HEADER.encode(), self._outcome.encode())]
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})

    @property
    def _outcome(self) -> str:
        return self._memory.outcome if self._memory else "off"


async def _send(send: Send, content: bytes) -> None:
    await send({"type": "http.response.body", "body": content, "more_body": True})
