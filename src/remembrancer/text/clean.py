"""Make any string storable."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and surrogates, which UTF-8 cannot hold, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)
