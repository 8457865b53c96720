"""Whether a value has the form of a credential, or of something that only stands where one would."""

import re
from itertools import groupby

# The kind of credential, and where its value is.
Found = tuple[str, tuple[int, int]]

# Latin, Greek and Cyrillic. Scripts that are written without spaces end a value.
CHARACTER = r"[!#-_a-~£§À-ɏͰ-ԯḀ-ỿ€]"
VALUE = rf"""(?: ["'`“‘„«「][ ]?(?P<quoted>[^"'`“”’»」\n]{{1,200}}?)[ ]?["'`“”’»」]
               | (?P<bare>(?:(?![&;]\w{{1,40}}=|</|\\n){CHARACTER}){{1,100}}+) )"""

# A placeholder, a variable, a call, a path, an address, a date, a version, a ticket, the name of a cipher.
_STAND_IN = re.compile(
    r"""\[secret | ^[<\[({] | ^[$%][{(A-Za-z_][A-Za-z_]*(?:$|[})%:]) | ^\$[{(] | ^\$[A-Z_0-9]+$ | ^--?[a-z]
      | ^(?:~|\.{0,2})/[\w.-]+/ | ^\w+:// | \*{3} | \.{3} | ^x+$ | xxxx | XXXX
      | ^[A-Za-z_][\w.]*[(\[](?:$|["')\]]|[A-Za-z_]+\b) | ^[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$ | ^[A-Z]+(?:_[A-Z0-9]+)+$
      | ^[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+$ | ^[\w/-]+\.[a-z]{2,4}(?::\d+)?$
      | ^\d{4}-\d\d-\d\d | ^\d{1,4}[./-]\d\d?[./-]\d{1,4}$ | ^v?\d+(?:\.\d+){2,}$ | ^[A-Z]{2,10}(?:-\d{1,6})+$ | ^\#\d+$
      | (?i: ^(?:your|my|example|dummy|fake|test)[_-](?:\D*$|.*(?:key|token|here))
           | ^(?:pass(?:word|wd)?|pwd|secret|changeme|required|optional|string)$
           | ^(?:1password|argon2|base64|sha-?\d|aes-?\d|pbkdf2|md5|utf-?8|oauth2|wpa\d|fido2|ed25519)[a-z\d-]{0,12}$
           | ^\d+(?:-\d+)?\+?-?(?:char|digit|bit|byte|day|word|stellig|значн)\w*$ )""",
    re.VERBOSE,
)
_SCRAMBLED = re.compile(r"\d|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]|[^\W\d_][!@#$%^&*+]+[^\W\d_]")
_CAMEL_CASE = re.compile(r"[a-z]+(?:[A-Z][a-z]+)+|(?:[a-z]{2,}|[A-Z][a-z]{2,})(?:[A-Z][a-z]+|[A-Z]{2,4}|V\d){3,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/=]{12}")
_COMMIT_OR_COMPOUND = re.compile(r"[0-9a-f-]+|.*[/=(:,].*|.*[_.-].*[_.-].*|[a-z\d]+[_.-].*")


def value_of(match: re.Match[str]) -> tuple[str, int]:
    """What `VALUE` matched, without the sentence's own punctuation, and where it starts."""
    if match["quoted"]:
        return match["quoted"], match.start("quoted")
    return match["bare"].rstrip(".,;:)}'?").removesuffix("**"), match.start("bare")


def is_stand_in(value: str) -> bool:
    return not any(character.isalnum() for character in value) or bool(_STAND_IN.search(value))


def is_scrambled(value: str) -> bool:
    """Unlike a word, or a name in code."""
    return bool(_SCRAMBLED.search(value)) and not _CAMEL_CASE.fullmatch(value)


def is_key(value: str) -> bool:
    return len(value) >= 16 and " " not in value and is_scrambled(value) and bool(_LONG_RUN.search(value))


def is_unmistakable(value: str) -> bool:
    """Letters, digits and signs take turns more often than in any product's name, such as Office365 or RTX4090Ti."""
    kinds = ["letter" if each.isalpha() else "digit" if each.isdigit() else "sign" for each in value]
    return (
        len(value) >= 8
        and len(list(groupby(kinds))) >= 5
        and {"letter", "digit"} <= set(kinds)
        and (value not in (value.lower(), value.upper()) or not set(value).isdisjoint("!@#$%^&*"))
        and not _COMMIT_OR_COMPOUND.fullmatch(value)
    )
