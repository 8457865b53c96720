"""Whether a bare "on Friday" or "20 June" has passed or is to come, from the grammar around it."""

import re
from datetime import datetime, timedelta

from remembrancer.text.dates import Period, find_periods

_FUTURE = re.compile(
    r"""\b(?:will|going\ to|gonna|plan(?:s|ning)?|is|are|am|have\ an?|due|next
          |(?:start|begin|end|expire|leave|arrive|renew)s?)\b
      | ['’](?:ll|m|re)\b | 要|会|将|打算|计划|准备|是""",
    re.IGNORECASE | re.VERBOSE,
)
_PAST = re.compile(
    r"""\b(?:was|were|been|ago|last|(?!need|feed|indeed)\w{2,}ed|went|got|had|took|made|met|saw|bought|found|ran|won
          |lost|began|gave|left|wrote|built|spent|came|did|broke|sold|quit|became|grew|taught|flew|drove|paid|caught
          |sent|ate|fell|told|chose)\b | [了过]""",
    re.IGNORECASE | re.VERBOSE,
)
# These only look like the past: "is getting married", "要结婚了".
_ABOUT_TO = re.compile(r"(?<=\bgetting )\w+|(?<=\bbe )\w+ed\b|(?<=要)[^，。]{1,10}了", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;!?] |, (?=\D)|[，。；！？]| (?:but|so|because) ", re.IGNORECASE)
_SINCE = re.compile(r"(?:\bsince (?:the )?|自从)$", re.IGNORECASE)
# The date is then where something is headed, and the verb only tells when that was arranged: "booked for", "改到".
_TOWARDS = re.compile(r"(?:\b(?:for|to) (?:the )?|[到至]|[定约排]在|[订约]了)$", re.IGNORECASE)
_YEARLY = re.compile(r"birthday|anniversary|\bevery year\b|生日|纪念日|每年", re.IGNORECASE)
# Nobody means next year's, or last year's, of a date as close as this without saying so.
_CLOSE = timedelta(days=30)


def periods_meant(words: str, said_at: datetime, *, is_plan: bool = False) -> list[Period]:
    """The periods that the speaker meant, without those that stay unclear and the dates that come round each year."""
    behind = {each.span: each for each in find_periods(words, said_at)}
    meant = [
        _choose(words, behind.get(ahead.span), ahead, said_at, is_plan)
        for ahead in find_periods(words, said_at, prefer_future=True)
    ]
    return [each for each in meant if each]


def _choose(words: str, behind: Period | None, ahead: Period, said_at: datetime, is_plan: bool) -> Period | None:
    if behind == ahead:
        return ahead
    start, stop = ahead.span
    before, after = _CLAUSE_END.split(words[:start])[-1], _CLAUSE_END.split(words[stop:])[0]
    is_yearly = behind is not None and ahead.start - behind.start > timedelta(days=300)
    if is_yearly and _YEARLY.search(before + after) and not _TOWARDS.search(before):
        return None
    if _SINCE.search(before):
        return behind
    is_past = _is_past(f"{before} {after}")
    if is_past is None:
        is_past = _is_past(words)
    if is_past is False:
        return ahead
    if behind is None:
        # Of the past, "in three days" says how long something took.
        return ahead if is_plan and is_past is None else None
    was_just_now = is_yearly and said_at - behind.end < _CLOSE
    if (is_plan or _TOWARDS.search(before)) and not was_just_now:
        return ahead
    if is_yearly and ahead.start - said_at < _CLOSE:
        return None if is_past else ahead
    return behind if is_past else None


def _is_past(words: str) -> bool | None:
    """None when the words show both tenses, or neither."""
    is_past = bool(_PAST.search(_ABOUT_TO.sub("", words)))
    return is_past if is_past != bool(_FUTURE.search(words)) else None
