"""Pairs as a real store has them: close in meaning and about one person, yet about different matters.

A line of data has no such pair, so a judge taught on lines alone takes any two of them for an update.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from training.corpus import Fact
from training.lessons import Encodings, Pair

_THE_USER = re.compile(r"\b[Tt]he user\b|用户")
_NAMES = [
    "Marta",
    "Joel",
    "Aiko",
    "Tobias",
    "Nadia",
    "Femi",
    "Ruth",
    "Pavel",
    "Leila",
    "Owen",
    "Sunita",
    "Caleb",
    "Greta",
    "Mateo",
    "Hana",
    "Idris",
    "Cora",
    "Yusuf",
]
_CHINESE_NAMES = ("小雨", "王磊", "陈静", "阿杰")
_NEAREST = 12
# How far below the fact itself a text must score for the fact's question, to be taken for another matter.
_MARGIN = 0.4


def named(facts: Sequence[Fact]) -> list[Fact]:
    """What the lines say of "the user", said of a few named people instead. Each one's batch is their name."""
    found = []
    for number, fact in enumerate(facts):
        names = _CHINESE_NAMES if "用户" in fact.wordings[0] else _NAMES
        name = names[number % len(names)]
        parts = [
            [_THE_USER.sub(name, text) for text in texts if _THE_USER.search(text)]
            for texts in (fact.wordings, fact.updates, fact.look_alikes)
        ]
        if _THE_USER.search(fact.wordings[0]):
            found.append(replace(fact, batch=name, wordings=parts[0], updates=parts[1], look_alikes=parts[2]))
    return found


def named_pairs(facts: Sequence[Fact]) -> list[Pair]:
    return [
        Pair(fact.wordings[0], text, relation)
        for fact in facts
        for texts, relation in ((fact.wordings[1:], "same"), (fact.updates, "outdates"), (fact.look_alikes, "distinct"))
        for text in texts
    ]


class Neighbours:
    def __init__(self, facts: Sequence[Fact], encoded: Encodings, *, within_batch: bool = False) -> None:
        def vectors(texts: list[str]) -> Tensor:
            return torch.stack([encoded[text,].vector for text in texts])

        stated, asked = vectors([each.wordings[0] for each in facts]), vectors([each.question for each in facts])
        answering = asked @ stated.T
        usual = answering.mean()
        share = (answering - usual) / (answering.diagonal()[:, None] - usual).clamp(min=1e-3)
        # Two lines on one matter may truly conflict. Such a line would answer the other's question.
        apart = (share < 1 - _MARGIN) & (share.T < 1 - _MARGIN)
        if within_batch:
            batches = sorted({each.batch for each in facts})
            numbers = torch.tensor([batches.index(fact.batch) for fact in facts])
            apart &= numbers[:, None] == numbers
        closeness, nearest = (stated @ stated.T).masked_fill(~apart, -1).topk(_NEAREST)
        self._near = [
            (fact, [facts[at] for at in row[close > -1].tolist()])
            for fact, close, row in zip(facts, closeness, nearest, strict=True)
        ]

    def pairs(self, each_fact: int, chance: random.Random) -> list[Pair]:
        def some_wording(fact: Fact) -> str:
            return chance.choice([fact.wordings[0], *fact.wordings, *fact.updates[:1]])

        return [
            Pair(some_wording(fact), some_wording(other), "distinct")
            for fact, others in self._near
            for other in chance.sample(others, min(each_fact, len(others)))
        ]
