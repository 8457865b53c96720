"""A larger model, whose sense of what is close to what the update learns from too."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from training.backbone import Backbone, hub_file
from training.corpus import Fact, Passage

TEACHER = "ibm-granite/granite-embedding-311m-multilingual-r2"


def taught_texts(facts: Sequence[Fact], passages: Sequence[Passage]) -> list[str]:
    texts = [text for each in facts for text in (each.wordings[0], each.question, each.request)]
    return list(dict.fromkeys(texts + [text for each in passages for text in (each.text, *each.queries)]))


@torch.no_grad()
def teacher_vectors(texts: list[str], cache: Path) -> dict[str, torch.Tensor]:
    """They are centred, since the part that all of them share hides what tells them apart."""
    file = cache / "teacher.pt"
    known: dict[str, torch.Tensor] = torch.load(file) if file.exists() else {}
    if missing := sorted(set(texts) - known.keys()):
        tokenizer = Tokenizer.from_file(str(hub_file(TEACHER, "tokenizer.json")))
        tokenizer.padding = None
        compiled = tokenizer.compile()
        encoded = Backbone(TEACHER)([compiled.encode(text).ids for text in missing])
        known |= {text: vector for text, (vector, _) in zip(missing, encoded, strict=True)}
        torch.save(known, file)
    vectors = torch.stack([known[text] for text in texts])
    return dict(zip(texts, functional.normalize(vectors - vectors.mean(dim=0)), strict=True))
