"""Write the vectors that PyTorch gives with the present update, for the test of the built graph to agree with.

Usage: python -m training.reference
"""

import json
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file

from remembrancer.models.encoder import files
from training.encoder import Encoder

REFERENCE = Path(__file__).parents[1] / "tests" / "models" / "reference-embeddings.json"


@torch.no_grad()
def main() -> None:
    reference = json.loads(REFERENCE.read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        encoder = Encoder(Path(scratch), torch.float32)
    for name, weight in load_file(files.UPDATE).items():
        encoder.model.update()[name].copy_(weight)
    reference["method"] = "PyTorch, float32, with our update: the first token's last state, scaled to unit length"
    for item in reference["items"]:
        [encoded] = encoder([(item["text"],)]).values()
        item["vector"] = [round(value, 5) for value in encoded.vector.tolist()]
    REFERENCE.write_text(json.dumps(reference, ensure_ascii=False), encoding="utf-8")


if __name__ == "__main__":
    main()
