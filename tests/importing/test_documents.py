"""PDF, Word and HTML files, and the report on files that are not read."""

import io

import pypdf
import pytest
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from remembrancer.errors import InvalidInput
from remembrancer.importing import documents
from tests.support.exports import bring, stored, texts, upload, write, zipped
from tests.support.home import NO_MODEL


def pdf(text, password=None):
    writer = pypdf.PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    drawing = ContentStream(None, writer)
    drawing.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
    page.replace_contents(drawing)
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def word(text):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{space}"><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>'
    return zipped({"word/document.xml": body})


def test_documents_become_notes_that_know_their_path(local, tmp_path):
    page = (
        '<meta charset="gbk"><title>租约</title><nav>Home</nav><script>x()</script><p>Rent_due: <a href="/a">一号</a>'
    )
    paths = [
        write(tmp_path / "in/Boiler.pdf", pdf("Service it in May.")),
        write(tmp_path / "in/Will.docx", word("Zoë gets the piano.")),
        write(tmp_path / "in/page.html", page.encode("gbk")),
    ]

    assert bring(local, tmp_path / "in").errors == []
    assert texts(local) == ["Boiler\n\nService it in May.", "Will\n\nZoë gets the piano.", "租约\n\nRent_due: 一号"]
    assert [each.metadata["path"] for each in stored(local)] == list(map(str, paths))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(""), "text recognition"),
        ("a.pdf", pdf("Private", "letmein"), "password"),
        ("a.pdf", pdf("Cut short")[:200], "damaged"),
        ("a.docx", b"Plain text", "not a Word file"),
        ("a.xlsx", zipped({"xl/workbook.xml": "<a/>"}), "save them as CSV"),
    ],
    ids=range(5),
)
def test_a_document_that_gives_no_text_is_an_error(local, name, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        upload(local, data, name)


def test_without_the_extra_the_report_says_how_to_get_it(local, monkeypatch):
    monkeypatch.setattr(documents, "find_spec", lambda name: None)

    [(reason, paths)] = upload(local, zipped({"a.md": "A note", "b.pdf": pdf("Text")})).unread.items()

    assert ".[documents]" in reason and paths[0].endswith("b.pdf")
    for name, data in [("b.pdf", pdf("Text")), ("b.zip", zipped({"b.pdf": pdf("Text")}))]:
        with pytest.raises(InvalidInput, match=r"\.\[documents\]"):
            upload(local, data, name)


def test_the_command_names_every_file_that_it_did_not_read(sqlite_home, tmp_path):
    folder = tmp_path / "in"
    write(folder / "a.md", "A note")
    write(folder / ".obsidian/app.json", {})
    unread = {"b.png": b"\x89PNG", "c.json": {"name": "x"}, "d.doc": b"old", "old.zip": zipped({"a.md": "Stale"})}
    paths = [folder / ".obsidian", *(write(folder / name, data) for name, data in unread.items())]

    done = sqlite_home.run("import", folder, **NO_MODEL)

    assert "Stored memories: 1\n" in done.stdout and done.stdout.count("Not read (1): ") == 5
    assert all(f"\n  {path}\n" in done.stdout for path in paths)
