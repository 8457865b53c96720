"""Credentials that a label gives away: in a sentence, a setting, an option or a table's column.

The looser the tie between the label and a value, the more the value must look like a credential.
"""

import re
from collections.abc import Iterator
from functools import cache

from remembrancer.text.secrets import values
from remembrancer.text.secrets.values import CHARACTER, VALUE, Found, value_of

_ENGLISH = r"(?<!1)pass(?:word|wd|phrase|code)s?|(?<![a-z])(?:pwd?|psk)(?![a-z])|(?:(?<=[_-])|store|key)pass(?![a-z])"
# Stems, since most of these languages add endings.
_OTHER = r"""passw[oö]rt|kennw[oö]rt|wachtwoord|l[öo]senord|passord|adgangskode|kodeord|salasan|lykilorð
    | contrase[nñ]|contrasenya|(?<![a-z])(?:senha|clave|has[lł][oae]|hesl[oae]|parol[aă]|geslo)|palavra-passe
    | mots?[ ]de[ ]passe|(?<![a-z])mdp|jelsz[oóa]|lozink|slaptažod|[şs]ifre|kata[ ](?:sandi|laluan)|m[aậ]t[ ]kh[aẩ]u
    | nenosiri|парол|лозинк|κωδικ[όο]|סיסמ
    | كلمة[ ](?:ال)?(?:مرور|سر)|رمز[ ]عبور|گذرواژه|پاس[ ]?ورڈ|पासवर्ड|পাসওয়ার্ড
    | கடவுச்சொல்|รหัสผ่าน|密[码碼](?![学學])
    | 口令|パスワード|暗証番号|비밀[ ]?번호|비번|패스워드|암호(?!화)"""
_KEY = r"""(?:api|access|secret|private|account|app|auth|master|encryption|signing|licen[cs]e)[ _-]?key
    | (?-i:(?<!PUBLIC)(?<!CACHE)(?<!SHABLE)_KEY) | (?<!\[)secret(?!ar|ion|ly) | token
    | 密[钥鑰] | 秘钥 | 令牌 | トークン | 토큰 | токен
    | api[ -]?(?:schlüssel|sleutel|ключ|キー|키|anahtar) | (?:cl[eé]|chave|chiave|klucz|ключ)[ ](?:d[e'][ ]?)?api"""
# These have everyday meanings too, so only an unmistakable value counts.
_VAGUE = r"(?<![a-z])(?:pass|login|creds|credentials)(?![a-z])"
_LABEL = re.compile(
    rf"(?P<key>{_KEY}|clave[ ](?:de[ ])?api) | (?P<english>{_ENGLISH}) | {_OTHER} | (?P<vague>{_VAGUE})",
    re.IGNORECASE | re.VERBOSE,
)

# What is left of the label's word: an ending, or the rest of a setting's name.
_ENDING = r"""(?: (?-i:(?!_(?:ID|NAME|ARN|URL|ADDRESS|HASH|PATH|FILE)\b)(?:_[A-Z0-9]{1,12}){1,3})
    | (?:(?<=[a-zà-ي])[a-zà-ي]{1,6})?+ )"""
_SIGN = r"""["'*\]]{0,2}[ \t]{0,8}(?P<sign>:=|=>|=(?!=)|[:：>|]|->|→|[—–]|(?<=[ ])-(?=[ ]))\*{0,2}
    (?:[ \t]{0,8}\r?\n(?=[ \t]{0,8}\S{1,100}[ \t]{0,8}(?:$|[\r\n])))?"""
_IS = r"""(?:(?:(?:is|was|has[ ]been)[ ])?(?:changed|set|reset)[ ]to|(?:is|was|'s|it's)(?:[ ](?:now|still|just))?
    | (?P<to>to))"""
_IS_ELSEWHERE = r"""(?:ist|lautet|war|is|es|era|est|c'est|[eéè]|är|er|on|to|jest|je|este|adalah|ialah|là|la|ni|это|είναι
    | هي|هو|היא|है)(?:[ ](?:jetzt|nu|ahora|maintenant|agora|ora|teraz))?"""
