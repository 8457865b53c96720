"""Train the update to the default model: for recall, and so that its states hold what the judges need.

Usage: python -m training.encoder [--cache FOLDER] [--threads N]

Then run `training.judges`, `training.reference` and `benchmarks.fit`, which depend on the result.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from remembrancer.models.encoder import bpe, files
from remembrancer.models.encoder.encoder import MAX_TOKENS
from remembrancer.models.judging.labels import TAPPED_LAYERS
from training import corpus, lessons
from training.corpus import Fact, Message, Passage
from training.heads import Encoded
from training.lessons import Encodings, Key
from training.teachers import Teachers, taught_texts

T = TypeVar("T", Fact, Message, Passage)

SEED = 0
EPOCHS = 2
RANK = 16
# Lower layers stay as they are, which saves their share of the backward pass.
FIRST_TRAINED_LAYER = 3
_FACTS_PER_STEP = 20
_UPDATE_RATE, _HEAD_RATE = 6e-4, 1.5e-3
_SCALE, _TEACHER_SCALE = 40, 15
_BUCKET_TOKENS = 450


class _Updated(nn.Module):
    """A linear layer plus a low-rank update."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, state: Tensor) -> Tensor:
        return self.base(state) + self.up(self.down(state))


class Encoder(nn.Module):
    def __init__(self, cache: Path) -> None:
        super().__init__()
        name, _, revision = files.DEFAULT_MODEL.partition("@")
        self.model = AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32).requires_grad_(False)
        for layer in self.model.layers[FIRST_TRAINED_LAYER:]:
            for part, linear in ((layer.attn, "Wqkv"), (layer.attn, "Wo"), (layer.mlp, "Wi"), (layer.mlp, "Wo")):
                setattr(part, linear, _Updated(getattr(part, linear)))
        self._tapped: list[Tensor] = []
        for number in TAPPED_LAYERS:
            self.model.layers[number].attn_norm.register_forward_hook(lambda _, __, state: self._tapped.append(state))
        source, config = Path(hf_hub_download(name, "tokenizer.json", revision=revision)), self.model.config
        bpe.convert(source, cache / files.VOCABULARY, config.cls_token_id, config.sep_token_id)
        self._tokenizer = bpe.Tokenizer(cache / files.VOCABULARY)
        self.spans: dict[Key, list[tuple[int, int]]] = {}

    def forward(self, keys: Sequence[Key]) -> dict[Key, Encoded]:
        tokens = {}
        for key in keys:
            tokens[key], self.spans[key] = self._tokenizer.encode_parts(key, MAX_TOKENS)
        encoded = {}
        for bucket in _buckets(tokens):
            ids = pad_sequence([torch.tensor(tokens[key]) for key in bucket], batch_first=True, padding_value=-1)
            self._tapped.clear()
            last = self.model(input_ids=ids.clamp(min=0), attention_mask=ids >= 0).last_hidden_state
            rows = zip(
                bucket,
                ids,
                functional.normalize(last[:, 0]).unbind(),
                torch.cat(self._tapped, -1).unbind(),
                strict=True,
            )
            for key, row, vector, states in rows:
                encoded[key] = Encoded(row[: len(tokens[key])], vector, states[: len(tokens[key])])
        return encoded

    def update(self) -> dict[str, Tensor]:
        return {name: each.detach().half() for name, each in self.model.named_parameters() if each.requires_grad}


def _buckets(tokens: dict[Key, list[int]]) -> Iterator[list[Key]]:
    bucket: list[Key] = []
    for key in sorted(tokens, key=lambda key: len(tokens[key])):
        length = len(tokens[key])
        if bucket and (len(bucket) * length > _BUCKET_TOKENS or length > 1.3 * len(tokens[bucket[0]]) + 2):
            yield bucket
            bucket = []
        bucket.append(key)
    yield bucket


