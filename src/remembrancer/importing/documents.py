"""Reads PDF, Word and HTML files as notes, with the libraries of the `documents` extra."""

import io
import logging
import re
import zipfile
from importlib.util import find_spec

from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.importing import files, limits
from remembrancer.importing.files import File
from remembrancer.importing.notes import Note
from remembrancer.limits import CONTENT_CHARACTERS

NAME = "documents"
SUFFIXES = frozenset({".pdf", ".docx", ".html", ".htm"})
NEEDS_EXTRA = (
    "PDF, Word and HTML files, which need the `documents` extra; "
    'install Remembrancer again from its folder, as in: uv tool install ".[documents]"'
)

_LIBRARIES = ("pypdf", "mammoth", "markdownify", "bs4")
_NOT_THE_TEXT = ("title", "script", "style", "template", "noscript", "nav", "svg", "img")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n){2,}")


def can_be_read() -> bool:
    return all(map(find_spec, _LIBRARIES))


def read(file: File) -> Note:
    data = file.read(limits.DOCUMENT_BYTES)
    kind, reader = {".pdf": ("PDF", _pdf), ".docx": ("Word", _word)}.get(file.suffix, ("HTML", _html))
    try:
        note = reader(data)
    except InvalidInput:
        raise
    # These libraries meet a damaged file with errors of every kind.
    except Exception as error:
        raise InvalidInput(f"it is damaged, locked or not a {kind} file ({str(error)[:100]}).") from None
    if not note.body:
        raise InvalidInput("it holds no text. If it is a scan or a picture, run text recognition (OCR) on it first.")
    return note


def _pdf(data: bytes) -> Note:
    import pypdf

    # It warns of every flaw that it works around.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidInput("it is locked with a password. Save a copy without one.")
    pages, length = [], 0
    for page in reader.pages:
        pages.append(page.extract_text().strip())
        if (length := length + len(pages[-1])) > CONTENT_CHARACTERS:
            raise TooLarge(f"its text is over {CONTENT_CHARACTERS:,} characters. Split it into smaller files.")
    return Note("\n\n".join(filter(None, pages)))


def _word(data: bytes) -> Note:
    import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        if sum(part.file_size for part in parts.infolist() if "/media/" not in part.filename) > limits.DOCUMENT_BYTES:
            raise TooLarge(f"it unpacks to over {limits.DOCUMENT_BYTES:,} bytes. Split it into smaller files.")
    converted = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: [], external_file_access=False)
    return _from_markup(converted.value)


def _html(data: bytes) -> Note:
    from bs4.dammit import EncodingDetector

    return _from_markup(files.as_text(data, EncodingDetector.find_declared_encoding(data, is_html=True)))


def _from_markup(markup: str) -> Note:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(markup, "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for element in page.find_all(_NOT_THE_TEXT):
        element.decompose()
    converter = MarkdownConverter(
        heading_style="ATX", strip=["a"], escape_asterisks=False, escape_underscores=False, table_infer_header=True
    )
    return Note(_BLANK_LINES.sub("\n\n", converter.convert_soup(page)).strip(), {"title": title} if title else {})
