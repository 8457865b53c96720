"""Find and mask credentials. Ordinary text must pass, so each rule asks for a known shape or a telling label."""

import re
from collections.abc import Iterator
from functools import cache

MASK = "[secret]"

# Patterns start only where a token does. That keeps them linear, and out of the middle of hashes and base64.
_START = r"(?:(?<![\w-])|(?<=\\[nt]))"
_KEY_LINE = r"(?:[ \t\r\n]|\\[rn])++(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]*+=++|(?:Proc-Type|DEK-Info): \S++)"
_PRIVATE_KEY = re.compile(
    rf"""-{{4,5}}[ ]?BEGIN[ A-Z0-9]{{1,30}}PRIVATE[ ]KEY(?:[ ]BLOCK)?[ ]?-{{4,5}}
        (?: (?=(?:(?!----).){{0,300}}?[A-Za-z0-9+/]{{16}})(?:(?!----).)++
            -{{4,5}}[ ]?END[ A-Z0-9]{{1,40}}-{{4,5}}
          | (?:{_KEY_LINE})++                                  # cut off before its end
        )""",
    re.VERBOSE | re.DOTALL,
)
_TOKENS = [
    (kind, re.compile(_START + pattern, re.ASCII))
    for kind, pattern in [
        ("Remembrancer key", r"rmb_[\w-]{40,}"),
        ("Anthropic API key", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{20,}"),
        ("API key", r"sk-(?=[\w-]*?[A-Za-z0-9]{20})[\w-]{20,}"),
        ("API key", r"sk-(?:ant|proj|svcacct|admin)-(?=[\w-]*?[A-Z0-9])[\w-]{20,}"),
        ("API key", r"(?:gsk_|xai-|pplx-|r8_|whsec_|[rs]k_test_|do[opr]_v1_|shp(?:at|ss)_)[A-Za-z0-9]{24,}"),
        ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
        ("Google credential", r"(?:AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,})"),
        ("GitHub token", r"github_pat_\w{40,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36,}"),
        ("JSON Web Token", r"eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{8,}"),
        ("bearer token", r"(?i:bearer) +(?P<value>(?=[\w.~+/-]*?(?:\d|[a-z][A-Z]))[\w.~+/-]{19,}[\w/+]=*)"),
        ("password", r"(?i:authorization)[\"']?: *[\"']?Basic +(?P<value>[A-Za-z0-9+/]{12,}=*)"),
    ]
]
_URL_PASSWORD = re.compile(r"://[^\s:/@\[\]]{0,100}:(?P<value>[^\s/\[\]\"]{1,200})@(?=[\w\[])")
_LABELLED = re.compile(
    r"""(?: (?P<password>pass(?:word|wd|phrase|wort)|(?<![a-z])pwd|(?<=_)pass|密码|密碼|口令|パスワード|пароль)
          | (?:api|access|secret|private|account)[ _-]?key | (?<!\[)secret | token | 密钥 | 密鑰 | 秘钥 | 令牌 )
        (?: [ ](?:for|to|of|on|at)(?:[ ][\w.'@-]{1,30}){1,4}? )??
        (?: ["'*\]]{0,2}[ \t]{0,8}(?P<sign>:=|=>|=(?!=)|[:：])\*{0,2}
          | [ ](?:is[ ]now|(?:(?:is|was|has[ ]been)[ ])?(?:changed|set|reset)[ ]to|is|was|(?P<to>to))(?::|(?=[ ]))
          | [ ]?(?:就?是|[为為は]|(?:改|设|設|设置|換|换)[成为為]了?)[:：]?
          | (?<=[码碼]) )
        [ \t]{0,8}
        (?: ["'`“‘「](?P<quoted>[^"'`”’」\n]{1,200})["'`”’」] | (?P<bare>(?:(?!["`]|[&;]\w+=)[!-~]){1,100}+) )""",
    re.IGNORECASE | re.VERBOSE,
)
_CHANGING = re.compile(r"\b(?:chang|set|reset|updat)", re.IGNORECASE)
_CAMEL_CASE = re.compile(r"[a-z]+(?:[A-Z][a-z]+)+")
_REST_OF_VALUE = re.compile(r"(?:\.?[\w+/=-])*+", re.ASCII)
# What stands where a credential would: a placeholder, a variable, a call, a path, a date, the name of a cipher.
_STAND_IN = re.compile(
    r"""\[secret\] | ^[<\[({] | ^[$%][{(A-Za-z_][A-Za-z_]*(?:$|[})%:]) | ^\$[{(] | ^\$[A-Z_0-9]+$
      | ^(?:~|\.{0,2})/[\w.-]+/ | ^\w+:// | \*{3} | \.{3} | ^x+$ | xxxx | XXXX
      | ^[A-Za-z_][\w.]*[(\[](?:$|["')\]]|[A-Za-z_]+\b) | ^[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$ | ^[A-Z]+(?:_[A-Z0-9]+)+$
      | (?i: ^(?:your|my|example|dummy|fake|test)[_-] | ^(?:pass(?:word|wd)?|secret|changeme|required|optional|string)$
           | ^(?:1password|argon2|base64|sha-?\d|aes-?\d|pbkdf2|md5|utf-?8|oauth2)[a-z\d-]{0,10}$
           | ^\d+(?:-\d+)?\+?-?(?:char|digit|bit|byte|day|word)[a-z]*$ )
      | ^\d{4}-\d\d-\d\d""",
    re.VERBOSE,
)
_SCRAMBLED = re.compile(r"\d|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]|[A-Za-z][!@#$%^&*+]+[A-Za-z]")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/=]{12}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Every vendor's token holds such a run. Most text does not, and is spared the slow import of their patterns.
_VENDOR_HINT = re.compile(r"[\w+/=-]{20}", re.ASCII)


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


