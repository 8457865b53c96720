"""Diary entries made of a person's own sentences, for when there is no chat model."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from itertools import groupby
from typing import Literal, NamedTuple

from remembrancer.text.dates import find_periods
from remembrancer.text.indexing.terms import terms
from remembrancer.text.quoting import MONTHS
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
# The speaker, as a title leaves them out: "I adopted a dog" becomes "Adopted a dog".
_SPEAKER = re.compile(
    r"^(?:I(?:['’]ve|['’]m| am(?= \w+ing))? (?=(?!am|was|were|have|do)\w)|我(?![们的家和跟])[还也又]?(?!是|叫))"
)
# The question that an answer opens with.
_PROMPT = re.compile(r"^\(.*?\) ")
_CLAUSE = re.compile(
    r"[,;:!?] |(?<=[a-z]{3})(?<!Mrs)\. |[，；：。！？]|[.!?]+$| ?[–—] ?| ?- "
    r"| (?:but|so|because|which)(?= (?:it|i|we|they|he|she|now)\b)",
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
    # When it was said or saved, in seconds since 1970.
    at: float = 0.0
    project: str = ""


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
    in_order = sorted(quotes, key=lambda quote: quote.at)
    paragraphs = [
        _paragraph(list(run), language) for _, run in groupby(in_order, lambda q: (q.kind, q.speaker, q.project))
    ]
    lead = max(quotes, key=lambda quote: quote.score)
    highlight = _named(lead.speaker or lead.project, shorten(lead.text, _HIGHLIGHT_BYTES), language)
    title = _named(lead.speaker or lead.project, _title(lead, day), language)
    return Writing(title, "\n\n".join(paragraphs), highlight, language)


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


def join(sentences: Sequence[str]) -> str:
    """As one line. Each but the last is closed, so that they stay apart."""
    closed = [*map(_closed, sentences[:-1]), *sentences[-1:]]
    return "".join(each if each[-1] in "。！？" else each + " " for each in closed).strip()


def _paragraph(quotes: Sequence[Quote], language: Language) -> str:
    """Of quotes that follow each other and have the same kind, speaker and project."""
    first = quotes[0]
    words = join([f"“{each.text}”" if each.kind in ("asked", "kept") else _closed(each.text) for each in quotes])
    words = _named(first.speaker, f"“{words}”", language) if first.speaker and first.kind == "said" else words
    return (first.project and f"[{first.project}] ") + _HEADINGS[language].get(first.kind, "") + words


def _title(lead: Quote, day: date) -> str:
    """The clause that says most, without its "I" and its "yesterday"."""
    clauses = [
        clause.strip() for clause in _CLAUSE.split(_PROMPT.sub("", lead.text)) if any(map(str.isalnum, clause))
    ] or [lead.text]
    title = max(clauses, key=lambda clause: min(len(set(terms(clause))), 4))
    for period in reversed(find_periods(title, datetime.combine(day, time(), UTC))):
        before, after = title[: period.span[0]], title[period.span[1] :]
        # After a preposition, as in "booked for Friday", the date is part of what happened.
        is_needed = any(cut.end() == len(before) for cut in _WEAK_POINT.finditer(before, max(len(before) - 7, 0)))
        if period.relative and not is_needed and len((before + after).encode()) >= 12:
            title = " ".join((before + after).split())
    if lead.kind == "said":
        title = _SPEAKER.sub("", title) or title
    if len(title.encode()) > _TITLE_BYTES:
        cuts = [cut.start() for cut in _WEAK_POINT.finditer(title, 24, _TITLE_BYTES)]
        title = title[: cuts[-1]] if cuts else shorten(title, _TITLE_BYTES)
    return title[0].upper() + title[1:] if title.split()[0].islower() else title


def _label(day: date, span: str, language: str) -> str:
    if language not in _WEEKDAYS:
        return day.isoformat()
    if span == "week":
        return _WEEKDAYS[language][day.weekday()]
    return f"{day.month}月{day.day}日" if language == "zh" else f"{day.day} {MONTHS[day.month - 1]}"


def _named(name: str, text: str, language: Language) -> str:
    return name + ("：" if language == "zh" else ": ") + text if name else text


def _closed(text: str) -> str:
    return text + ("。" if language_of(text) == "zh" else ".") if text[-1].isalnum() else text
