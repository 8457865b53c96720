"""Train the judge of whether a project's decision bears on a coding prompt.

It reads the prompt's tokens, which the search's own pass gives, and only the stored vector of each decision.

Usage: python -m training.bearing
"""

import random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from remembrancer.models.embedding.embedder import load_encoder
from remembrancer.models.encoder import files
from remembrancer.settings import load_settings
from training import corpus
from training.heads import STATE_WIDTH, WIDTH, Committee, Encoded, as_tensors

_MEMBERS, _EPOCHS, _RATE, _DECAY = 2, 16, 7e-4, 0.3
_TOKEN, _HIDDEN, _MATTER = 256, 512, 128
# Turns cosines into logits.
_SHARPNESS = 35
# The cosine that a decision must beat.
_BAR = 0.84
# Each epoch also has projects that are put together from the matters.
_ASSEMBLED, _MATTERS_EACH, _PROMPTS_A_MATTER, _ORDINARY_EACH, _REVERSALS_EACH = 180, 40, 2, 24, 8


class Lesson(NamedTuple):
    """One project. The answer for an ordinary prompt is the number after its last decision's."""

    prompts: list[str]
    decisions: list[str]
    answers: list[int]


class Standardised(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.centre, self.spread = sample.mean(0), sample.std(0)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.centre) / self.spread


class BearingJudge(nn.Module):
    """What to add to the cosine of each prompt with each decision. It learns that Polars is what joins tables."""

    def __init__(self, vectors: Standardised, states: Standardised) -> None:
        super().__init__()
        self.vectors = vectors
        self.read = nn.Sequential(states, nn.Linear(STATE_WIDTH, _TOKEN), nn.GELU())
        self.asked, self.settled = (
            nn.Sequential(
                nn.Dropout(0.35), nn.Linear(width, _HIDDEN), nn.GELU(), nn.Dropout(0.35), nn.Linear(_HIDDEN, _MATTER)
            )
            for width in (WIDTH + 2 * _TOKEN, WIDTH)
        )

    def forward(self, vectors: Tensor, states: Tensor, decisions: Tensor, lengths: Tensor | None = None) -> Tensor:
        """With `lengths`, the prompts' states lie end to end, since padding would double the time of training."""
        tokens = self.read(states)
        if lengths is None:
            mean, most = tokens.mean(1), tokens.amax(1)
        else:
            mean, most = (torch.segment_reduce(tokens, how, lengths=lengths) for how in ("mean", "max"))
        asked = self.asked(torch.cat([self.vectors(vectors), 2 * mean, most], -1))
        return asked @ self.settled(self.vectors(decisions)).T / _MATTER**0.5 / _SHARPNESS


def lesson(project: corpus.Project) -> Lesson:
    asked = [(prompt, at) for at, prompts in enumerate([*project.touching, project.ordinary]) for prompt in prompts]
    return Lesson([prompt for prompt, _ in asked], project.decisions, [at for _, at in asked])


def assembled(matters: list[corpus.Matter], ordinary: list[str], chance: random.Random) -> corpus.Project:
    decisions, touching = [], []
    for at, matter in enumerate(chance.sample(matters, _MATTERS_EACH)):
        decision, reversal = chance.sample(matter.said, 2)
        decisions.append(decision)
        touching.append(chance.sample(matter.prompts, _PROMPTS_A_MATTER) + [reversal] * (at < _REVERSALS_EACH))
    return corpus.Project(decisions, touching, chance.sample(ordinary, _ORDINARY_EACH))


def encode_all() -> dict[str, Encoded]:
    texts = [text for each in map(lesson, corpus.projects()) for text in each.prompts + each.decisions]
    texts = list(dict.fromkeys(texts + [text for each in corpus.matters() for text in each.said + each.prompts]))
    found = load_encoder(load_settings()).encode([[text] for text in texts])
    return dict(zip(texts, map(as_tensors, found), strict=True))


def loss(judge: BearingJudge, taught: Lesson, encoded: dict[str, Encoded]) -> Tensor:
    prompts, decisions = (torch.stack([encoded[text].vector for text in texts]) for texts in taught[:2])
    states = [encoded[text].states for text in taught.prompts]
    corrections = judge(prompts, torch.cat(states).float(), decisions, torch.tensor([*map(len, states)]))
    scores = functional.pad(prompts @ decisions.T + corrections, (0, 1), value=_BAR)
    return functional.cross_entropy(_SHARPNESS * scores, torch.tensor(taught.answers))


def train(encoded: dict[str, Encoded]) -> Committee:
    torch.manual_seed(0)
    chance, sample = random.Random(0), list(encoded.values())[::10]
    vectors = Standardised(torch.stack([each.vector for each in sample]))
    states = Standardised(torch.cat([each.states for each in sample]).float())
    committee = Committee(lambda: BearingJudge(vectors, states), _MEMBERS)
    projects, matters = corpus.projects(), corpus.matters()
    ordinary = [prompt for each in matters if not each.said for prompt in each.prompts]
    matters = [each for each in matters if each.said]
    for judge in committee.members:
        optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=_DECAY, fused=True)
        for epoch in range(_EPOCHS):
            optimiser.param_groups[0]["lr"] = _RATE * (1 - epoch / _EPOCHS)
            taught = projects + [assembled(matters, ordinary, chance) for _ in range(_ASSEMBLED)]
            for project in chance.sample(taught, len(taught)):
                optimiser.zero_grad()
                loss(judge, lesson(project), encoded).backward()
                optimiser.step()
    return committee.eval()


def export(judge: Committee) -> None:
    torch.onnx.export(
        judge,
        (torch.ones(1, WIDTH), torch.ones(1, 3, STATE_WIDTH), torch.ones(2, WIDTH)),
        files.TRAINED / "bearing.onnx",
        input_names=["vectors", "states", "decisions"],
        output_names=["corrections"],
        dynamic_axes={"states": {1: "tokens"}, "decisions": {0: "settled"}, "corrections": {1: "settled"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    export(train(encode_all()))
