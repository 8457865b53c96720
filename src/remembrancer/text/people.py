"""Whom a sentence speaks of, by name or by role, as far as its form tells."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from remembrancer.records.graph import Basis
from remembrancer.text import chinese_names, roles
from remembrancer.text.entities import TITLE, Name, entity_key, is_subject, written_names

_PERSONAL_NAME = regex.compile(
    r"(?:\p{Lu}[\p{Ll}\p{M}'’.-]+(?:\p{Lu}\p{Ll}+)?(?: \p{Ll}{2,3})?(?: |$)){1,4}|\p{Han}{2,4}"
)
_HAN = regex.compile(r"\p{Han}+")
# Up to two words that describe: "my younger sister", but not "my trip with friends".
_DESCRIBED = r"(?:(?!(?:an?|the|and|or|of|with|for|to|is|was|has|his|her|their|my|old|former|late) )[\p{Ll}\d-]+ ){0,2}"
_MINE = regex.compile(
    rf"(?:\b(?i:my|our|(?:the )?user['’]s) {_DESCRIBED}|(?:我们?|用户|用戶)家?的?(?:最好的|[大二三小老亲])?)$"
)
_THEIRS = regex.compile(
    rf"(?:\b(?:his|her|their|(?:ha(?:ve|s)|got|adopted) an?) {_DESCRIBED}"
    rf"|[有养了][一两]?[个只条位]\p{{Han}}{{0,2}}|已故的)$"
)
_OWNED = regex.compile(rf"['’]s {_DESCRIBED}|的")
_GIVES_NAME = regex.compile(
    r",? \(?|(?:,| is|, who is)? (?:called|named) |['’]s name is |[，,]?的?(?:名字是|(?:小?名字?)?叫[做作]?)|"
)
_IS = regex.compile(r" is |是")
_IS_MY = regex.compile(r"(?: is|,) | \(|是")
_NAMED_FIRST = regex.compile(r"的\p{Han}{0,2}?(?P<term>[猫貓狗])")
_OWN_NAME = regex.compile(
    r"(?:\b(?i:(?:my|user['’]s) (?:full |first )?name is|(?:I am|I['’]m|user is) (?:called|named)"
    r"|call me|user goes by) |(?:我|用户|用戶)的?(?:名字是|(?:名字?)?叫))$"
)
_MAYBE_OWN_NAME = regex.compile(r"(?:^|[.!“] ?|, )(?:I am|I['’]m|The user is) $")
# What stands before and after the name of someone whom the user has left. "Broke up the fight" is something else.
_BROKE_UP = r"(?:(?:have|just|finally) )*(?:broken? up|split up|(?:got )?divorced)"
_PARTINGS = [
    (regex.compile(before), regex.compile(after))
    for before, after in (
        (r"(?:^|[.!“] ?|, )$", rf" and (?:I|the user) {_BROKE_UP}\b(?! (?:the|an?|our|into|to|for)\b)"),
        (rf"(?:^|[.!“] ?|, )(?:I|The user) {_BROKE_UP} (?:with|from) $", r"(?!['’])"),
        (r"(?:我|用户|用戶)[和跟与]$", r"(?:已经)?(?:分手|离婚|離婚)了"),
    )
]
_REACH = 60


class Spoken(NamedTuple):
    """Someone who is spoken of. The fields are among those of `records.graph.Naming`."""

    name: str
    role: str = ""
    owner: str = ""
    basis: Basis = "named"


def person_key(name: str) -> str:
    return entity_key(name).replace(".", "")


def short_name(name: str) -> str:
    """The key of what someone may be called for short: "priya" for Priya Nair, and "okoro" for Dr Okoro."""
    words = person_key(name).split() or [""]
    return words[-1] if TITLE.match(name.title()) else chinese_names.given_name(words[0])


def possible_shorts(text: str) -> set[str]:
    """Every stretch of Chinese in the text that could be a short name."""
    runs = _HAN.findall(text)
    return {run[at : at + size] for run in runs for size in (2, 3, 4) for at in range(len(run) - size + 1)}


def spoken_of(text: str, known: Iterable[str] = ()) -> list[Spoken]:
    """`known` are Chinese names from elsewhere, which count wherever they stand."""
    names = _names(text, known)
    found, placed = [], set()
    for name, spoken in _with_roles(text, names):
        found.append(spoken)
        placed.add(name)
    for name in (each for each in names if each not in placed):
        before = text[max(name.start - _REACH, 0) : name.start]
        if _OWN_NAME.search(before):
            found.append(Spoken(name.text, roles.SELF, basis="stated"))
        elif _MAYBE_OWN_NAME.search(before) and not text.startswith(("'", "’"), name.end):
            found.append(Spoken(name.text, roles.SELF, basis="stated" if " " in name.text else "likely"))
        elif any(opening.search(before) and rest.match(text, name.end) for opening, rest in _PARTINGS):
            found.append(Spoken(name.text, "ex", basis="stated"))
        elif (TITLE.match(name.text) and not name.text.startswith("St")) or chinese_names.HONORIFIC.search(name.text):
            found.append(Spoken(name.text, basis="stated"))
        elif is_subject(text, name):
            found.append(Spoken(name.text, basis="subject"))
        else:
            found.append(Spoken(name.text, basis="named" if name.is_sure else "doubtful"))
    return list(dict.fromkeys(found))


def _names(text: str, known: Iterable[str]) -> list[Name]:
    names = []
    for name in written_names(text):
        first, _, rest = name.text.partition(" ")
        if not roles.role_of(first):
            names.append(name)
        elif rest:
            names.append(Name(name.start + len(first) + 1, rest))  # "Uncle Bartek"
    names = [each for each in names if _PERSONAL_NAME.fullmatch(each.text)]
    for word in sorted(known, key=lambda word: (-len(word), word)):
        if (at := text.find(word)) >= 0 and not any(at < each.end and each.start < at + len(word) for each in names):
            names.append(Name(at, word))
    return sorted(names)


def _with_roles(text: str, names: list[Name]) -> Iterator[tuple[Name | None, Spoken]]:
    for term in roles.TERM.finditer(text):
        if (owned := _owner(text, term, names)) is None:
            continue
        (owner, start), role = owned, roles.role_of(term["term"])
        name, basis = _bearer(text, start, term.end(), names)
        if name:
            yield name, Spoken(name.text, role, owner, basis)
        # "My friends" are no one in particular.
        if basis != "stated" and term[0] == term["term"]:
            yield None, Spoken("", role, owner)
    for name in names:
        if "叫" in text[name.start - 1 : name.start] and (pet := _NAMED_FIRST.match(text, name.end)):
            yield name, Spoken(name.text, roles.role_of(pet["term"]), basis="stated")


def _owner(text: str, term: regex.Match[str], names: list[Name]) -> tuple[str, int] | None:
    """Whose sister it is and where the phrase begins, or None if the form does not tell."""
    start, earlier = term.start(), [each for each in names if each.end <= term.start()]
    if mine := _MINE.search(text, max(start - _REACH, 0), start):
        return "", mine.start()
    if earlier and _OWNED.fullmatch(text, earlier[-1].end, start):
        return short_name(earlier[-1].text), earlier[-1].start
    theirs = _THEIRS.search(text, max(start - _REACH, 0), start)
    # "Her husband" is the user's only while no one else has come up.
    if theirs and not any(each.end <= theirs.start() for each in earlier) and not roles.TERM.search(text, 0, start):
        return "", start
    # As in "Mum is ill" and "和妈妈吃饭", where the owner goes without saying.
    is_bare = not text[:start].strip() or term[0][0].isupper() or text[start - 1] in "，。：“和与跟给陪带帮"
    return ("", start) if is_bare else None


def _bearer(text: str, start: int, end: int, names: list[Name]) -> tuple[Name | None, Basis]:
    """The name that the phrase from `start` to `end` belongs to."""
    is_possessive = text.startswith(("'", "’", "的"), end)
    for name in names:
        if name.start >= end and _GIVES_NAME.fullmatch(text, end, name.start):
            # "Saw my sister, Tom drove" only sets two people side by side.
            is_next_clause = text[end] == "," and regex.match(r" \p{Ll}", text, pos=name.end)
            if not is_next_clause:
                return name, "stated" if name.is_sure else "likely"
        if name.start >= end and _IS.fullmatch(text, end, name.start) and not text.startswith(("'", "’"), name.end):
            return name, "stated" if " " in name.text or (name.is_sure and _HAN.match(name.text)) else "likely"
        if name.end <= start and not is_possessive and _IS_MY.fullmatch(text, name.end, start):
            # "In Porto, my sister works" is no apposition.
            goes_on = text[name.end] == "," and regex.match(r" \p{L}", text, pos=end)
            if not goes_on:
                return name, "stated"
    return None, "named"
