"""What a person marks as `<private>`, which is never stored."""

import re

# Stands where something was left out.
OMITTED = "[…]"
# One in backticks is only being talked about.
_TAG = re.compile(r"`</?private>`|<(?P<closing>/)?private\s*>", re.IGNORECASE)


def without_private(text: str) -> str:
    """With a mark in the place of each private stretch, or "" if no word is left. One never closed runs to the end."""
    kept, at, depth = [], 0, 0
    for tag in (each for each in _TAG.finditer(text) if each[0][0] == "<"):
        if not tag["closing"]:
            kept += [] if depth else [text[at : tag.start()]]
            depth += 1
        elif depth:
            at, depth = tag.end(), depth - 1
        elif (gap := text.find(OMITTED, at, tag.start())) >= 0:
            # Its opening went with some code or a paste that was left out before.
            kept.append(text[at:gap])
            at = tag.end()
    if not kept:
        return text
    kept.append("" if depth else text[at:])
    return OMITTED.join(kept) if any(map(str.isalnum, "".join(kept))) else ""
