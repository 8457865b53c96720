"""Find the names in a text by how they are written."""

from collections.abc import Iterable, Iterator

import regex

from remembrancer.text.indexing.scripts import UNSEGMENTED, normalize
from remembrancer.text.indexing.stopwords import STOP_WORDS

_LONGEST = 80

_SPACED_LETTER = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{UNSEGMENTED}]]", regex.V1)
_WORD = regex.compile(
    rf"{_SPACED_LETTER.pattern}++(?:[.'’-]{_SPACED_LETTER.pattern}++)*+(?:\+\+|(?<=\b[A-Z])#)?", regex.V1
)
_CLITIC = regex.compile(r"['’](?:s|re|ve|ll|d|m)$|n['’]t$")
_IDENTIFIER = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}{2}|[\p{L}\d]_+[\p{L}\d]|\p{L}{2}\.\p{L}{2}|^\p{Lu}(?:\d|\+\+|#)")
_QUOTED = regex.compile(
    r"""`([^`\n]{2,80})` | (?<![A-Za-z0-9])"([^"\n]{2,80})" | “([^“”\n]{2,80})”
      | 《([^《》\n]{1,80})》 | 「([^「」\n]{1,80})」 | 『([^『』\n]{1,80})』""",
    regex.VERBOSE,
)
_SENTENCE_MARK = regex.compile(r"[!?,;，。！？；]|\.$|^\s|\s$")
_CHINESE_NAME = regex.compile(
    r"""(?:名字是|名为|名為|昵称是|(?<![喊尖呼大吼])叫[做作]?+)
        (?![我你他她它了着的过什啥醒车外来去个一])
        (\p{Han}{2,4}?)(?=\P{Han}|$|[的是在和跟了吧吗呢啊呀也就今很])""",
    regex.VERBOSE,
)
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "prof", "st"})
_LINKS = frozenset({"of", "de", "del", "da", "van", "von", "der", "bin", "al"})
_CAPITALISED_WORDS = """
monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays sundays
january february march april may june july august september october november december today yesterday tomorrow tonight
last next every ok okay lol omg btw fyi asap pm todo hi hey hello dear thanks thank yes yeah yep oh wow well sorry
alright aww awesome bye cool haha always even maybe really
please congrats good great nice sure user assistant ask tell call met meet use saw love loved visit visited see let try
"""
_NOT_NAMES = STOP_WORDS | _TITLES | frozenset(_CAPITALISED_WORDS.split())
# A capital at the start of a sentence proves nothing, unless what follows is said of people.
_SAID_OF_PEOPLE = regex.compile(
    r"""['’]s[ ] | [ ](?:and[ ](?:I\b|\p{Lu})
      | (?:lives|lived|works[ ](?:at|as|for)|likes|loves|hates|prefers|plays|drinks|eats|owns|owes|knows|speaks|wants
        | said|says|told|asked|moved|married|met|went|visited|bought|thinks|teaches|studies|coaches
        | was[ ]born|is[ ](?:my|our|allergic|married|dating))\b)""",
    regex.VERBOSE,
)
_COMMON_SUBJECTS = frozenset({"everyone", "everybody", "someone", "somebody", "nobody", "people", "life", "one"})


def find_entities(text: str, known: Iterable[str] = ()) -> list[str]:
    """The distinct names in a text, as written and in order, and then the `known` words that it mentions."""
    quoted = list(_quoted(text))
    # The capitals in a title are not names of their own.
    in_titles = {start + index for start, term in quoted if term[0].isupper() for index in range(len(term))}
    written = [(start, name) for start, name in _names(text) if start not in in_titles]
    found = sorted([*written, *quoted, *((name.start(1), name[1]) for name in _CHINESE_NAME.finditer(text))])
    folded = entity_key(text)
    names = [name for _, name in found if len(name) <= _LONGEST]
    names += [name for name in known if _holds(folded, entity_key(name))]
    distinct: dict[str, str] = {}
    for name in names:
        distinct.setdefault(entity_key(name), name)
    return list(distinct.values())


def entity_key(name: str) -> str:
    """The form under which two spellings are one name."""
    return " ".join(normalize("NFKC", normalize("NFKC", name).casefold()).replace("’", "'").split())


def mentions(text: str, name: str) -> bool:
    """Whether the text holds the name in any case, and not merely inside a longer word."""
    return _holds(entity_key(text), entity_key(name))


def opens_with(text: str, name: str) -> bool:
    """Whether the text begins with the name, and not merely with a longer word: "Allergic" does not begin with Al."""
    return _whole(entity_key(name)).match(entity_key(text)) is not None


def _holds(text: str, key: str) -> bool:
    return bool(key) and key in text and _whole(key).search(text) is not None


def _whole(key: str) -> regex.Pattern[str]:
    letter = _SPACED_LETTER.pattern
    before = f"(?<!{letter})" if _SPACED_LETTER.match(key[:1]) else ""
    after = rf"(?!{letter}|\+\+|#(?!\d))" if _SPACED_LETTER.match(key[-1:]) else ""
    return regex.compile(before + regex.escape(key) + after, regex.V1)


def _quoted(text: str) -> Iterator[tuple[int, str]]:
    for match in _QUOTED.finditer(text):
        term = match[match.lastindex or 0]
        is_title = match[0].startswith("《") and term.strip()
        is_term = len(term.split()) <= 5 and not _SENTENCE_MARK.search(term) and term.lower() not in _NOT_NAMES
        if is_title or is_term:
            yield match.start() + 1, term


def _names(text: str) -> Iterator[tuple[int, str]]:
    """Identifiers, and runs of capitalised words."""
    run: list[tuple[int, int]] = []
    for match in _WORD.finditer(text):
        word = _CLITIC.sub("", match[0])
        start, end = match.start(), match.start() + len(word)
        plain = word.lower() in _NOT_NAMES or len(word) < 2
        capitalised = word[:1].isupper() and not plain
        if run and not (capitalised and _joins(text, run[-1][1], start)) and word not in _LINKS:
            yield from _proper_name(text, run)
            run = []
        if not plain and _IDENTIFIER.search(word):
            yield start, word
        if capitalised:
            run.append((start, end))
    if run:
        yield from _proper_name(text, run)


def _joins(text: str, end: int, start: int) -> bool:
    gap = text[end:start]
    return gap == " " or (gap.startswith(" ") and gap.endswith(" ") and gap[1:-1] in _LINKS)


def _proper_name(text: str, run: list[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    start, end = run[0]
    if _starts_sentence(text, start):
        first = text[start:end]
        if len(run) == 1:
            if first.lower() in _COMMON_SUBJECTS or not _SAID_OF_PEOPLE.match(text, end):
                return
        elif _IDENTIFIER.search(text[slice(*run[1])]) or first.endswith(("ing", "ed", "ly")):
            start = run[1][0]  # "Restart AuthService", "Leaving New York"
    yield start, text[start : run[-1][1]]


def _starts_sentence(text: str, position: int) -> bool:
    before = text[max(0, position - 20) : position].rstrip(" \t\"'“‘([*_#>-•–—")
    if before.endswith(".") and before[:-1].rpartition(" ")[2].lower() in _TITLES:
        return False
    # Amid Chinese, a capital can only be a name's.
    return not before or before[-1] in ".!?:…\n\r|"
