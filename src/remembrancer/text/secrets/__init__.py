"""Find and mask credentials. Ordinary text must pass, so each rule asks for a known shape or a telling place.

Every pattern looks only a bounded way around its anchor, so the time taken is linear in the text.
"""

from collections.abc import Iterator

from remembrancer.text.secrets import commands, labels, tokens
from remembrancer.text.secrets.values import Found

__all__ = ["MASK", "find_secret", "mask_secrets"]

MASK = "[secret]"


def find_secret(text: str) -> str | None:
    """The kind of credential that the text holds, if any. Never its value."""
    return next((kind for kind, _ in _secrets(text)), None)


def mask_secrets(text: str) -> str:
    """The text with each credential replaced by `[secret]`."""
    # Masking one can expose the start of another that was joined to it.
    while spans := sorted(span for _, span in _secrets(text)):
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def _secrets(text: str) -> Iterator[Found]:
    yield from tokens.find(text)
    yield from commands.find(text)
    yield from labels.find(text)
