"""Two other models, whose sense of what is close to what the update learns from too."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from training.corpus import Fact, Passage

MULTILINGUAL = "ibm-granite/granite-embedding-311m-multilingual-r2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 32


def taught_texts(facts: Sequence[Fact], passages: Sequence[Passage]) -> list[str]:
    texts = [text for each in facts for text in (each.wordings[0], each.question, each.request)]
    return list(dict.fromkeys(texts + [text for each in passages for text in (each.text, *each.queries)]))


class Teachers:
    def __init__(self, texts: list[str], cache: Path) -> None:
        self._multilingual = _centred_vectors(MULTILINGUAL, texts, cache)
        self._english = _centred_vectors(ENGLISH, [text for text in texts if _is_plain_latin(text)], cache)

    def cosines(self, rows: list[str], columns: list[str]) -> torch.Tensor:
        """The mean of both teachers, where the English one can read both texts."""

        def of(vectors: dict[str, torch.Tensor]) -> torch.Tensor:
            unknown = torch.full_like(next(iter(vectors.values())), torch.nan)
            left, right = (torch.stack([vectors.get(text, unknown) for text in texts]) for texts in (rows, columns))
            return left @ right.T

        return torch.stack([of(self._multilingual), of(self._english)]).nanmean(dim=0)


def _is_plain_latin(text: str) -> bool:
    return all(letter.isascii() for letter in text if letter.isalpha())


@torch.no_grad()
def _centred_vectors(name: str, texts: list[str], cache: Path) -> dict[str, torch.Tensor]:
    file = cache / f"{name.rpartition('/')[2]}.pt"
    known: dict[str, torch.Tensor] = torch.load(file) if file.exists() else {}
    if missing := sorted(set(texts) - known.keys()):
        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name, dtype=torch.float32)
        missing.sort(key=lambda text: len(tokenizer.tokenize(text)))
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            states = model(**tokens).last_hidden_state
            pooled = (states * tokens.attention_mask[..., None]).sum(dim=1) if name == ENGLISH else states[:, 0]
            known |= zip(batch, functional.normalize(pooled), strict=True)
        torch.save(known, file)
    vectors = torch.stack([known[text] for text in texts])
    return dict(zip(texts, functional.normalize(vectors - vectors.mean(dim=0)), strict=True))
