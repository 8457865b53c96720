"""One private, long-term memory for all of your AI assistants. Start with `remembrancer.open()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from remembrancer.version import __version__

if TYPE_CHECKING:
    from remembrancer.api import Remembrancer, open
    from remembrancer.errors import RemembrancerError
    from remembrancer.memory.conversations.message_log import Line
    from remembrancer.memory.saving import Saved
    from remembrancer.recall.search import Hit, Recalled
    from remembrancer.records.items import Memory, Message, Moment

__all__ = [
    "Hit",
    "Line",
    "Memory",
    "Message",
    "Moment",
    "Recalled",
    "Remembrancer",
    "RemembrancerError",
    "Saved",
    "__version__",
    "open",
]

_MODULES = ("errors", "records.items", "api", "memory.conversations.message_log", "memory.saving", "recall.search")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `remembrancer --help` does not pay for the whole engine.
    if name in __all__:
        for module in _MODULES:
            if (value := vars(import_module(f"{__name__}.{module}")).get(name)) is not None:
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
