"""What the data and the teacher teach the vectors."""

from collections import deque

import torch
from torch import Tensor
from torch.nn import functional

from training.corpus import Fact, Passage
from training.lessons import Encodings
from training.teacher import taught_texts

# A text, its right columns, and those that count neither way.
Row = tuple[str, list[str], list[str]]

_SCALE, _TEACHER_SCALE = 40, 15
_REMEMBERED_STEPS = 20


class RecallLessons:
    def __init__(self, teacher: dict[str, Tensor]) -> None:
        self._teacher = teacher
        # Our vectors and the teacher's from the last steps. One step alone has few texts that are near each other.
        self._earlier: deque[tuple[Tensor, Tensor]] = deque(maxlen=_REMEMBERED_STEPS)

    def loss(self, facts: list[Fact], passages: list[Passage], encoded: Encodings) -> Tensor:
        labelled = _finding(facts, passages, encoded) + 0.5 * _telling_answers(facts, passages, encoded)
        return labelled + self._following(taught_texts(facts, passages), encoded)

    def _following(self, texts: list[str], encoded: Encodings) -> Tensor:
        own, taught = _vectors(texts, encoded), torch.stack([self._teacher[text] for text in texts])
        itself = 1e4 * torch.eye(len(texts))
        loss = _divergence(own @ own.T - itself, taught @ taught.T - itself)
        if self._earlier:
            own_earlier, taught_earlier = map(torch.cat, zip(*self._earlier, strict=True))
            # The model has drifted since, so each step's vectors were centred, and are set about today's centre.
            loss = loss + _divergence(own @ (own_earlier + own.detach().mean(0)).T, taught @ taught_earlier.T)
        self._earlier.append((own.detach() - own.detach().mean(0), taught))
        return loss


def _divergence(own: Tensor, taught: Tensor) -> Tensor:
    wanted = functional.softmax(_TEACHER_SCALE * taught, -1)
    return functional.kl_div(functional.log_softmax(_SCALE * own, -1), wanted, reduction="batchmean")


def _finding(facts: list[Fact], passages: list[Passage], encoded: Encodings) -> Tensor:
    """Each query is drawn to its answers, and each answer to its question rather than to the near miss."""
    documents = [text for each in facts for text in each.statements] + [each.text for each in passages]
    asked = [(each.question, each.wordings + each.updates, []) for each in facts]
    # What bears on a request is less clear-cut, so its look-alikes count neither way.
    asked += [(each.request, each.wordings, each.updates + each.look_alikes) for each in facts]
    asked += [(query, [each.text], []) for each in passages for query in each.queries]
    asked += [
        (each.wordings[0], each.wordings[1:], each.wordings[:1] + each.updates + each.look_alikes) for each in facts
    ]
    queries = [text for each in facts for text in each.queries]
    queries += [text for each in passages for text in (*each.queries, each.near_miss)]
    answering = [(each.wordings[0], [each.question], [each.request]) for each in facts]
    answering += [(each.text, each.queries, []) for each in passages]
    return _contrast(asked, documents, encoded) + 0.4 * _contrast(answering, queries, encoded)


def _telling_answers(facts: list[Fact], passages: list[Passage], encoded: Encodings) -> Tensor:
    """Any answered question must score above any unanswered one, so that one threshold serves all queries."""
    answered = [(each.question, each.wordings[0]) for each in facts]
    answered += [(query, each.text) for each in passages for query in each.queries]
    questions, answers = (_vectors(list(side), encoded) for side in zip(*answered, strict=True))
    right = (questions * answers).sum(-1)
    wrong = (_vectors([each.near_miss for each in (*facts, *passages)], encoded) @ answers.T).amax(-1)
    return functional.softplus(_SCALE * (wrong - right[:, None])).mean()


def _contrast(rows: list[Row], columns: list[str], encoded: Encodings) -> Tensor:
    """Each right column must beat all wrong ones."""
    right, neither = (torch.tensor([[text in row[part] for text in columns] for row in rows]) for part in (1, 2))
    scores = _SCALE * _vectors([row[0] for row in rows], encoded) @ _vectors(columns, encoded).T
    wrong = scores.masked_fill(right | neither, -1e4).logsumexp(-1, keepdim=True)
    return ((functional.softplus(wrong - scores) * right).sum(-1) / right.sum(-1).clamp(min=1)).mean()


def _vectors(texts: list[str], encoded: Encodings) -> Tensor:
    return torch.stack([encoded[text,].vector for text in texts])
