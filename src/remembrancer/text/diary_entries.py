"""Diary entries made of a person's own sentences, for when there is no chat model."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from remembrancer.text.quoting import MONTHS
from remembrancer.text.remarks import join
from remembrancer.text.sentences import Language, language_of

QuoteKind = Literal["said", "asked", "saved", "kept"]

_TITLE_BYTES = 72
_HIGHLIGHT_BYTES = 200
_WEEKDAYS = {
    "en": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "zh": ("周一", "周二", "周三", "周四", "周五", "周六", "周日"),
}
_HEADINGS: dict[Language, dict[QuoteKind, str]] = {
    "en": {"asked": "Talked over: ", "saved": "Noted: ", "kept": "A moment to keep: "},
    "zh": {"asked": "聊到了：", "saved": "记下了：", "kept": "想留住的一刻："},
    "": {"asked": "", "saved": "• ", "kept": "★ "},
}
_QUIET = {"en": ("A quiet day", "Only a few words in passing."), "zh": ("平静的一天", "只是随口聊了几句。")}
_WHEN = re.compile(
    r"""\b(?:yesterday|today|recently|lately|just|also|finally|actually|currently|really|tomorrow|tonight
        |(?:last|this\ past)\ (?:night|week|weekend|month|year|summer|winter|\w+day|(?-i:[A-Z]\w+))
        |(?:about\ )?(?:an?\ )?\w+\ (?:of\ )?(?:day|week|weekend|month|year)s?\ ago)\b\ ?
      | [今昨前]天(?:[早晚]上|[上中下]午)?|最近""",
    re.VERBOSE | re.IGNORECASE,
)
_SPEAKER = re.compile(
    r"^(?:I(?:['’]ve|['’]m| am(?= \w+ing))? (?=(?!am|was|were|have|do)\w)"
    r"|我(?![们的家和跟])[还也又]?(?!是|叫)|是(?=[个我])|但是|同时)"
)
_CLAUSE = re.compile(
    r"[,;:!?] |(?<=[a-z]{3})(?<!Mrs)\. |[，；：。！？]|[.!?]+$| ?[–—] ?| ?- "
    r"| (?:and|but|so|because|which)(?= (?:it|i|we|they|he|she|now)\b)",
    re.IGNORECASE,
)
_WEAK_POINT = re.compile(r" (?:and|but|with|for|to|at|in|on|that|which|because|when|where|from|about|after|since) ")


class Quote(NamedTuple):
    source_id: str
    kind: QuoteKind
    # "" for the diary's owner.
    speaker: str
    text: str
    score: float


class Writing(NamedTuple):
    title: str
    summary: str
    highlight: str
    language: str


class Dated(NamedTuple):
    day: date
    writing: Writing


def day_entry(day: date, quotes: Sequence[Quote], spoken: Language) -> Writing:
    """`spoken` is the language for a day with nothing to quote."""
    if not quotes:
        title, summary = _QUIET.get(spoken, (day.isoformat(), "…"))
        return Writing(title, summary, "", spoken)
    language: Language = Counter(language_of(quote.text) for quote in quotes).most_common(1)[0][0]
    colon = _colon(language)
    paragraphs = []
    for speaker in dict.fromkeys(quote.speaker for quote in quotes if quote.kind == "said"):
        words = join([_closed(quote.text) for quote in quotes if (quote.kind, quote.speaker) == ("said", speaker)])
        paragraphs.append(f"{speaker}{colon}“{words}”" if speaker else words)
    for kind, heading in _HEADINGS[language].items():
        texts = [_closed(each.text) if kind == "saved" else f"“{each.text}”" for each in quotes if each.kind == kind]
        paragraphs += [heading + join(texts)] if texts else []
    lead = max(quotes, key=lambda quote: quote.score)
    highlight = (lead.speaker and lead.speaker + colon) + shorten(lead.text, _HIGHLIGHT_BYTES)
    return Writing(_title(lead), "\n\n".join(paragraphs), highlight, language)


def period_entry(days: Sequence[Dated], span: Literal["week", "month"]) -> Writing:
    """One line for each day of a week, and for the fullest days of a month."""
    language = Counter(each.writing.language for each in days).most_common(1)[0][0]
    fullest = sorted((each for each in days if each.writing.highlight), key=lambda each: -len(each.writing.summary))
    if not fullest:
        quiet = {"en": f"A quiet {span}", "zh": "平静的一周" if span == "week" else "平静的一个月"}
        return Writing(quiet.get(language, days[0].writing.title), days[0].writing.summary, "", language)
    lines = [f"{_label(day, span, language)} · {writing.highlight}" for day, writing in sorted(fullest[:8])]
    titles = dict.fromkeys(each.writing.title for each in sorted(fullest[:2]))
    return Writing(("；" if language == "zh" else "; ").join(titles), "\n".join(lines), "", language)


def shorten(text: str, most_bytes: int) -> str:
    """On one line. Bytes weigh a Chinese character about as much as it says."""
    line = " ".join(text[: most_bytes * 2].split())
    if len(line.encode()) <= most_bytes and len(text) <= most_bytes * 2:
        return line
    head = line.encode()[:most_bytes].decode(errors="ignore")
    return (head.rpartition(" ")[0] if " " in head[-20:] else head).rstrip(",;，；") + "…"


def _title(lead: Quote) -> str:
    """The first clause that says something, without its "I" and its "yesterday"."""
    clauses = [clause.strip() for clause in _CLAUSE.split(_WHEN.sub("", lead.text)) if clause.strip()] or [lead.text]
    title = next((clause for clause in clauses if len(clause.encode()) >= 15), max(clauses, key=len))
    if lead.kind == "said":
        title = _SPEAKER.sub("", title) or title
    if len(title.encode()) > _TITLE_BYTES:
        cuts = [cut.start() for cut in _WEAK_POINT.finditer(title, 24, _TITLE_BYTES)]
        title = title[: cuts[-1]] if cuts else shorten(title, _TITLE_BYTES)
    title = title[0].upper() + title[1:] if title.split()[0].islower() else title
    return (lead.speaker and lead.speaker + _colon(language_of(title))) + title


def _label(day: date, span: str, language: str) -> str:
    if language not in _WEEKDAYS:
        return day.isoformat()
    if span == "week":
        return _WEEKDAYS[language][day.weekday()]
    return f"{day.month}月{day.day}日" if language == "zh" else f"{day.day} {MONTHS[day.month - 1]}"


def _colon(language: Language) -> str:
    return "：" if language == "zh" else ": "


def _closed(text: str) -> str:
    return text + ("。" if language_of(text) == "zh" else ".") if text[-1].isalnum() else text
