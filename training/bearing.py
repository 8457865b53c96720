"""Train the judge of whether a project's decision bears on a coding prompt. It reads only their vectors.

Usage: python -m training.bearing
"""

import random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from remembrancer.models.embedding.embedder import load_encoder
from remembrancer.models.encoder import files
from remembrancer.models.encoder.encoder import Encoder
from remembrancer.settings import load_settings
from training import corpus
from training.heads import WIDTH

_EPOCHS, _RATE = 50, 1e-3
_HIDDEN, _MATTER = 512, 96
# Turns cosines into logits.
_SHARPNESS = 50


class Lesson(NamedTuple):
    """One project. The answer for an ordinary prompt is the number after its last decision's."""

    prompts: Tensor
    decisions: Tensor
    answers: Tensor


class BearingJudge(nn.Module):
    """What to add to the cosine of each prompt with each decision. It learns that Polars is what joins tables."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.centre, self.spread = sample.mean(0), sample.std(0).mean()
        self.asked, self.settled = (
            nn.Sequential(
                nn.Dropout(0.35), nn.Linear(WIDTH, _HIDDEN), nn.GELU(), nn.Dropout(0.35), nn.Linear(_HIDDEN, _MATTER)
            )
            for _ in range(2)
        )

    def forward(self, prompts: Tensor, decisions: Tensor) -> Tensor:
        asked = self.asked((prompts - self.centre) / self.spread)
        settled = self.settled((decisions - self.centre) / self.spread)
        return asked @ settled.T / _MATTER**0.5 / _SHARPNESS


def lesson(encoder: Encoder, project: corpus.Project) -> Lesson:
    asked = [(prompt, at) for at, prompts in enumerate([*project.touching, project.ordinary]) for prompt in prompts]
    prompts, answers = zip(*asked, strict=True)
    return Lesson(*(torch.tensor(encoder.embed(each)) for each in (prompts, project.decisions)), torch.tensor(answers))


def train(lessons: list[Lesson]) -> BearingJudge:
    torch.manual_seed(0)
    judge = BearingJudge(torch.cat([vectors for each in lessons for vectors in each[:2]]))
    optimiser, chance = torch.optim.AdamW(judge.parameters(), _RATE, weight_decay=1), random.Random(0)
    # The cosine that a decision must beat.
    bar = 0.84
    for epoch in range(_EPOCHS):
        optimiser.param_groups[0]["lr"] = _RATE * (1 - epoch / _EPOCHS)
        for prompts, decisions, answers in chance.sample(lessons, len(lessons)):
            scores = functional.pad(prompts @ decisions.T + judge(prompts, decisions), (0, 1), value=bar)
            optimiser.zero_grad()
            functional.cross_entropy(_SHARPNESS * scores, answers).backward()
            optimiser.step()
    return judge.eval()


def main() -> None:
    encoder = load_encoder(load_settings())
    lessons = [lesson(encoder, each) for each in corpus.projects()]
    torch.onnx.export(
        train(lessons),
        lessons[0][:2],
        files.TRAINED / "bearing.onnx",
        input_names=["prompts", "decisions"],
        output_names=["corrections"],
        dynamic_axes={"prompts": {0: "asked"}, "decisions": {0: "settled"}, "corrections": {0: "asked", 1: "settled"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
