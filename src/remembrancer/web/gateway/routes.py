"""The routes under /v1."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import APIRouter, FastAPI, Request
from starlette.responses import Response

from remembrancer.context import Context
from remembrancer.settings import Settings
from remembrancer.web.callers import CallerContext
from remembrancer.web.gateway.failures import Failure
from remembrancer.web.gateway.memory import RequestMemory, Threads
from remembrancer.web.gateway.prompts import Protocol
from remembrancer.web.gateway.relay import MEMORY_HEADER, Relay
from remembrancer.web.gateway.upstreams import Upstream

# An id that could climb out of /models would reach the upstream's other routes with the owner's key.
_LEAVES_MODELS = re.compile(r"\.\.|[\\%]")


@dataclass(frozen=True)
class _Gateway:
    openai: Upstream
    anthropic: Upstream
    threads: Threads


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    settings: Settings = app.state.ctx.settings
    timeout = settings.upstream_timeout_seconds
    gateway = app.state.gateway = _Gateway(
        Upstream("OPENAI", settings.openai_upstream_url, settings.openai_upstream_key, timeout),
        Upstream("ANTHROPIC", settings.anthropic_upstream_url, settings.anthropic_upstream_key, timeout),
        Threads(),
    )
    yield
    await gateway.openai.close()
    await gateway.anthropic.close()
    gateway.threads.close()


router = APIRouter(prefix="/v1", lifespan=_running, include_in_schema=False)


@router.post("/chat/completions")
async def chat_completions(request: Request, ctx: CallerContext) -> Response:
    return await _relay(request, "chat", ctx)


@router.post("/responses")
async def responses(request: Request, ctx: CallerContext) -> Response:
    return await _relay(request, "responses", ctx)


@router.post("/responses/compact")
@router.post("/embeddings")
async def without_memory(request: Request) -> Response:
    return await _relay(request, "responses", None)


@router.post("/messages")
async def messages(request: Request, ctx: CallerContext) -> Response:
    return await _relay(request, "messages", ctx)


@router.post("/messages/count_tokens")
async def count_tokens(request: Request, ctx: CallerContext) -> Response:
    return await _relay(request, "messages", ctx, is_chat=False)


@router.get("/models")
@router.get("/models/{model:path}")
async def models(request: Request) -> Response:
    # Both vendors use this path, and only Anthropic's clients send this header.
    protocol: Protocol = "messages" if "anthropic-version" in request.headers else "chat"
    if _LEAVES_MODELS.search(request.path_params.get("model", "")):
        return Failure(400, "That is not a model's id.").response(protocol, {})
    return await _relay(request, protocol, None)


async def _relay(request: Request, protocol: Protocol, ctx: Context | None, *, is_chat: bool = True) -> Response:
    gateway: _Gateway = request.app.state.gateway
    switch = request.headers.get(MEMORY_HEADER, "on").lower()
    if switch not in ("on", "off"):
        return Failure(400, f"The header {MEMORY_HEADER} must be on or off.").response(protocol, {})
    body = await request.body()
    memory = RequestMemory(ctx, gateway.threads, protocol, body, is_chat=is_chat) if ctx and switch == "on" else None
    upstream = gateway.anthropic if protocol == "messages" else gateway.openai
    return Relay(request, body, protocol, upstream, memory if memory and memory.is_wanted else None)
