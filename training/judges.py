"""Train the judges on the states of the default model, exactly as it runs for users, and calibrate them.

Usage: python -m training.judges MEMORA_FILE [--only pair|sentence|text] [--threads N]
"""

import argparse
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from remembrancer.models.embedding.embedder import load_encoder
from remembrancer.models.encoder import files
from remembrancer.models.judging.labels import ASPECTS
from remembrancer.settings import load_settings
from training import corpus, lessons, memora, neighbours
from training.backbone import FASTEST
from training.corpus import Message, Split
from training.heads import Encoded, as_tensors, padded
from training.lessons import UNKNOWN, Judges, Key, Pair
from training.neighbours import Neighbours

T = TypeVar("T")

SEED = 0
_RATE = 1.5e-3
_BATCH = 64
_FILLINGS = 12
_JOINED, _OPENED = 600, 500
_MEMBERS = {"pair": 3, "sentence": 4, "text": 3}
# Shared among the members.
_EPOCHS = {"pair": 9, "sentence": 20, "text": 14}


def other_messages(memora_file: Path) -> list[Message]:
    made = corpus.joined_messages(_JOINED) + corpus.opened_messages(_OPENED) + corpus.pasted_replies()
    return memora.messages(memora_file) + made


def encode_all(outside: list[Message]) -> tuple[dict[Key, Encoded], dict[Key, list[tuple[int, int]]]]:
    keys: list[Key] = [tuple(each.sentences) for each in outside]
    for split in ("train", "dev"):
        keys += [(text,) for each in corpus.facts(split) for text in each.statements + each.queries]
        keys += [(text,) for each in neighbours.named(corpus.facts(split)) for text in each.statements]
        keys += [(text,) for each in corpus.kin(split) for text in each.statements]
        keys += [tuple(each.sentences) for each in corpus.messages(split)]
        keys += [each.key for each in lessons.desk_talk(split)]
    keys += [(text,) for frame in corpus.filled_frames(_FILLINGS) for text in frame.statements]
    found = dict(zip(keys := list(dict.fromkeys(keys)), load_encoder(load_settings()).encode(keys), strict=True))
    encoded = {key: as_tensors(each) for key, each in found.items()}
    return encoded, {key: each.spans for key, each in found.items()}


def _fit(
    judge: nn.Module,
    epochs: int,
    examples: Callable[[], list[T]],
    length: Callable[[T], int],
    loss: Callable[[Sequence[T]], Tensor],
    chance: random.Random,
) -> None:
    optimiser = torch.optim.AdamW(judge.train().parameters(), _RATE, weight_decay=0.1)
    for epoch in range(epochs):
        # Roughly by length, so that little is padding.
        ordered = sorted(examples(), key=lambda each: length(each) * chance.uniform(0.7, 1.3))
        batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered) - 1, _BATCH)]
        chance.shuffle(batches)
        for step, batch in enumerate(batches):
            done = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = _RATE * min(done * 20 + 0.05, 1 - done)
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=torch.bfloat16 == FASTEST):
                error = loss(batch)
            error.backward()
            nn.utils.clip_grad_norm_(judge.parameters(), 1.0)
            optimiser.step()
    judge.eval()


def _pairs_of(split: Split, encoded: lessons.Encodings, chance: random.Random) -> Callable[[], list[Pair]]:
    """Each call draws its own sample."""
    facts, kin = corpus.facts(split), corpus.kin(split) + corpus.filled_frames(_FILLINGS if split == "train" else 0)
    named = neighbours.named(facts)
    near, namesakes = Neighbours(facts, encoded), Neighbours(named, encoded, within_batch=True)
    return lambda: [
        *lessons.pairs(facts, chance),
        *lessons.kin_pairs(kin, chance),
        *neighbours.named_pairs(named),
        *near.pairs(3, chance),
        *namesakes.pairs(2, chance),
    ]


