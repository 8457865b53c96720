"""The line of pasted output that says what went wrong."""

import re

_LONGEST = 300
# As compilers, runtimes and test runners mark it.
_MARK = re.compile(
    r"\w(?:Error|Exception)\b|\b(?:error|fatal|panic|exception)(?:\[\w+\]| \w*\d+)?:|\bpanicked at\b|\bERR[_!]",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\s*+(?:```|~~~)")


def error_line(prompt: str) -> str:
    """The last that is marked as one, or else the last line of the last code fence. Empty without a paste."""
    lines = [line.strip()[:_LONGEST] for line in prompt.splitlines() if line.strip()]
    if len(lines) < 2:
        return ""
    if marked := [line for line in lines if _MARK.search(line)]:
        return marked[-1]
    fences = [at for at, line in enumerate(lines) if _FENCE.match(line)]
    return lines[fences[-1] - 1] if len(fences) > 1 and fences[-1] - 1 not in fences else ""
