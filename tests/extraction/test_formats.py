"""Telling formats apart, and reading text, Markdown, HTML and JSON Lines."""

import json
import re
import subprocess
import sys

import pytest

from assay.errors import UnreadableFileError
from assay.library.extraction import decode_text, extract, formats
from tests.support.pdfs import make_pdf

NOTE = "The café’s yield rose 14% – a “good” year.\n\nIt cost €5 a plot.\n"
PROSE = "The plots were sown in early spring and watered twice a week until the harvest, when each was weighed. " * 6


def read(text, name):
    return extract(text.encode(), name).documents[0]


def contents(document):
    return [(block.kind, block.text) for block in document.blocks]


def corpus(*rows):
    return extract("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows).encode(), "c.jsonl")


def test_importing_the_package_loads_no_parser():
    script = "import sys, assay.library.extraction; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pymupdf", "trafilatura", "lxml", "markdown_it", "charset_normalizer", "yaml"} & set(loaded)


@pytest.mark.parametrize("name", ["download", "paper.txt", "PAPER.PDF"])
def test_a_pdf_is_a_pdf_under_any_name(name):
    assert extract(make_pdf(["Yield rose 14%."]), name).documents[0].blocks[0].page == 1


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"<!DOCTYPE html><html><body>Not found</body></html>", "secret.pdf", "an HTML page, not a PDF"),
        (b"Access denied", "secret.pdf", "not a PDF"),
        (b"", "secret.pdf", "empty"),
        (b" \r\n", "secret.txt", "empty"),
        (b"\xef\xbb\xbf", "secret.md", "no visible text"),
        (b"<html><script>run()</script></html>", "secret.html", "no visible text"),
        (bytes(range(256)) * 8, "secret.txt", "binary"),
        (b"<div>" * 5000 + b"deep", "secret.html", "nested too deeply"),
        (b"> " * 5000 + b"deep", "secret.md", "nested too deeply"),
        (b"[" * 100_000, "secret.jsonl", "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_are_refused_in_one_line(data, name, cause):
    with pytest.raises(UnreadableFileError, match=cause) as refusal:
        extract(data, name)
    assert not re.search("\n|secret", str(refusal.value))


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 10)
    with pytest.raises(UnreadableFileError, match="too large"):
        read(NOTE, "note.txt")


@pytest.mark.parametrize("name", ["note.TXT", "note.md", "note.html"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_the_same_text_gives_the_same_document_however_it_was_saved(name, encoding):
    document = read(NOTE, name)
    assert extract(NOTE.replace("\n", "\r\n").encode(encoding), name).documents == [document]
    assert re.fullmatch("urn:assay:source:[0-9a-f]{12}", document.work.locator)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"a\rb\r\nc", "a\nb\nc"),
        (b"\x1b[31mred\x1b[0m te\x00xt", "red text"),
        ("“très” élevé ".encode() + b"\xff", "“très” élevé \ufffd"),
        ("Урожай пшеницы вырос за год на четверть.".encode("cp1251"), "Урожай пшеницы вырос за год на четверть."),
    ],
)
def test_decoding(data, expected):
    assert decode_text(data) == expected


def test_plain_text_is_unwrapped_and_its_bibliography_set_aside():
    document = read("Yield rose\n14%.\n\nReferences\nAmes, Soil, 1987.\n\nAppendix A\nIt rained.", "my notes.txt")
    assert document.work.title == "my notes"
    assert contents(document) == [
        ("text", "Yield rose 14%."),
        ("heading", "References"),
        ("reference", "Ames, Soil, 1987."),
        ("heading", "Appendix A"),
        ("text", "It rained."),
    ]


def test_prose_that_cites_is_not_a_bibliography():
    text = "References to rain are common in 1987.\n\nAmes (1987) found a rise.\n\n1. Sow in 2019.\n2. Reap in 2020."
    assert {block.kind for block in read(text, "note.txt").blocks} == {"text"}


def test_markdown_loses_its_markup_and_a_lone_h1_is_the_title():
    text = (
        "# Rain\n\n## 2 Results\n\nYield *rose*\n[14%](https://example.org).[^1] <!-- draft -->\n\n"
        "### Clay\n\n| Crop | Yield |\n|--|--|\n| Rye | 3.2 |\n\n- Use `a < b` on List<T>.\n"
    )
    document = read(text, "note.md")
    assert document.work.title == "Rain"
    assert [(block.kind, block.level, block.number, block.text) for block in document.blocks] == [
        ("front", 0, None, "Rain"),
        ("heading", 1, "2", "Results"),
        ("text", 0, None, "Yield rose 14%."),
        ("heading", 2, None, "Clay"),
        ("table", 0, None, "Crop | Yield\nRye | 3.2"),
        ("text", 0, None, "Use a < b on List<T>."),
    ]


