"""What each sentence of a message is: a lasting fact, a decision, a request to forget, or only talk."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from remembrancer.context import Context, Writer
from remembrancer.memory.forgetting import requests, screening
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.labels import FORGETTING, Role
from remembrancer.records.items import Message
from remembrancer.text.sentences import sentence_spans, sentences
from remembrancer.text.spoken import own_words

# A sentence is kept in the record when the chance that it is more than talk reaches this.
_WORTH_NOTING = 0.1
_MOST_SENTENCES = 60
# Chances of being a request to forget. Chosen on the `dev` batches.
_PERHAPS_ASKS, _CLAUSE_ASKS = 0.05, 0.72
_CLAUSE = re.compile(r"[^,:;，：；\s][^,:;，：；]*.?")
_MOST_CLAUSES = 8
_MOST_IN_A_ROW, _DOUBTED, _PLAINLY_A_FACT = 6, 0.25, 0.85


class Notable(NamedTuple):
    start: int
    stop: int
    # The chance of each role that it may have.
    roles: dict[str, float]


def judged(judges: Judges, messages: Sequence[Message]) -> list[Message]:
    """The messages with their judgements, not yet stored. Only the person's own words are read."""
    spans = [_own_sentences(each.content) if each.role == "user" else [] for each in messages]
    texts = [
        [" ".join(each.content[slice(*span)].split()) for span in own]
        for each, own in zip(messages, spans, strict=True)
    ]
    result = []
    for message, own, said, chances in zip(messages, spans, texts, judges.sentences(texts), strict=True):
        chances = _one_by_one(judges, said, chances)
        chances = [_by_clause(judges, message.content[slice(*s)], roles) for s, roles in zip(own, chances, strict=True)]
        found = [
            Notable(
                *span, {role: round(chance, 2) for role, chance in roles.items() if role != "none" and chance >= 0.01}
            )
            for span, roles in zip(own, chances, strict=True)
            if 1 - roles["none"] >= _WORTH_NOTING
        ]
        result.append(replace(message, judged=True, notable=tuple(each._asdict() for each in found)))
    return result


def judge(ctx: Context, messages: Sequence[Message], write: Writer) -> None:
    """Judge them and store the result. Raises `ModelError` without the model.

    The same write hides what repeats something forgotten, and obeys requests to forget. So a judged line is screened.
    """
    if not messages:
        return
    judges = ctx.embeddings.judges.get()
    results = judged(judges, messages)
    repeats, named = screening.find(ctx, judges, results), requests.named_by(ctx, judges, results)
    with write() as tx:
        now = tx[Message].get_many(each.id for each in results)
        for each in results:
            # A sentence may have been erased from it meanwhile.
            if each.id in now and now[each.id].content == each.content:
                tx[Message].mark([each.id], judged=True, notable=each.notable)
                requests.obey(ctx, tx, each, named.get(each.id, ()))
        screening.apply(ctx, tx, repeats)


def _one_by_one(judges: Judges, said: list[str], chances: list[dict[Role, float]]) -> list[dict[Role, float]]:
    """Several plain facts in a row look like a pasted text. They are not, if no sentence frames the others."""
    if not 1 < len(said) <= _MOST_IN_A_ROW or max(each["none"] for each in chances) < _DOUBTED:
        return chances
    alone = []
    for sentence in said:
        [[roles]] = judges.sentences([[sentence]])
        if roles["fact"] < _PLAINLY_A_FACT:
            return chances
        alone.append(roles)
    return alone


def _by_clause(judges: Judges, sentence: str, roles: dict[Role, float]) -> dict[Role, float]:
    """A sentence has one role, so in "Off the record, I am quitting" the fact can drown the request."""
    if not _PERHAPS_ASKS <= _asks(roles) < _CLAUSE_ASKS or len(clauses := _CLAUSE.findall(sentence)) < 2:
        return roles
    likeliest = max(judges.sentences([[each.strip() for each in clauses[:_MOST_CLAUSES]]])[0], key=_asks)
    return likeliest if _asks(likeliest) >= _CLAUSE_ASKS else roles


def _asks(roles: dict[Role, float]) -> float:
    return sum(roles[role] for role in FORGETTING)


def _own_sentences(content: str) -> list[tuple[int, int]]:
    """Where those lie that are neither code, nor quoted, nor pasted."""
    own = set(sentences(own_words(content)))
    spans = [span for span in sentence_spans(content) if " ".join(content[slice(*span)].split()) in own] if own else []
    return spans[:_MOST_SENTENCES]
