"""Embedding through an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence

import httpx2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from remembrancer.endpoints import Endpoint, ReplyTooLarge, asked_wait, read_bounded
from remembrancer.errors import ModelError
from remembrancer.models.embedding.vectors import readable, unit_length

_BATCH = 32  # The lowest default limit among common servers.
_MAX_REPLY_BYTES = 32 * 1024 * 1024
_LONGEST_PAUSE_SECONDS = 300.0


class _Item(BaseModel):
    embedding: list[float]
    index: int | None = None


class _Reply(BaseModel):
    data: list[_Item]


class EndpointEmbedder:
    """Errors quote nothing from the wire: a reply may echo the key or the text."""

    def __init__(self, endpoint: Endpoint, model: str, *, timeout: float = 30) -> None:
        if endpoint.problem:
            raise ModelError(endpoint.problem)
        self._model = model
        self._url, self._shown = endpoint.url("/embeddings"), endpoint.shown("/embeddings")
        self._timeout = timeout
        self._width: int | None = None
        self._paused_until = 0.0
        try:
            self._client = httpx2.Client(
                headers=endpoint.bearer,
                timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
                trust_env=endpoint.may_use_proxy,
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise self._failure("cannot be called", "the proxy and certificate variables") from None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """With no texts and no earlier reply, the width is unknown and given as 0."""
        batches = [self._embed_batch(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        return np.concatenate(batches) if batches else np.empty((0, self._width or 0), np.float32)

    def _embed_batch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # Some servers refuse a blank input, and the whole batch with it.
        body = self._post([text if text.strip() else "." for text in map(readable, texts)])
        try:
            vectors = _parse(body, len(texts))
        except ValidationError:
            raise self._failure("did not reply with embeddings") from None
        except ValueError as error:
            raise self._failure(f"gave a wrong reply: {error}") from None
        self._width = self._width or vectors.shape[1]
        if vectors.shape[1] != self._width:
            raise self._failure(
                f"changed from {self._width} to {vectors.shape[1]} dimensions",
                "its model. To switch, restart and run `remembrancer reindex`",
            )
        return vectors

    def _post(self, texts: list[str]) -> bytearray:
        if time.monotonic() < self._paused_until:
            # Someone may be waiting for this, and keywords can answer them now.
            raise self._failure("asked for a pause", "its quota, and try again later")
        deadline = time.monotonic() + self._timeout
        try:
            with self._client.stream("POST", self._url, json={"model": self._model, "input": texts}) as response:
                if not response.is_success:
                    pause = min(asked_wait(response.headers) or 0, _LONGEST_PAUSE_SECONDS)
                    self._paused_until = time.monotonic() + pause
                    raise self._refusal(response.status_code)
                return read_bounded(response.iter_bytes(), _MAX_REPLY_BYTES, deadline)
        except ReplyTooLarge:
            raise self._failure("gave a reply that is far too large") from None
        except (httpx2.TimeoutException, TimeoutError):
            raise self._failure("timed out", "that it is running and not overloaded") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._failure(f"could not be reached ({type(error).__name__})", "that it is running") from None

    def _refusal(self, status: int) -> ModelError:
        problem = f"answered with status {status}"
        if status in (401, 403):
            return self._failure(problem, "EMBEDDING_KEY")
        if status == 429 or status >= 500:
            return self._failure(problem, "its log or quota, and try again later")
        return self._failure(problem)

    def _failure(self, problem: str, check: str = "EMBEDDING_URL and EMBEDDING_MODEL") -> ModelError:
        return ModelError(f"The embedding endpoint {self._shown} {problem}. Check {check}.")


def _parse(body: bytearray, expected: int) -> NDArray[np.float32]:
    items = _Reply.model_validate_json(body).data
    rows = {place if item.index is None else item.index: item.embedding for place, item in enumerate(items)}
    if len(items) != expected or set(rows) != set(range(expected)):
        raise ValueError("there is not one vector for each text")
    if len({len(row) for row in rows.values()}) != 1:
        raise ValueError("the vectors differ in length")
    return unit_length(np.array([rows[index] for index in range(expected)]))
