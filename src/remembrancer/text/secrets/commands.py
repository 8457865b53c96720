"""Passwords in commands, where the place alone says what a value is."""

import re
from collections.abc import Iterator
from functools import cache

from remembrancer.text.secrets.values import VALUE, Found, is_scrambled, is_stand_in, value_of

# The rest of one command, which may go on over several lines.
_THEN = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?[ ]"
# Each is a program's name, and what stands between it and the password.
_BEFORE = (
    (r"mysql\w{0,8}|mariadb(?:-\w{1,8})?|7za?|(?:un)?rar", rf"{_THEN}-p"),
    ("sshpass", "[ ]-p[ ]?"),
    (
        r"(?:docker|podman|helm|az|oc|cf|skopeo)(?:[ ]registry)?[ ]login|mongo(?:sh|dump|restore|export)?",
        rf"{_THEN}-p[ ]",
    ),
    ("(?:redis|valkey)-cli", rf"{_THEN}-a[ ]"),
    ("sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool", rf"{_THEN}-P[ ]?"),
    ("ldap[a-z]{3,6}", rf"{_THEN}-w[ ]"),
    ("curl|https?|lftp", rf"""{_THEN}(?:-[a-zA-Z]{{0,4}}u[ ]?|-a[ ]|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,100}}:"""),
    ("smbclient|rpcclient", rf"""{_THEN}-U[ ]?["']?[^\s%]{{1,100}}%"""),
    ("openssl", rf"{_THEN}(?:pass:|-k[ ])"),
    ("htpasswd", r"[ ]-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?:[ ]\S{1,100}){1,2}[ ](?=\S{1,100}[ ]*+(?:$|[\n|;&]))"),
    ("IDENTIFIED|identified", r"""[ ](?i:(?:with[ ]\w{1,40}[ ])?by)[ ](?=["'])"""),
    ("(?:CREATE|ALTER|create|alter)[ ](?:USER|ROLE|user|role)", rf"{_THEN}(?i:password)[ ](?=')"),
    ("ConvertTo-SecureString", r"""[ ](?:-String[ ])?(?=["'])"""),
    ("echo", r"""[ ]["']?[\w.-]{1,40}:(?=\S{1,100}[ ]?\|[ ]?(?:sudo[ ])?chpasswd)"""),
    ("echo", r"[ ](?=\S{1,100}[ ]?\|[ ]?(?:sudo[ ]-S|[^\n|]{0,100}--password-stdin))"),
)
# Prose has these words too, so here a password must also be unlike a word.
_BEFORE_OR_PROSE = (
    ("net[ ]user|wpa_passphrase", r"[ ]\S{1,100}[ ]"),
    ("requirepass|masterauth", "[ ]"),
    ("auth", r"""=\(["'][^"'\n]{1,100}["'],[ ]?(?=["'])"""),
)
_PROGRAM = re.compile(
    rf"(?<![A-Za-z0-9_])(?:{'|'.join(name for name, _ in _BEFORE + _BEFORE_OR_PROSE)})(?:\.exe)?(?=[ =])"
)
_SHORTEST = 4


def find(text: str) -> Iterator[Found]:
    for program in _PROGRAM.finditer(text):
        for pattern, may_be_prose in _patterns(program[0]):
            if match := pattern.match(text, program.end()):
                value, start = value_of(match)
                if len(value) >= _SHORTEST and not is_stand_in(value) and (is_scrambled(value) or not may_be_prose):
                    yield "password in a command", (start, start + len(value))


def _patterns(program: str) -> Iterator[tuple[re.Pattern[str], bool]]:
    for rule in _BEFORE + _BEFORE_OR_PROSE:
        if re.fullmatch(rule[0], program.removesuffix(".exe")):
            yield _compiled(rule[1]), rule in _BEFORE_OR_PROSE


@cache
def _compiled(between: str) -> re.Pattern[str]:
    """On first need, since the hook starts on every prompt and few prompts hold a command."""
    return re.compile(between + VALUE, re.VERBOSE)
