"""What the judges can say, in the order of their outputs. Training reads these too."""

from typing import Literal, get_args

from remembrancer.records.items import MEMORY_TYPES

# `leaning` is a fact that needs the sentence before it. The `forget_` roles say what the request points to.
# A `pretence` opens or carries on a game in which the speaker goes on as someone else.
Role = Literal[
    "none", "fact", "leaning", "decision", "forget_this", "forget_last", "forget_next", "forget_topic", "pretence",
    "pretence_ends",
]  # fmt: skip
Topic = Literal[
    "identity", "health", "people", "pets", "home", "work", "study", "money", "food", "hobbies", "media", "travel",
    "style", "routine", "beliefs", "events", "plans", "assistant", "tech", "project", "other",
]  # fmt: skip

ROLES: tuple[Role, ...] = get_args(Role)
LASTING: tuple[Role, ...] = ("fact", "leaning", "decision")
FORGETTING: tuple[Role, ...] = ("forget_this", "forget_last", "forget_next", "forget_topic")
RELATIONS = ("same", "outdates", "distinct")
# The questions that are asked of a whole text, each with its answers.
ASPECTS: dict[str, tuple[object, ...]] = {
    "topic": get_args(Topic),
    "type": MEMORY_TYPES,
    "domain": ("technology", "security", "health", "finance", "personal", "work", None),
    "private": (0, 1, 2),
    "need": (0, 1, 2, 3, 4),
    "asks": ("small talk", "general", "personal", "recall"),
}
# The need from which a wish is a line that must not be crossed.
BOUNDARY_NEED = 0.85
# The judges read each token's state as it enters these layers: an early one for words, and the last for meaning.
TAPPED_LAYERS = (4, 11)