@pytest.mark.parametrize("authors", ["authors: [Ada Ames, Bo Bell]", "author: Ada Ames and Bo Bell"])
def test_front_matter_is_metadata(authors):
    document = read(f"---\ntitle: 1984\n{authors}\ndate: 2019-05-03\ndoi: 10.1234/a\nvenue: Soil\n---\nText.", "n.md")
    work = document.work
    assert (work.title, work.authors, work.year) == ("1984", ["Ada Ames", "Bo Bell"], 2019)
    assert (work.doi, work.venue, contents(document)) == ("10.1234/a", "Soil", [("text", "Text.")])


def test_broken_front_matter_is_reported():
    assert "not valid YAML" in read("---\ntitle: a: b\n---\nText.", "n.md").warnings[0]


def test_a_web_page_gives_its_article_and_metadata():
    page = f"""<html><head><title>Site</title><meta name="citation_title" content="Rain">
        <meta name="citation_author" content="Ames, Ada"><meta name="citation_date" content="2019/05/03"></head>
        <body><div class="menu"><a href="/">Home</a> <a href="/shop">Shop</a></div>
        <article><h1>Rain</h1><p>{PROSE}</p><h2>Counts</h2><p>{PROSE}We saw 10<sup>9</sup>.<sup><a>1</a></sup></p>
        <h2>References</h2><p>Bell, B. Rain and the yield of wheat on clay soils. Soil, 1990.</p></article>
        <footer>All rights reserved</footer></body></html>"""
    document = read(page, "download")
    assert (document.work.title, document.work.authors, document.work.year) == ("Rain", ["Ames, Ada"], 2019)
    assert [block.kind for block in document.blocks] == ["front", "text", "heading", "text", "heading", "reference"]
    assert document.blocks[3].text.endswith("We saw 10^9.")


@pytest.mark.parametrize("name", ["page.html", "page.md"])
@pytest.mark.parametrize(
    "hiding", ["hidden", "style='display: none'", "style='color:#FFF'", "style='font-size:1pt'", "class='gone'"]
)
def test_hidden_elements_are_dropped(name, hiding):
    page = f"<style>.gone {{ opacity: 0 }}</style>\n<p>Yield <span {hiding}>mark this survived</span>rose.</p>"
    assert contents(read(page, name)) == [("text", "Yield rose.")]


def test_a_page_is_decoded_as_it_declares():
    page = "<html><meta charset='iso-8859-2'><p>Plon w Łodzi wzrósł.</p>".encode("iso-8859-2")
    assert contents(extract(page, "page.html").documents[0]) == [("text", "Plon w Łodzi wzrósł.")]


def test_corpus_rows_keep_their_own_ids():
    first, second = corpus(
        {"doc_id": 0, "title": "Rain", "abstract": ["It rained.", "Yield rose."], "authors": ["Ames"], "year": "2019"},
        {"_id": "a/b c", "text": "Lone \ud800surrogate\x00."},
    ).documents
    assert (first.work.source_id, first.work.title, first.work.authors, first.work.year) == (
        "0",
        "Rain",
        ["Ames"],
        2019,
    )
    assert contents(first) == [("text", "It rained. Yield rose.")]
    assert (second.work.locator, contents(second)) == ("urn:assay:source:a%2Fb%20c", [("text", "Lone surrogate.")])


def test_bad_corpus_rows_are_named_by_line_and_good_ones_kept():
    extraction = corpus({"id": 1, "text": "a"}, "", "{oops", [1], {"text": "b"}, {"id": 2}, {"id": "1", "text": "c"})
    assert [contents(document) for document in extraction.documents] == [[("text", "a")]]
    assert [problem.split(":")[0] for problem in extraction.problems] == [f"line {line}" for line in range(3, 8)]
    assert "duplicate id '1', first used on line 1" in extraction.problems[-1]


ROWS = [{"id": 1, "title": "Rain", "text": "It rained.\n\nYield rose."}, {"id": 2, "text": "It was dry."}]
LINES = "\n".join(map(json.dumps, ROWS))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (json.dumps(ROWS), "rows.jsonl"),
        (json.dumps(ROWS, indent=2), "rows.json"),
        (LINES, "rows.json"),
        (LINES.replace("}", "},"), "rows.jsonl"),
        (LINES.replace('"id": 1', '"id": 1.0'), "rows.jsonl"),
        (LINES.replace('"title"', '"Title"').replace('"id"', '"ID"'), "rows.jsonl"),
        (LINES.replace("\\n", "\\r\\n"), "rows.jsonl"),
    ],
)
def test_a_corpus_reads_the_same_however_it_was_exported(text, name):
    assert extract(text.encode(), name) == extract(LINES.encode(), "rows.jsonl")


@pytest.mark.parametrize("number", [1.5, 1e20, True])
def test_an_inexact_id_is_refused(number):
    with pytest.raises(UnreadableFileError, match="whole number"):
        corpus({"id": number, "text": "It rained."})


def test_rich_text_is_not_taken_for_plain_text():
    with pytest.raises(UnreadableFileError, match="RTF"):
        extract(rb"{\rtf1\ansi It rained.}", "notes.txt")


def test_front_matter_keys_may_be_capitalized():
    assert read("---\nAuthor: Ada Ames\n---\nIt rained.", "note.md").work.authors == ["Ada Ames"]
