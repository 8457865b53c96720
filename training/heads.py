"""The judges: three small networks that read the encoder's states. They ship as ONNX graphs."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from remembrancer.models.encoder import encoder
from remembrancer.models.judging.labels import ASPECTS, RELATIONS, ROLES, TAPPED_LAYERS

WIDTH = 384
STATE_WIDTH = WIDTH * len(TAPPED_LAYERS)
_INNER = 128
_BARRED = -1e4


class Encoded(NamedTuple):
    """One text, after the encoder."""

    ids: Tensor
    vector: Tensor
    states: Tensor


def as_tensors(read: encoder.Encoded) -> Encoded:
    return Encoded(torch.tensor(read.ids), torch.tensor(read.vector), torch.tensor(read.states).half())


def padded(texts: list[Encoded]) -> tuple[Tensor, Tensor, Tensor]:
    """Ids, vectors and states. Padding has the id -1."""
    ids = pad_sequence([each.ids for each in texts], batch_first=True, padding_value=-1)
    states = pad_sequence([each.states for each in texts], batch_first=True)
    return ids, torch.stack([each.vector for each in texts]), states.float()


def _reader(width: int) -> nn.Module:
    return nn.Sequential(nn.Dropout(0.15), nn.Linear(STATE_WIDTH, width), nn.GELU(), nn.LayerNorm(width))


def _decider(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Dropout(0.15), nn.Linear(inputs, 192), nn.GELU(), nn.Linear(192, outputs))


def _pooled(tokens: Tensor, among: Tensor) -> Tensor:
    """The mean and the maximum of the chosen tokens."""
    weights = among.float().unsqueeze(-1)
    return torch.cat([(tokens * weights).sum(-2) / weights.sum(-2), (tokens + _BARRED * (1 - weights)).amax(-2)], -1)


class Committee(nn.Module):
    """The mean of a few like networks, since on strange text each goes wrong in its own way. They learn in turns."""

    def __init__(self, judge: Callable[[], nn.Module], members: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(judge() for _ in range(members))
        self.temperature = torch.ones(1)

    def forward(self, *inputs: Tensor) -> Tensor:
        asked = [self.members[torch.randint(len(self.members), [])]] if self.training else self.members
        return torch.stack([member(*inputs) for member in asked]).mean(0).float() / self.temperature


class TextJudge(nn.Module):
    """Every aspect's logits, side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.read = _reader(_INNER)
        self.vector = nn.BatchNorm1d(WIDTH)
        self.decide = _decider(2 * _INNER + WIDTH, sum(map(len, ASPECTS.values())))

    def forward(self, ids: Tensor, vectors: Tensor, states: Tensor) -> Tensor:
        return self.decide(torch.cat([_pooled(self.read(states), ids >= 0), self.vector(vectors)], -1))


class SentenceJudge(nn.Module):
    """Each row is a message, and `within` marks the tokens of one of its sentences."""

    def __init__(self) -> None:
        super().__init__()
        self.read = _reader(_INNER)
        self.decide = _decider(4 * _INNER, len(ROLES))

    def forward(self, ids: Tensor, states: Tensor, within: Tensor) -> Tensor:
        tokens = self.read(states)
        return self.decide(torch.cat([_pooled(tokens, within), _pooled(tokens, ids >= 0)], -1))


class PairJudge(nn.Module):
    """Lines each token up with the other text's, and weighs what differs."""

    def __init__(self) -> None:
        super().__init__()
        self.read = _reader(_INNER)
        self.same_token = nn.Parameter(torch.tensor(2.0))
        self.compare = nn.Sequential(nn.Linear(4 * _INNER + 2, _INNER), nn.GELU(), nn.LayerNorm(_INNER))
        self.queries_and_keys = nn.Linear(_INNER, 64)
        self.relate = nn.Sequential(nn.Linear(2 * _INNER, _INNER), nn.GELU())
        self.cosine = nn.BatchNorm1d(1)
        self.centre = nn.BatchNorm1d(WIDTH, affine=False)
        self.shared = nn.Sequential(nn.Dropout(0.2), nn.Linear(WIDTH, 32), nn.GELU())
        self.decide = _decider(4 * _INNER + 33, len(RELATIONS))

    def forward(self, ids: Tensor, vectors: Tensor, states: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """`first` and `second` number the texts of each pair, so that a text in many pairs is read once."""
        tokens = self.read(states)
        sides = [
            self._against(tokens[one], ids[one], tokens[other], ids[other])
            for one, other in ((first, second), (second, first))
        ]
        cosine = self.cosine((vectors[first] * vectors[second]).sum(-1, keepdim=True))
        centred = self.centre(vectors)
        return self.decide(torch.cat([*sides, cosine, self.shared(centred[first] * centred[second])], -1))

    def _against(self, own: Tensor, own_ids: Tensor, other: Tensor, other_ids: Tensor) -> Tensor:
        equal = (own_ids.unsqueeze(2) == other_ids.unsqueeze(1)).float()
        likeness = own @ other.transpose(1, 2) / _INNER + _BARRED * (other_ids < 0).float().unsqueeze(1)
        found = functional.softmax(8 * likeness + self.same_token * equal, -1) @ other
        best = [each.amax(-1, keepdim=True) for each in (equal, likeness)]
        compared = self.compare(torch.cat([own, found, own - found, own * found, *best], -1))
        queries, keys = self.queries_and_keys(compared).split(32, -1)
        attention = queries @ keys.transpose(1, 2) / 6 + _BARRED * (own_ids < 0).float().unsqueeze(1)
        related = compared + self.relate(torch.cat([compared, functional.softmax(attention, -1) @ compared], -1))
        return _pooled(related, own_ids >= 0)
