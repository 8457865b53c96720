"""Train the update to the default model: for recall, and so that its states hold what the judges need.

Usage: python -m training.encoder MEMORA_FILE [--cache FOLDER] [--threads N]

Then run `training.judges`, `training.reference` and `benchmarks.fit`, which depend on the result.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import save_file
from torch import nn

from remembrancer.models.encoder import bpe, files
from remembrancer.models.encoder.encoder import MAX_TOKENS
from remembrancer.models.judging.labels import TAPPED_LAYERS
from training import corpus, lessons, memora
from training.backbone import FASTEST, Backbone, hub_file
from training.corpus import Fact, Kin, Message, Passage
from training.heads import Encoded
from training.lessons import Key
from training.recall_lessons import RecallLessons
from training.teacher import taught_texts, teacher_vectors

T = TypeVar("T", Fact, Kin, Message, Passage)

SEED = 0
EPOCHS = 2
RANK = 16
# Lower layers stay as they are, which saves their share of the backward pass.
FIRST_TRAINED_LAYER = 3
_FACTS_PER_STEP = 15
_UPDATE_RATE, _HEAD_RATE = 7e-4, 1.5e-3


class Encoder(nn.Module):
    def __init__(self, cache: Path, precision: torch.dtype = FASTEST) -> None:
        super().__init__()
        self.model = Backbone(files.DEFAULT_MODEL, precision)
        self.model.add_update(RANK, FIRST_TRAINED_LAYER)
        source, config = hub_file(files.DEFAULT_MODEL, "tokenizer.json"), self.model.config
        bpe.convert(source, cache / files.VOCABULARY, config["cls_token_id"], config["sep_token_id"])
        self._tokenizer = bpe.Tokenizer(cache / files.VOCABULARY)
        self.spans: dict[Key, list[tuple[int, int]]] = {}

    def forward(self, keys: Sequence[Key]) -> dict[Key, Encoded]:
        tokens = {}
        for key in keys:
            tokens[key], self.spans[key] = self._tokenizer.encode_parts(key, MAX_TOKENS)
        found = self.model(list(tokens.values()), TAPPED_LAYERS)
        return {key: Encoded(torch.tensor(tokens[key]), *each) for key, each in zip(tokens, found, strict=True)}


def _dealt(lines: list[T], steps: int, run: int, chance: random.Random) -> list[list[T]]:
    """Shuffled into steps, in runs of neighbours, since lines of one style are each other's hardest rivals."""
    runs = []
    for _, batch in groupby(lines, lambda line: line.batch):
        own = list(batch)
        turn = chance.randrange(len(own))
        own = own[turn:] + own[:turn]
        runs += [own[start : start + run] for start in range(0, len(own), run)]
    chance.shuffle(runs)
    order = [line for each in runs for line in each]
    return [order[len(order) * step // steps : len(order) * (step + 1) // steps] for step in range(steps)]


def train(memora_file: Path, cache: Path, target: Path) -> None:
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    all_facts, all_kin, all_passages = corpus.facts("train"), corpus.kin("train"), corpus.passages("train")
    all_kin += corpus.filled_frames(2)
    all_messages = corpus.messages("train") + memora.messages(memora_file)
    recall = RecallLessons(teacher_vectors(taught_texts(all_facts, all_passages), cache))
    encoder, judges = Encoder(cache), lessons.Judges()
    groups = [list(encoder.parameters()), list(judges.parameters())]
    optimiser = torch.optim.AdamW([{"params": groups[0], "lr": _UPDATE_RATE}, {"params": groups[1], "lr": _HEAD_RATE}])
    steps = len(all_facts) // _FACTS_PER_STEP
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min((at + 1) / 15, 1.05 - at / (EPOCHS * steps)))
    began = time.monotonic()
    for epoch in range(EPOCHS):
        dealt = (
            _dealt(all_facts, steps, 7, chance),
            _dealt(all_kin, steps, 1, chance),
            _dealt(all_messages, steps, 1, chance),
            _dealt(all_passages, steps, 5, chance),
        )
        for step, (facts, kin, messages, passages) in enumerate(zip(*dealt, strict=True)):
            texts = [text for each in facts for text in each.statements + each.queries]
            texts += [text for each in kin for text in each.statements]
            texts += [text for each in passages for text in (each.text, *each.queries, each.near_miss)]
            encoded = encoder([(text,) for text in texts] + [tuple(each.sentences) for each in messages])
            losses = torch.stack(
                [
                    0.8 * recall.loss(facts, passages, encoded),
                    2 * judges.pair_loss(lessons.pairs(facts, chance) + lessons.kin_pairs(kin, chance), encoded),
                    1.5 * judges.sentence_loss(lessons.sentences(facts, messages), encoded, encoder.spans),
                    0.6 * judges.text_loss(lessons.texts(facts, messages), encoded),
                ]
            )
            optimiser.zero_grad()
            losses.sum().backward()
            for group in groups:
                nn.utils.clip_grad_norm_(group, 1.0)
            optimiser.step()
            schedule.step()
            shown = " ".join(f"{each:.3f}" for each in losses.tolist())
            print(f"epoch {epoch + 1}, step {step + 1} of {steps}, {time.monotonic() - began:.0f} s: {shown}")
        save_file({name: each.half() for name, each in encoder.model.update().items()}, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memora", type=Path, help="Memora's sittings, as the benchmarks take them.")
    parser.add_argument("--cache", type=Path, help="Keep the teacher's vectors here, for the next run.")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--into", type=Path, default=files.UPDATE, help="By default, the package's own update.")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    with tempfile.TemporaryDirectory() as scratch:
        train(options.memora, options.cache or Path(scratch), options.into)


if __name__ == "__main__":
    main()