def _secrets(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for match in _PRIVATE_KEY.finditer(text):
        yield "private key", match.span()
    for kind, pattern in (*_TOKENS, *(_vendor_tokens() if _VENDOR_HINT.search(text) else ())):
        for match in pattern.finditer(text):
            yield kind, match.span("value" if "value" in pattern.groupindex else 0)
    for match in _URL_PASSWORD.finditer(text):
        if not _STAND_IN.search(match["value"]):
            yield "password in a URL", match.span("value")
    yield from _labelled(text)


def _labelled(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    position = 0
    while match := _LABELLED.search(text, position):
        value = match["quoted"] or match["bare"].rstrip(".,;:)}'?")
        start = position = match.start("quoted" if match["quoted"] else "bare")
        if _is_credential(value, match):
            rest = _REST_OF_VALUE.match(text, start + len(value))
            position = rest.end() if rest else start + len(value)
            yield "password" if match["password"] else "API key or token", (start, position)


def _is_credential(value: str, match: re.Match[str]) -> bool:
    if match["to"] and not _CHANGING.search(match.string, max(0, match.start() - 30), match.start()):
        return False  # "sent the password to ann2@example.com"
    if match["sign"] and match["bare"] and _CAMEL_CASE.fullmatch(value):
        return False  # a variable
    return (_is_password if match["password"] else _is_key)(value, match) and not _STAND_IN.search(value)


def _is_password(value: str, match: re.Match[str]) -> bool:
    if len(value) < 6 or not any(character.isalnum() for character in value):
        return False
    if match["quoted"]:
        # A quoted phrase is more often a message about a password than a password.
        return (" " not in value and value.isascii()) or match["password"].lower() == "passphrase"
    # "PASSWORD=swordfish" is a setting, but "password=hashed" is code and "password: forgotten" is prose.
    setting = match["sign"] == "=" and match["password"].isupper() and value.isalpha()
    return setting or bool(_SCRAMBLED.search(value))


def _is_key(value: str, match: re.Match[str]) -> bool:
    if len(value) < 16 or " " in value or not _SCRAMBLED.search(value):
        return False
    return bool(_LONG_RUN.search(value)) and bool(match["sign"] or not _UUID.fullmatch(value))


@cache
def _vendor_tokens() -> tuple[tuple[str, re.Pattern[str]], ...]:
    """The patterns of detect-secrets, without those that match ordinary words or public identifiers."""
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
    )

    detectors = [
        aws.AWSKeyDetector(),
        azure_storage_key.AzureStorageKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        gitlab_token.GitLabTokenDetector(),
        mailchimp.MailchimpDetector(),
        pypi_token.PypiTokenDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        telegram_token.TelegramBotTokenDetector(),
    ]
    return tuple((detector.secret_type, _whole_token(found)) for detector in detectors for found in detector.denylist)


def _whole_token(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """A pattern written to detect may stop short of the end of a token. Masking needs all of it."""
    return re.compile(rf"{_START}(?:{pattern.pattern})[\w-]*", pattern.flags & ~re.UNICODE | re.ASCII)
