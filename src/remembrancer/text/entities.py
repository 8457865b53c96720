"""Find the names in a text by how they are written."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from remembrancer.text import chinese_names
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
TITLE = regex.compile(r"(?:Mrs?|Ms|Mx|Dr|Prof|St)\b\.? ")
_TITLE_BEFORE = regex.compile(rf"\b{TITLE.pattern}$")
_TITLES = frozenset({"mr", "mrs", "ms", "mx", "dr", "prof", "st"})
_LINKS = frozenset({"of", "de", "del", "da", "van", "von", "der", "bin", "al"})
_CAPITALISED_WORDS = """
monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays sundays
january february march april may june july august september october november december today yesterday tomorrow tonight
last next every ok okay lol omg btw fyi asap pm todo hi hey hello dear thanks thank yes yeah yep oh wow well sorry
alright aww awesome bye cool haha always even maybe really
please congrats good great nice sure user assistant ask tell call met meet use saw love loved visit visited see let try
"""
_NOT_NAMES = STOP_WORDS | _TITLES | frozenset(_CAPITALISED_WORDS.split())
# What follows the subject of a sentence: a possessive, a second subject, an auxiliary, or a verb's ending.
_AFTER_SUBJECT = regex.compile(
    r"""['’]s[ ] | ,[ ](?:my|our|the)\b | [ ]\( | [ ]and[ ](?:I\b|\p{Lu}|the[ ]user)
      | [ ](?:\p{Ll}+ly[ ]|(?:also|just|now|still|never|always)[ ])?
        (?:\p{Ll}+(?:s|ed|n['’]t)|had|did|will|can|cannot|would|got|went|said|told|gave|took|made|left)\b""",
    regex.VERBOSE,
)
_PRONOUN = regex.compile(r"(?:every|some|any|no)(?:one|body|thing)|one|people", regex.IGNORECASE)
_ARTICLE = regex.compile(r"\b(?:an?|the|this|each|every) $", regex.IGNORECASE)
# Judged topics, which say how to read a capital that form alone leaves open.
ABOUT_PEOPLE = ("people", "pets")
_ABOUT_CODE = ("tech", "project")


class Name(NamedTuple):
    start: int
    text: str
    # False where only the store or the topic can tell, as for a capital that opens a sentence.
    is_sure: bool = True

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_entities(text: str, known: Iterable[str] = (), topic: str | None = None) -> list[str]:
    """The distinct names in a text, as written and in order, and then the `known` words that it mentions."""
    written = [(each.start, each.text) for each in written_names(text) if _counts(text, each, topic)]
    folded = entity_key(text)
    names = [name for _, name in sorted([*written, *_quoted(text)]) if len(name) <= _LONGEST]
    names += [name for name in known if _holds(folded, entity_key(name))]
    distinct: dict[str, str] = {}
    for name in names:
        distinct.setdefault(entity_key(name), name)
    return list(distinct.values())


def written_names(text: str) -> list[Name]:
    """In order, all that may be a name and is not in quotation marks."""
    # The capitals in a title are not names of their own.
    in_titles = {start + index for start, term in _quoted(text) if term[0].isupper() for index in range(len(term))}
    chinese = (Name(*each) for each in chinese_names.find(text))
    return sorted(each for each in (*_names(text), *chinese) if each.start not in in_titles)


def is_subject(text: str, name: Name) -> bool:
    """Whether a sentence opens with the name, and goes on to say something of it."""
    if _SPACED_LETTER.match(name.text):
        after = _AFTER_SUBJECT.match(text, name.end) if _starts_sentence(text, name.start) else None
        # "Two sons." says no more than "Priya sings.", so a lone capital needs more to follow.
        return after is not None and (name.is_sure or not text.startswith((".", "!", ","), after.end()))
    return not text[name.start - 1 : name.start].isalnum()


def is_identifier(word: str) -> bool:
    return _IDENTIFIER.search(word) is not None


def _counts(text: str, name: Name, topic: str | None) -> bool:
    if not name.is_sure:
        return topic in ABOUT_PEOPLE and is_subject(text, name)
    # In talk of code, "the Handler" is a kind of thing, while "Redis" is a name.
    is_plain = name.text.isalpha() and not is_identifier(name.text)
    return not (topic in _ABOUT_CODE and is_plain and _ARTICLE.search(text[max(name.start - 7, 0) : name.start]))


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


def _names(text: str) -> Iterator[Name]:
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
            yield Name(start, word)
        if capitalised:
            run.append((start, end))
    if run:
        yield from _proper_name(text, run)


def _joins(text: str, end: int, start: int) -> bool:
    gap = text[end:start]
    return gap == " " or (gap.startswith(" ") and gap.endswith(" ") and gap[1:-1] in _LINKS)


def _proper_name(text: str, run: list[tuple[int, int]]) -> Iterator[Name]:
    start, end = run[0]
    first, is_sure = text[start:end], True
    if title := _TITLE_BEFORE.search(text, max(start - 7, 0), start):
        start = title.start()
    elif _starts_sentence(text, start):
        if _PRONOUN.fullmatch(first):
            return
        if len(run) == 1:
            is_sure = False
        elif _IDENTIFIER.search(text[slice(*run[1])]) or first.endswith(("ing", "ed")):
            start = run[1][0]  # "Restart AuthService", "Leaving New York"
    yield Name(start, text[start : run[-1][1]], is_sure)


def _starts_sentence(text: str, position: int) -> bool:
    before = text[max(0, position - 20) : position].rstrip(" \t\"'“‘([*_#>-•–—")
    if before.endswith(".") and before[:-1].rpartition(" ")[2].lower() in _TITLES:
        return False
    # Amid Chinese, a capital can only be a name's.
    return not before or before[-1] in ".!?:…\n\r|"