def _temperature(name: str, logits: Tensor, answers: Tensor) -> float:
    """What to divide the logits by, for the likeliest account of batches that were not trained on."""
    best = min(torch.arange(0.5, 4, 0.05).tolist(), key=lambda each: functional.cross_entropy(logits / each, answers))
    right = (logits.argmax(-1) == answers)[answers != UNKNOWN].float().mean()
    print(f"{name}: {right:.1%} right on the dev batches, at temperature {best:.2f}")
    return best


def train_pair(judges: Judges, encoded: dict[Key, Encoded], chance: random.Random) -> None:
    _fit(
        judges.pair,
        _EPOCHS["pair"],
        _pairs_of("train", encoded, chance),
        lambda each: max(len(encoded[text,].ids) for text in each[:2]),
        lambda batch: judges.pair_loss(batch, encoded),
        chance,
    )
    with torch.no_grad():
        judges.pair.temperature *= _temperature("pairs", *judges.on_pairs(_pairs_of("dev", encoded, chance)(), encoded))


def train_sentence(
    judges: Judges, encoded: dict[Key, Encoded], spans: lessons.Spans, outside: list[Message], chance: random.Random
) -> None:
    facts, messages = corpus.facts("train"), corpus.messages("train") + outside
    _fit(
        judges.sentence,
        _EPOCHS["sentence"],
        lambda: lessons.sentences(facts, messages),
        lambda each: len(encoded[each.message].ids),
        lambda batch: judges.sentence_loss(batch, encoded, spans),
        chance,
    )
    with torch.no_grad():
        found = judges.on_sentences(lessons.sentences([], corpus.messages("dev")), encoded, spans)
        judges.sentence.temperature *= _temperature("sentences", *found)


def train_text(judges: Judges, encoded: dict[Key, Encoded], outside: list[Message], chance: random.Random) -> None:
    facts, messages = corpus.facts("train"), corpus.messages("train") + outside
    desk_talk = lessons.desk_talk("train")
    _fit(
        judges.text,
        _EPOCHS["text"],
        lambda: lessons.texts(facts, messages) + desk_talk,
        lambda each: len(encoded[each.key].ids),
        lambda batch: judges.text_loss(batch, encoded),
        chance,
    )
    with torch.no_grad():
        aspects = judges.on_texts(lessons.texts(corpus.facts("dev"), corpus.messages("dev")), encoded)
        each_aspect = [[_temperature(name, *aspects[name])] * len(answers) for name, answers in ASPECTS.items()]
        judges.text.temperature = torch.tensor([value for values in each_aspect for value in values])


def export(judges: Judges, name: str, sample: list[Encoded], folder: Path) -> None:
    ids, vectors, states = padded(sample)
    numbers = torch.arange(len(sample))
    inputs = {
        "text": {"ids": ids, "vectors": vectors, "states": states},
        "sentence": {"ids": ids, "states": states, "within": ids >= 0},
        "pair": {"ids": ids, "vectors": vectors, "states": states, "first": numbers, "second": numbers.flip(0)},
    }[name]
    axes = {each: {0: "texts", 1: "tokens"} for each in ("ids", "states", "within")}
    axes |= {"vectors": {0: "texts"}, "first": {0: "pairs"}, "second": {0: "pairs"}, "logits": {0: "judged"}}
    torch.onnx.export(
        getattr(judges, name),
        tuple(inputs.values()),
        folder / f"{name}.onnx",
        input_names=list(inputs),
        output_names=["logits"],
        dynamic_axes={each: axes[each] for each in (*inputs, "logits")},
        opset_version=17,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memora", type=Path, help="Memora's sittings, as the benchmarks take them.")
    parser.add_argument("--only", choices=list(_EPOCHS), help="Leave the other judges as they are.")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    outside = other_messages(options.memora)
    encoded, spans = encode_all(outside)
    for name in [options.only] if options.only else _EPOCHS:
        torch.manual_seed(SEED)
        judges, chance = Judges(_MEMBERS[name]), random.Random(SEED)
        if name == "pair":
            train_pair(judges, encoded, chance)
        elif name == "sentence":
            train_sentence(judges, encoded, spans, outside, chance)
        else:
            train_text(judges, encoded, outside, chance)
        export(judges, name, list(encoded.values())[:3], files.TRAINED)


if __name__ == "__main__":
    main()
