"""One private, long-term memory for all of your AI assistants. Start with `remembrancer.open()`."""

from remembrancer.version import __version__

# Importing `typing` for this would cost every hook a quarter of a Python start.
TYPE_CHECKING = False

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


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `remembrancer --help` does not pay for the whole engine.
    if name in __all__:
        from importlib import import_module

        for module in _MODULES:
            if (value := vars(import_module(f"{__name__}.{module}")).get(name)) is not None:
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
