"""Every judgement of meaning, as calibrated probabilities. `training/` makes the networks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from remembrancer.models.encoder import files
from remembrancer.models.encoder.batching import as_model_error
from remembrancer.models.encoder.encoder import Encoded, Encoder
from remembrancer.models.encoder.runtime import Session
from remembrancer.models.judging.labels import ASPECTS, ROLES, Role, Topic
from remembrancer.records.items import MemoryType

# The judges were taught on short texts, so they read only this much of one.
_MOST_TOKENS = 128
_WINDOW_BYTES = 500
_AT_ONCE = 24


class Relation(NamedTuple):
    """How a second text bears on a first. The three sum to 1."""

    same: float
    outdates: float
    distinct: float


class Intent(NamedTuple):
    """What a prompt or a query wants. The four sum to 1."""

    small_talk: float
    # Knowledge or work that needs nothing about the person.
    general: float
    # News of theirs, or help that knowing them could improve.
    personal: float
    # Something from their past.
    recall: float


@dataclass(frozen=True)
class Judgement:
    """Of a memory."""

    topic: Topic
    memory_type: MemoryType
    domain: str | None
    # The chance that it is private life, and that it is among the most delicate of that, such as health.
    private: float
    sensitive: float
    # From 0 for trivia to 1 for what keeps the person safe.
    need: float


class Judges:
    """Thread-safe. Each text costs one pass of the encoder, so none of this belongs inside a write."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def sentences(self, messages: Sequence[Sequence[str]]) -> list[list[dict[Role, float]]]:
        """For each message, given as its sentences, the chance of each role for each sentence."""
        windows = [(at, *window) for at, message in enumerate(messages) for window in _windows(message)]
        roles: list[list[dict[Role, float]]] = [[] for _ in messages]
        for some in _chunks(windows):
            encoded = self.encoder.encode([parts for _, parts, _ in some], _MOST_TOKENS)
            for (at, _, skipped), text in zip(some, encoded, strict=True):
                spans, places = np.array(text.spans[skipped:]), np.arange(len(text.ids))
                feed = _padded([text] * len(spans)) | {"within": (spans[:, :1] <= places) & (places < spans[:, 1:])}
                roles[at] += [dict(zip(ROLES, row, strict=True)) for row in _chances(_run(self._sentence, feed))]
        return roles

    def memories(self, texts: Sequence[str]) -> list[Judgement]:
        return [each for some in _chunks(texts) for each in self.describe(self.read(some))]

    def pairs(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """The earlier text comes first."""
        relations = []
        for some in _chunks(pairs):
            texts = list(dict.fromkeys(text for pair in some for text in pair))
            known = dict(zip(texts, self.read(texts), strict=True))
            relations += self.relate([(known[first], known[second]) for first, second in some])
        return relations

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        return [each for some in _chunks(texts) for each in self.encoder.encode([[one] for one in some], _MOST_TOKENS)]

    def describe(self, texts: Sequence[Encoded]) -> list[Judgement]:
        """As `memories`, for texts that have been `read`."""
        judged = []
        for found in (each for some in _chunks(texts) for each in self._aspects(list(some))):
            likeliest: Any = [ASPECTS[name][int(np.argmax(found[name]))] for name in ("topic", "type", "domain")]
            topic, memory_type, domain = likeliest
            need = float(np.dot(found["need"], np.linspace(0, 1, len(found["need"]))))
            judged.append(Judgement(topic, memory_type, domain, 1 - found["private"][0], found["private"][2], need))
        return judged

    def relate(self, pairs: Sequence[tuple[Encoded, Encoded]]) -> list[Relation]:
        """As `pairs`, for texts that have been `read`."""
        relations = []
        for some in _chunks(pairs):
            first = np.arange(0, 2 * len(some), 2, dtype=np.int64)
            feed = _padded([each for pair in some for each in pair]) | {"first": first, "second": first + 1}
            relations += [Relation(*row) for row in _chances(_run(self._pair, feed))]
        return relations

    def query(self, text: str) -> tuple[Intent, Encoded]:
        """With the query's reading, from the same pass."""
        [encoded] = self.encoder.encode([[text]])
        return Intent(*self._aspects([encoded])[0]["asks"]), encoded

    def bearing(self, prompt: Encoded, decisions: NDArray[np.float32]) -> NDArray[np.float32]:
        """What to add to a coding prompt's cosine with each of a project's decisions, given as their vectors."""
        corrections: NDArray[np.float32] = _run(self._bearing, _padded([prompt]) | {"decisions": decisions})[0]
        return corrections

    def _aspects(self, texts: list[Encoded]) -> list[dict[str, list[float]]]:
        parts = np.split(_run(self._text, _padded(texts)), np.cumsum([*map(len, ASPECTS.values())])[:-1], axis=1)
        return [dict(zip(ASPECTS, row, strict=True)) for row in zip(*map(_chances, parts), strict=True)]

    @cached_property
    def _text(self) -> Session:
        return _open("text")

    @cached_property
    def _sentence(self) -> Session:
        return _open("sentence")

    @cached_property
    def _pair(self) -> Session:
        return _open("pair")

    @cached_property
    def _bearing(self) -> Session:
        return _open("bearing")


def _open(name: str) -> Session:
    with as_model_error():
        return Session(files.TRAINED / f"{name}.onnx", optimise=False, small=True)


def _run(session: Session, feed: dict[str, NDArray[Any]]) -> NDArray[np.float32]:
    with as_model_error():
        return np.asarray(session.run(feed)[0])


def _padded(texts: list[Encoded]) -> dict[str, NDArray[Any]]:
    ids = np.full((len(texts), max(len(each.ids) for each in texts)), -1, np.int64)
    ids_and_states = np.concatenate([each.ids for each in texts]), np.concatenate([each.states for each in texts])
    real = np.arange(ids.shape[1]) < np.array([[len(each.ids)] for each in texts])
    states = np.zeros((*ids.shape, texts[0].states.shape[1]), np.float32)
    ids[real], states[real] = ids_and_states
    return {"ids": ids, "vectors": np.stack([each.vector for each in texts]), "states": states}


def _chances(logits: NDArray[np.float32]) -> list[list[float]]:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances: list[list[float]] = (odds / odds.sum(axis=1, keepdims=True)).tolist()
    return chances


def _chunks(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))


def _windows(sentences: Sequence[str]) -> Iterator[tuple[list[str], int]]:
    """A long message in stretches, each with the count of sentences that are only its context.

    The opening sentence leads each, since it tells whether the rest is the person's own.
    """
    window, skipped = list(sentences[:1]), 0
    for sentence in sentences[1:]:
        if len("".join([*window[skipped:], sentence]).encode(errors="replace")) > _WINDOW_BYTES or len(window) > 12:
            yield window, skipped
            window, skipped = [sentences[0]], 1
        window.append(sentence)
    if window:
        yield window, skipped
