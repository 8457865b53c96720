"""Tell what was said in a chat from what an app or a paste put there."""

import re

from remembrancer.text.private import OMITTED, without_private

MEMORY_TAG = "remembered-notes"

# What apps wrap around their own additions to a prompt.
_APP_TAGS = (
    MEMORY_TAG,
    "system-reminder",
    "task-notification",
    "persisted-output",
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "user-prompt-submit-hook",
    "teammate-message",
    "cross-session-message",
    "local-command-caveat",
    "ide_selection",
    "ide_opened_file",
    "environment_context",
    "environment_details",
    "user_instructions",
    "INSTRUCTIONS",
    "turn_aborted",
    "subagent_notification",
    "hook_prompt",
    "hook_context",
)
_APP_OPENING = re.compile(rf"<({'|'.join(_APP_TAGS)})(?: [^<>]{{0,500}}+)?>")
_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)

_FENCED = re.compile(r"^[ \t]*+(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*+\1[`~]*+[ \t]*+$|\Z)", re.DOTALL | re.MULTILINE)
_ATTACHMENT_OPENING = re.compile(r"<(documents?|attachment|file|pasted[_-](?:content|text))(?: [^<>]*+)?>")
_CODE_LINE = re.compile(
    r"""[{}\[\]]\s*+[,;]?$ | \);$ | ^\s*+[)\]}] | ^(?:\t|[ ]{4})\s*+(?![-*•]\s|\d+[.)]\s)\S
      | ^\s*+(?:\$[ ]|>>>[ ]|@@[ ]|diff[ ]--|Traceback[ ]\(|File[ ]"|\#include|\#!/|</?\w+[^<>]*+>$)
      | ^\s*+(?:(?:def|class|function|func|fn)[ ]\w+[(:]|import[ ][\w.]+;?$|from[ ][\w.]+[ ]import[ ])
      | ^\s*+(?:(?:const|let|var|export)[ ])?[\w.\[\]]++[ ]?[+:]?=[ ]?\S | ^\s*+[\w.]++\(.*\)$
      | ^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d | ^\s*+(?:SELECT|INSERT|UPDATE|CREATE|FROM|WHERE)[ ] | ^\w*Error:""",
    re.VERBOSE,
)
# Prose, but someone else's: quoted, in a table or an email, or inside any tag.
_QUOTED_BLOCK = re.compile(
    r'```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<([A-Za-z][\w-]{0,40})[^<>]{0,200}>.*?(?:</\1>|\Z)', re.DOTALL
)
_QUOTED_LINE = re.compile(r"\s*+(?:>|\||#{1,6} |//|\[?\d\d:\d\d:\d\d|(?:From|To|Subject|Cc):)")
_LONG_QUOTATION = re.compile(r'"[^"\n]{60,}"|“[^“”]{60,}”|[“「](?=[^“”「」]*[我，。])[^“”「」a-z]{12,}[”」]')
_PARAGRAPH_BREAK = re.compile(r"\n(?:[ \t]*+\n)++")
# Few people type more than this into one prompt.
_TYPED_CHARACTERS = 2_000
_REMARK_CHARACTERS = 500


def without_app_text(text: str) -> str:
    """A prompt without our own block of memories, the instructions that its app added, and what is marked private."""
    return without_private(_replace_tagged(_APP_OPENING, "", text)).strip()


def without_reasoning(text: str) -> str:
    """A reply without the thinking that some local models write in front of it."""
    return _REASONING.sub("", text).strip()


def without_code(text: str) -> str:
    """Prose alone: a mark stands where code, logs or an attached document were."""
    text = _replace_tagged(_ATTACHMENT_OPENING, OMITTED, _FENCED.sub(OMITTED, text.replace("\r\n", "\n")))
    return _joined([_prose_of(paragraph) for paragraph in _PARAGRAPH_BREAK.split(text)])


def typed(prompt: str) -> str:
    """The person's own words. Of a prompt too long to be typed, those are the remarks before and after the paste."""
    prose = without_code(without_app_text(prompt))
    if len(prose) <= _TYPED_CHARACTERS:
        return prose
    paragraphs = prose.split("\n\n")
    parts = paragraphs if len(paragraphs) > 1 else prose.split("\n")
    # After "Summarise this:" comes the document, to its end, unless a question follows it.
    first, last = parts[0].partition(":\n")[0], parts[-1]
    if first != parts[0] or first.endswith((":", "：")):
        last = last if last.endswith(("?", "？")) else ""
    return _joined([_if_remark(first), OMITTED, _if_remark(last)])


def own_words(message: str) -> str:
    """What the person typed, less what its form shows to be quoted or code. Other pasted text is for the judges."""
    text = _QUOTED_BLOCK.sub("\n", typed(message))
    lines = (line for line in text.splitlines() if not (_QUOTED_LINE.match(line) or _is_code(line)))
    return _LONG_QUOTATION.sub(OMITTED, "\n".join(lines)).strip()


def _is_code(line: str) -> bool:
    return _CODE_LINE.search(line[:300].rstrip().removesuffix(OMITTED)) is not None


def _replace_tagged(openings: re.Pattern[str], mark: str, text: str) -> str:
    """A tag that is never closed was only mentioned. One pattern for both ends would take quadratic time on those."""
    kept, at, unclosed = [], 0, set()
    for opening in openings.finditer(text):
        if opening.start() < at or opening[1] in unclosed:
            continue
        if closing := re.compile(rf"</{opening[1]}(?: [^<>]*+)?>").search(text, opening.end()):
            kept.append(text[at : opening.start()])
            at = closing.end()
        else:
            unclosed.add(opening[1])
    return mark.join([*kept, text[at:]])


def _if_remark(text: str) -> str:
    return text if len(text) <= _REMARK_CHARACTERS else ""


def _prose_of(paragraph: str) -> str:
    lines = paragraph.split("\n")
    code = [at for at, line in enumerate(lines) if _is_code(line)]
    # One such line among others is more likely a sentence that quotes some code.
    if len(code) < 2 and not (code and len(lines) == 1 and paragraph[0].isspace()):
        return paragraph
    return "\n".join([*lines[: code[0]], OMITTED, *lines[code[-1] + 1 :]])


def _joined(paragraphs: list[str]) -> str:
    kept: list[str] = []
    for paragraph in filter(None, map(str.strip, paragraphs)):
        if not (paragraph == OMITTED and kept and kept[-1].endswith(OMITTED)):
            kept.append(paragraph)
    return "" if kept == [OMITTED] else "\n\n".join(kept)
