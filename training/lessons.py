"""What each line of data teaches each judge."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations, product
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from remembrancer.models.judging.labels import ASPECTS, RELATIONS, ROLES
from training import corpus
from training.corpus import Fact, Kin, Message, Split
from training.heads import Committee, Encoded, PairJudge, SentenceJudge, TextJudge, padded

# A text as the encoder takes it: its sentences, or the whole as one.
Key = tuple[str, ...]
Spans = Mapping[Key, list[tuple[int, int]]]
Encodings = Mapping[Key, Encoded]

UNKNOWN = -100
_CHUNK = 64
# Roles with so few examples that the judge would learn never to say them.
_REPEATS = {"pretence": 2, "pretence_ends": 6}
# Real tasks state a fact far more seldom than those in the data do.
_IN_A_TASK, _TASK_WEIGHT = {("none", "general"), ("none", "task")}, 1.5
# Nobody says this of themselves.
_THE_USER = re.compile(
    r"user|用户|用戶|ユーザー|사용자|usu[aá]ri|nutzer|gebruiker|utilisat|utente|пользовател", re.IGNORECASE
)


class Pair(NamedTuple):
    first: str
    second: str
    relation: str


class Sentence(NamedTuple):
    message: Key
    place: int
    role: str
    weight: float


class Text(NamedTuple):
    key: Key
    labels: dict[str, object]


def pairs(facts: Sequence[Fact], chance: random.Random) -> list[Pair]:
    found = []
    for fact in facts:
        said, updates, others = fact.wordings, fact.updates, fact.look_alikes
        found += [Pair(*two, "same") for texts in (said, updates) for two in permutations(texts, 2)]
        found += [Pair(*two, "outdates") for two in product(said, updates)]
        found += [Pair(*chance.sample(two, 2), "distinct") for two in product(said, others)]
        found.append(Pair(said[0], chance.choice(others), "distinct"))
        if updates:
            # Going back to the earlier state is a change too, and one that no word such as "now" gives away.
            found.append(Pair(chance.choice(updates), chance.choice(said), "outdates"))
        if updates and "need" in fact.labels:
            found += [Pair(other, chance.choice(updates), "distinct") for other in others]
        # Two lines on one topic may truly conflict, so strangers come from other topics.
        stranger = chance.choice(facts)
        if stranger.labels["topic"] != fact.labels["topic"]:
            found.append(Pair(chance.choice(said), chance.choice(stranger.statements), "distinct"))
        if chance.random() < 0.5:
            found.append(Pair(chance.choice(said), chance.choice([fact.request, fact.near_miss]), "distinct"))
        if chance.random() < 0.15:
            found.append(Pair(text := chance.choice(fact.statements), text, "same"))
    return found


def kin_pairs(lines: Sequence[Kin], chance: random.Random) -> list[Pair]:
    found = []
    for line in lines:
        said, updates, others = line.wordings, line.updates, line.look_alikes
        alike = (said, updates) if line.updates_agree else (said, said)
        found += [Pair(*two, "same") for texts in alike for two in _some(permutations(texts, 2), 6, chance)]
        found += [Pair(*two, "outdates") for two in _some(product(said, updates), 10, chance)]
        found += [Pair(*chance.sample(two, 2), "distinct") for two in _some(product(said, others), 14, chance)]
        found += [Pair(*two, "distinct") for two in _some(permutations(line.together, 2), 24, chance)]
    return found


def _some(pairs: Iterable[tuple[str, ...]], most: int, chance: random.Random) -> list[tuple[str, ...]]:
    pairs = list(pairs)
    return chance.sample(pairs, min(most, len(pairs)))


def sentences(facts: Sequence[Fact], messages: Sequence[Message]) -> list[Sentence]:
    found = [
        Sentence(tuple(each.sentences), place, role, _TASK_WEIGHT if (role, each.asks) in _IN_A_TASK else 1.0)
        for each in messages
        for place, role in enumerate(each.labels)
        if role
        for _ in range(_REPEATS.get(role, 1))
    ]
    for fact in facts:
        if fact.labels["topic"] == "other":
            found += [Sentence((text,), 0, "none", 0.5) for text in (fact.wordings[0], *fact.look_alikes)]
        # A request often gives news on the way, so its role is not known.
        found += [Sentence((text,), 0, "none", 0.15) for text in (fact.question, fact.near_miss)]
        if role := _role_of(fact):
            # The first wording is a saved memory's, which reads too much like a line of an encyclopedia.
            spoken = [text for text in (*fact.wordings[1:], *fact.updates[1:]) if not _THE_USER.search(text)]
            found += [Sentence((text,), 0, role, 0.15) for text in spoken]
    return found


def _role_of(fact: Fact) -> str | None:
    """What saying it would be, where its labels leave no doubt."""
    if fact.labels.get("need", 0) < 2 or fact.labels["topic"] == "other":
        return None
    return "decision" if fact.labels["topic"] == "project" else "fact"


def texts(facts: Sequence[Fact], messages: Sequence[Message]) -> list[Text]:
    found = [Text(tuple(each.sentences), {"asks": _asks(each)}) for each in messages if each.asks]
    for fact in facts:
        # The first batch has no topic for projects.
        labels = fact.labels if "need" in fact.labels or fact.labels["topic"] not in ("tech", "work") else {}
        found += [Text((text,), labels) for text in fact.wordings]
        lasting = {name: labels[name] for name in ("topic", "domain", "private") if name in labels}
        found += [Text((text,), lasting) for text in fact.updates]
        # Whether a question is about private life decides what a coding client is told.
        found += [Text((fact.question,), lasting | {"asks": "recall"}), Text((fact.request,), {"asks": "personal"})]
    return found


def desk_talk(split: Split) -> list[Text]:
    """What is typed to a coding agent. Without it, the judge takes whatever says "I" for private life."""
    found = [
        Text((text,), {"private": private} | ({"asks": "recall"} if private else {}))
        for text, private in corpus.questions(split).items()
    ]
    work = []
    for project in corpus.projects() if split == "train" else ():
        work += [Text((text,), {"private": 0}) for text in project.ordinary]
        # A tool's name alone, such as Celery, can sound like anything.
        work += [Text((text,), {"private": 0, "topic": "project"}) for text in project.decisions[::3]]
    return 2 * found + work


def _asks(message: Message) -> str:
    if message.asks == "chat":
        return "small talk" if set(message.labels) == {"none"} else "personal"
    return "personal" if message.asks == "task" else message.asks


class Judges(nn.Module):
    """Each method gives logits and the right answers, in the order of its examples."""

    def __init__(self, members: int = 1) -> None:
        super().__init__()
        self.pair, self.sentence, self.text = (
            Committee(each, members) for each in (PairJudge, SentenceJudge, TextJudge)
        )

    def on_pairs(self, examples: Sequence[Pair], encoded: Encodings) -> tuple[Tensor, Tensor]:
        numbers = {text: at for at, text in enumerate(dict.fromkeys(text for each in examples for text in each[:2]))}
        first, second = torch.tensor([[numbers[each.first], numbers[each.second]] for each in examples]).T
        logits = self.pair(*padded([encoded[text,] for text in numbers]), first, second)
        return logits, torch.tensor([RELATIONS.index(each.relation) for each in examples])

    def on_sentences(self, examples: Sequence[Sentence], encoded: Encodings, spans: Spans) -> tuple[Tensor, Tensor]:
        ids, _, states = padded([encoded[each.message] for each in examples])
        start, stop = torch.tensor([spans[each.message][each.place] for each in examples]).T[..., None]
        places = torch.arange(ids.shape[1])
        logits = self.sentence(ids, states, (start <= places) & (places < stop))
        return logits, torch.tensor([ROLES.index(each.role) for each in examples])

    def on_texts(self, examples: Sequence[Text], encoded: Encodings) -> dict[str, tuple[Tensor, Tensor]]:
        logits = self.text(*padded([encoded[each.key] for each in examples])).split([*map(len, ASPECTS.values())], -1)
        return {
            name: (part, torch.tensor([_answer(each, name) for each in examples]))
            for name, part in zip(ASPECTS, logits, strict=True)
        }

    def pair_loss(self, examples: Sequence[Pair], encoded: Encodings) -> Tensor:
        # Pairs of like length waste less on padding.
        ordered = sorted(examples, key=lambda each: max(len(encoded[text,].ids) for text in each[:2]))
        count = max(len(ordered) // _CHUNK, 1)
        chunks = [ordered[len(ordered) * at // count : len(ordered) * (at + 1) // count] for at in range(count)]
        losses = [functional.cross_entropy(*self.on_pairs(each, encoded), label_smoothing=0.03) for each in chunks]
        return torch.stack(losses).mean()

    def sentence_loss(self, examples: Sequence[Sentence], encoded: Encodings, spans: Spans) -> Tensor:
        weights = torch.tensor([each.weight for each in examples])
        losses = functional.cross_entropy(
            *self.on_sentences(examples, encoded, spans), reduction="none", label_smoothing=0.02
        )
        return losses @ weights / weights.sum()

    def text_loss(self, examples: Sequence[Text], encoded: Encodings) -> Tensor:
        found = self.on_texts(examples, encoded).values()
        losses = [functional.cross_entropy(*each, label_smoothing=0.03) for each in found if (each[1] != UNKNOWN).any()]
        return torch.stack(losses).mean()


def _answer(example: Text, aspect: str) -> int:
    return ASPECTS[aspect].index(example.labels[aspect]) if aspect in example.labels else UNKNOWN