def recall_loss(facts: list[Fact], passages: list[Passage], encoded: Encodings, teachers: Teachers) -> Tensor:
    """Each query is drawn to its answers, and each answer to its question rather than to the near miss."""

    def cosines(rows: list[str], columns: list[str]) -> Tensor:
        left, right = (torch.stack([encoded[text,].vector for text in texts]) for texts in (rows, columns))
        return left @ right.T

    documents = [text for each in facts for text in each.statements] + [each.text for each in passages]
    asked = [(each.question, each.wordings + each.updates, []) for each in facts]
    # What bears on a request is less clear-cut, so its look-alikes count neither way.
    asked += [(each.request, each.wordings, each.updates + each.look_alikes) for each in facts]
    asked += [(query, [each.text], []) for each in passages for query in each.queries]
    asked += [
        (each.wordings[0], each.wordings[1:], each.wordings[:1] + each.updates + each.look_alikes) for each in facts
    ]
    forward = _contrast(cosines([each[0] for each in asked], documents), asked, documents)

    queries = [text for each in facts for text in each.queries]
    queries += [text for each in passages for text in (*each.queries, each.near_miss)]
    answering = [(each.wordings[0], [each.question], [each.request]) for each in facts]
    answering += [(each.text, each.queries, []) for each in passages]
    backward = _contrast(cosines([each[0] for each in answering], queries), answering, queries)

    taught = taught_texts(facts, passages)
    itself = 1e4 * torch.eye(len(taught))
    own = functional.log_softmax(_SCALE * cosines(taught, taught) - itself, -1)
    wanted = functional.softmax(_TEACHER_SCALE * teachers.cosines(taught, taught) - itself, -1)
    return forward + 0.4 * backward + functional.kl_div(own, wanted, reduction="batchmean")


def _contrast(cosines: Tensor, rows: list[tuple[str, list[str], list[str]]], columns: list[str]) -> Tensor:
    """Each row names its right columns, and those that count neither way. Each right one must beat all wrong ones."""
    right, neither = (torch.tensor([[text in row[part] for text in columns] for row in rows]) for part in (1, 2))
    scores = _SCALE * cosines
    wrong = scores.masked_fill(right | neither, -1e4).logsumexp(-1, keepdim=True)
    return ((functional.softplus(wrong - scores) * right).sum(-1) / right.sum(-1).clamp(min=1)).mean()


def _dealt(lines: list[T], steps: int, run: int, chance: random.Random) -> list[list[T]]:
    """Shuffled into steps, in runs from one batch, since lines of one style are each other's hardest rivals."""
    runs = []
    for _, batch in groupby(lines, lambda line: line.batch):
        own = list(batch)
        chance.shuffle(own)
        runs += [own[start : start + run] for start in range(0, len(own), run)]
    chance.shuffle(runs)
    order = [line for each in runs for line in each]
    return [order[len(order) * step // steps : len(order) * (step + 1) // steps] for step in range(steps)]


def train(cache: Path, target: Path) -> None:
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    all_facts, all_messages, all_passages = corpus.facts("train"), corpus.messages("train"), corpus.passages("train")
    teachers = Teachers(taught_texts(all_facts, all_passages), cache)
    encoder, judges = Encoder(cache), lessons.Judges()
    groups = [[each for each in encoder.parameters() if each.requires_grad], list(judges.parameters())]
    optimiser = torch.optim.AdamW([{"params": groups[0], "lr": _UPDATE_RATE}, {"params": groups[1], "lr": _HEAD_RATE}])
    steps = len(all_facts) // _FACTS_PER_STEP
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min((at + 1) / 15, 1.05 - at / (EPOCHS * steps)))
    began = time.monotonic()
    for epoch in range(EPOCHS):
        dealt = (
            _dealt(all_facts, steps, 7, chance),
            _dealt(all_messages, steps, 1, chance),
            _dealt(all_passages, steps, 4, chance),
        )
        for step, (facts, messages, passages) in enumerate(zip(*dealt, strict=True)):
            texts = [text for each in facts for text in each.statements + each.queries]
            texts += [text for each in passages for text in (each.text, *each.queries, each.near_miss)]
            encoded = encoder([(text,) for text in texts] + [tuple(each.sentences) for each in messages])
            losses = torch.stack(
                [
                    0.6 * recall_loss(facts, passages, encoded, teachers),
                    2 * judges.pair_loss(lessons.pairs(facts, chance), encoded),
                    judges.sentence_loss(lessons.sentences(facts, messages), encoded, encoder.spans),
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
        save_file(encoder.update(), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="Keep the teachers' vectors here, for the next run.")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--into", type=Path, default=files.UPDATE, help="By default, the package's own update.")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    with tempfile.TemporaryDirectory() as scratch:
        train(options.cache or Path(scratch), options.into)


if __name__ == "__main__":
    main()
