"""Credentials that their own shape gives away."""

import re
from collections.abc import Iterator

from remembrancer.text.secrets.values import Found, is_stand_in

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
        ("GitHub token", r"gh[pousr]_\w{36,}"),
        (
            "GitLab token",
            r"(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941)(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}",
        ),
        ("AWS access key", r"(?:A3T[A-Z0-9]|ABIA|ACCA|AKIA|ASIA)[A-Z0-9]{16}[\w-]*"),
        ("Slack token", r"(?:xox[abposr]|xapp)-\d[\w-]{16,}"),
        ("Slack webhook", r"https://hooks\.slack\.com/services/T\w+/B\w+/\w+"),
        ("Discord webhook", r"https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40,}"),
        ("Discord bot token", r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}"),
        ("Telegram bot token", r"(?:bot)?\d{8,10}:[\w-]{35,}"),
        ("Stripe key", r"[rs]k_live_[A-Za-z0-9]{24}[\w-]*"),
        ("Square secret", r"sq0csp-[\w-]{43,}"),
        ("SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43,}"),
        ("Mailchimp key", r"[0-9a-z]{32}-us\d[\w-]*"),
        ("PyPI token", r"pypi-AgE[\w-]{70,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36,}"),
        ("JSON Web Token", r"eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{8,}"),
        ("bearer token", r"(?i:bearer) +(?P<value>(?=[\w.~+/-]*?(?:\d|[a-z][A-Z]))[\w.~+/-]{19,}[\w/+]=*)"),
        ("password", r"(?i:authorization)[\"']?: *[\"']?Basic +(?P<value>[A-Za-z0-9+/]{12,}=*)"),
    ]
]
_URL_PASSWORD = re.compile(r"://[^\s:/@\[\]]{0,100}:(?P<value>[^\s/\[\]\"]{1,200})@(?=[\w\[])")
# Every token holds such a run, and most text does not.
_HINT = re.compile(r"[\w+/=.~-]{12}", re.ASCII)


def find(text: str) -> Iterator[Found]:
    for match in _PRIVATE_KEY.finditer(text):
        yield "private key", match.span()
    for kind, pattern in _TOKENS if _HINT.search(text) else ():
        for match in pattern.finditer(text):
            yield kind, match.span("value" if "value" in pattern.groupindex else 0)
    for match in _URL_PASSWORD.finditer(text):
        if not is_stand_in(match["value"]):
            yield "password in a URL", match.span("value")
