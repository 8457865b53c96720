"""An assistant's Markdown as HTML. Raw HTML stays text, no picture loads, and links lead only to the web or mail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

# A page holds a hundred replies, so a pasted book is not parsed.
_LONGEST = 20_000
_FOLDED_FROM, _OPENING_LINES = 1_200, 8
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _LINKABLE.match(url) is not None


_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")


class Rendered(NamedTuple):
    opening: Markup
    # Of a long reply, what is folded away.
    rest: Markup


def rendered(text: str) -> Rendered:
    if len(text) > _LONGEST:
        paragraph = Markup('<p class="text">{}</p>')
        return Rendered(paragraph.format(escape(text[:_FOLDED_FROM])), paragraph.format(escape(text[_FOLDED_FROM:])))
    tokens = _parser.parse(text)
    for token in _flat(tokens):
        _tame(token)
    blocks = (at for at, each in enumerate(tokens) if each.level == 0 and each.map and each.map[0] >= _OPENING_LINES)
    cut = next(blocks, len(tokens)) if len(text) > _FOLDED_FROM else len(tokens)
    return Rendered(
        *(Markup(_parser.renderer.render(part, _parser.options, {})) for part in (tokens[:cut], tokens[cut:]))
    )


def plain(text: str) -> str:
    """Its words without the marks, for an excerpt."""
    words = (
        token.content if token.type in ("text", "code_inline", "fence", "code_block") else " " * _parts_words(token)
        for token in _flat(_parser.parse(text[:_LONGEST]))
    )
    return " ".join("".join(words).split())


def _parts_words(token: Token) -> bool:
    return token.block or token.type.endswith("break")


def _flat(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _tame(token: Token) -> None:
    if token.type == "link_open":
        token.attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
    elif token.type.startswith("heading_"):
        # They are not headings of the page.
        token.tag = "h4"
    elif style := token.attrs.pop("style", None):
        # A cell's alignment. The page's policy allows no inline style.
        token.attrs["class"] = str(style).rpartition(":")[2]
