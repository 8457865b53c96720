"""Print how often the memory type and domain classifiers agree with a small model-labelled sample."""

import json
from pathlib import Path

from remembrancer.text.classify import domain, memory_type


def main() -> None:
    examples = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))["examples"]
    groups = {
        "English": [example for example in examples if example["text"].isascii()],
        "Chinese": [example for example in examples if not example["text"].isascii()],
        "all": examples,
    }
    for label, classify in (("memory_type", memory_type), ("domain", domain)):
        for language, group in groups.items():
            right = sum(classify(example["text"]) == example[label] for example in group)
            print(f"{label:12} {language:8} {right}/{len(group)}  {right / len(group):.0%}")


if __name__ == "__main__":
    main()