_IS_UNSPACED = r"(?:就?是|[为為は]|(?:改|设|設|设置|換|换)[成为為]了?|[은는]|คือ)[:：、]?"
_WORD = r"[ ][^\s,;!?。:=]{1,30}(?<![.])"
_TIES = {
    "english": rf"""(?:[ ](?:for|to|of|on|at|i|we)(?:{_WORD}){{1,5}}?|[ ]\([^()\n]{{1,40}}\))??
        (?:{_SIGN} | [?,]?[ ]?{_IS}(?::|(?=[ ])) | [ ]?{_IS_UNSPACED})
        | (?:{_WORD}){{0,4}}?[ ](?!is|on|to){_IS_ELSEWHERE}(?::|(?=[ ]))""",
    "other": rf"""(?:{_WORD}){{0,5}}?(?:{_SIGN} | ,?[ ]{_IS_ELSEWHERE}(?::|(?=[ ])))
        | [ ](?:от|для|від)(?:{_WORD}){{1,3}}?(?=[ ]\S{{0,30}}\d)
        | [^\s,，。.!-~]{{0,10}}?(?:[ ]?[A-Za-z-]{{1,12}}[ ]?)?[ ]?{_IS_UNSPACED} | (?P<to>(?!))""",
}
_CHANGING = re.compile(r"\b(?:chang|set|reset|updat)", re.IGNORECASE)
_REST_OF_VALUE = re.compile(r"(?:\.?[\w+/=-])*+", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(rf"{CHARACTER}++")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_CELL_BORDER = re.compile(r"[|\t,;]")
_CODE = re.compile(r"\w\(|=")
_WORD_AND_NUMBER = re.compile(r"[^\W\d]{3,}\W?\d{2,}\W?|\d{6,}")
_NEAR = 60
_SHORTEST = 6


def find(text: str) -> Iterator[Found]:
    position = 0
    while label := _LABEL.search(text, position):
        position = label.end()
        tied = None if label["vague"] else _tied_value(label) or _next_word(label)
        if span := tied or _value_nearby(label):
            position = max(position, span[1])
            yield _kind(label), span
    if position:
        yield from _in_columns(text)


def _kind(label: re.Match[str]) -> str:
    return "API key or token" if label["key"] else "password"


@cache
def _after_label(tie: str) -> re.Pattern[str]:
    """On first need, since the hook starts on every prompt and few prompts hold a label."""
    return re.compile(rf"{_ENDING}(?:{tie})[ \t]{{0,8}}{VALUE}", re.IGNORECASE | re.VERBOSE)


def _tied_value(label: re.Match[str]) -> tuple[int, int] | None:
    """After a sign or a verb: "password: X", "mi contraseña del banco es X"."""
    text = label.string
    is_english = label["english"] or ((label["key"] or "").isascii() and label["key"])
    if not (match := _after_label(_TIES["english" if is_english else "other"]).match(text, label.end())):
        return None
    if match["to"] and not _CHANGING.search(text, max(0, label.start() - 30), label.start()):
        return None  # "sent the password to ann2"
    value, start = value_of(match)
    if label["key"]:
        is_credential = values.is_key(value) and bool(match["sign"] or not _UUID.fullmatch(value))
    else:
        is_credential = _is_password(value, label[0], match)
    return _whole(text, start, value) if is_credential and not values.is_stand_in(value) else None


def _is_password(value: str, label: str, match: re.Match[str]) -> bool:
    if len(value) < _SHORTEST:
        return False
    if match["quoted"] and (label.lower() == "passphrase" or (" " not in value and value.isascii())):
        return True
    # "PASSWORD=swordfish" is a setting, but "password=hashed" is code and "password: forgotten" is prose.
    is_setting = match["sign"] == "=" and label.isupper() and match[0].startswith("=") and value.isalpha()
    # A quoted phrase is more often a message about a password than a password.
    return is_setting or (bool(re.fullmatch(f"{CHARACTER}+", value)) and values.is_scrambled(value))


def _next_word(label: re.Match[str]) -> tuple[int, int] | None:
    """With nothing between: "--password X", "şifrem X", "密码X"."""
    text = label.string
    if not (match := _after_label("[ ]|(?<![!-~])").match(text, label.end())):
        return None
    value, start = value_of(match)
    is_option = text[max(0, label.start() - 20) : label.start() + 1].rpartition(" ")[2].startswith("-")
    if label["key"]:
        is_credential = values.is_key(value) and not _UUID.fullmatch(value) and not value.startswith("0x")
    elif is_option:
        is_credential = bool(match["quoted"]) or values.is_scrambled(value)
    else:
        is_credential = bool(_WORD_AND_NUMBER.fullmatch(value))
    if is_credential and len(value) >= _SHORTEST and not values.is_stand_in(value):
        return _whole(text, start, value)
    return None


def _value_nearby(label: re.Match[str]) -> tuple[int, int] | None:
    """Anywhere close by in the sentence, for any order of words: "X is the one that I use as a password"."""
    if label["key"]:
        return None
    text = label.string
    start, end = max(0, label.start() - _NEAR), label.end() + _NEAR
    for run in _RUN.finditer(text, start, end + _NEAR):
        if run.start() > end or (run.start() == start > 0) or run.start() <= label.start() < run.end():
            continue
        value = run[0].lstrip("('").rstrip(".,;:)'?")
        at = run.start() + run[0].index(value)
        between = (label.end(), at) if at > label.start() else (at + len(value), label.start())
        if values.is_unmistakable(value) and not values.is_stand_in(value) and not _SENTENCE_END.search(text, *between):
            return _whole(text, at, value)
    return None


def _whole(text: str, start: int, value: str) -> tuple[int, int]:
    """A value is judged by its start, but masked to its end."""
    rest = _REST_OF_VALUE.match(text, start + len(value))
    return start, rest.end() if rest else start + len(value)


def _in_columns(text: str) -> Iterator[Found]:
    """Under a heading, in a Markdown table or in rows from a spreadsheet."""
    border, width = "", 0
    columns: dict[int, re.Match[str]] = {}
    for line in re.finditer(r"^.*$", text, re.MULTILINE):
        if columns and len(cells := line[0].split(border)) == width:
            start = line.start()
            for column, cell in enumerate(cells):
                value = cell.strip(" \r`\"'")
                if column in columns and _fills_column(columns[column], value):
                    yield _kind(columns[column]), (start + cell.index(value), start + cell.index(value) + len(value))
                start += len(cell) + 1
        elif (first := _CELL_BORDER.search(line[0])) and not _CODE.search(line[0]):
            border, cells = first[0], line[0].split(first[0])
            width = len(cells)
            columns = {column: label for column, cell in enumerate(cells) if (label := _heading(cell))}
        else:
            columns = {}


def _heading(cell: str) -> re.Match[str] | None:
    cell = cell.strip(" \r*`\"'")
    label = _LABEL.search(cell) if len(cell) <= 24 else None
    return label if label and not label["vague"] and len(cell) - label.end() <= 2 else None


def _fills_column(label: re.Match[str], value: str) -> bool:
    if not _SHORTEST <= len(value) <= 500 or not _RUN.fullmatch(value) or values.is_stand_in(value):
        return False
    return values.is_key(value) if label["key"] else values.is_scrambled(value)
