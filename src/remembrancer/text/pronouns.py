"""Personal pronouns. They are grammar, a closed class: they say that someone is meant, and never who or what about."""

import regex

# Without those that are also everyday English words, or that mostly stand for things.
_SPACED = """he him his she her hers er ihn ihm sie ihr seine? él ella ele ela dele dela elle lui lei hij zij haar
он она его её ее ему ей него неё ним ней"""
_THIRD = regex.compile(rf"(?i)\b(?:{'|'.join(_SPACED.split())})\b|^il\b|(?<![其吉])他|[她它]|彼女?|그녀|그[는가를의]")
_FIRST = regex.compile(r"(?i)\b(?:(?P<own>my)|I|me)\b|我(?!们)")


def third_person_at(text: str) -> int | None:
    """Where the text first says "he", "her" or the like."""
    found = _THIRD.search(text)
    return found.start() if found else None


def in_third_person(text: str, speaker: str) -> str:
    """With the speaker's name for "I", in English and Chinese."""
    return _FIRST.sub(lambda found: speaker + "'s" * bool(found["own"]), text)
