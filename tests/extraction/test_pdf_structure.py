"""A PDF's metadata, headings, tables and bibliography, and the PDFs that are refused."""

import pymupdf
import pytest

from assay.errors import UnreadableFileError
from assay.library.extraction import extract
from assay.library.extraction.pdf import reader
from tests.support.pdfs import Pdf, make_pdf

PROSE = (
    "The plots were sown in early spring and watered twice a week until the harvest, when every plant was cut, "
    "dried and weighed by two people who did not know which treatment it had been given."
)
ENTRIES = [
    "[1] A. Ames. Clay soils of the north. Soil, 1987. doi:10.0000/a",
    "[2] B. Bell. Rain and the yield of wheat. Soil, 1990.",
    "[3] C. Cole. A history of the plough. Farm Press, 2001.",
]


def read(pdf, name="paper.pdf"):
    return extract(pdf if isinstance(pdf, bytes) else pdf.save(), name).documents[0]


def texts(document, kind):
    return [block.text for block in document.blocks if block.kind == kind]


def outline(document):
    return [(block.level, block.number, block.text) for block in document.blocks if block.kind == "heading"]


def test_the_first_page_gives_title_authors_year_and_doi():
    pdf = Pdf()
    pdf.document.set_metadata({"title": "Microsoft Word - final.docx", "author": "Office User"})
    sheet = pdf.sheet().title("Rain and the Yield of Wheat on the Clay Soils of the North")
    sheet.lines("Ada Ames, Bo van Bell and Cy Cole", size=11).lines("University of Leeds", size=9)
    sheet.heading("Abstract").paragraph(PROSE)
    sheet.put("Published 3 May 2019. doi:10.1234/soil.5.", y=750, size=8)
    document = read(pdf)

    work = document.work
    assert work.title == "Rain and the Yield of Wheat on the Clay Soils of the North"
    assert (work.authors, work.year, work.doi) == (["Ada Ames", "Bo van Bell", "Cy Cole"], 2019, "10.1234/soil.5")
    assert [block.kind for block in document.blocks[:5]] == ["front", "front", "front", "heading", "text"]
    assert outline(document) == [(2, None, "Abstract")]


@pytest.mark.parametrize(("arxiv_id", "year"), [("2101.00001", 2021), ("hep-th/9901001", 1999)])
def test_the_margin_stamp_gives_the_arxiv_id_and_the_year_first_posted(arxiv_id, year):
    document = read(make_pdf([PROSE], stamp=f"{arxiv_id}v3"))
    work = document.work
    assert (work.source_id, work.arxiv_id, work.version, work.year) == (arxiv_id, arxiv_id, "v3", year)
    assert work.locator == f"https://arxiv.org/abs/{arxiv_id}v3"
    assert [block.text for block in document.blocks] == [PROSE]


def test_an_inline_bibliography_gives_neither_evidence_nor_metadata():
    page = "Yield rose 14%. References: Ames 1987, doi:10.0000/a, arXiv:2101.00001v1 [cs.CL]."
    document = read(make_pdf([page]), "field notes.pdf")
    assert texts(document, "text") == ["Yield rose 14%."]
    assert texts(document, "reference") == [page.removeprefix("Yield rose 14%. ")]
    work = document.work
    assert (work.title, work.doi, work.year, work.arxiv_id) == ("field notes", None, None, None)


def test_a_figures_large_label_is_not_the_title():
    pdf = Pdf()
    sheet = pdf.sheet().title("Rain and the Yield of Wheat")
    sheet.lines("Ada Ames and Cy Cole", size=11).lines("ames@leeds.example", size=9)
    sheet.lines("Wheat Field", size=26, font="hebo").heading("Abstract").paragraph(PROSE)
    assert read(pdf).work.title == "Rain and the Yield of Wheat"


def test_a_short_statement_under_the_title_is_evidence():
    document = read(make_pdf(["Yield rose 14%"], title="Field Notes"))
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("front", "Field Notes"),
        ("text", "Yield rose 14%"),
    ]


def test_numbered_headings_get_levels_and_an_appendix_stays_evidence():
    pdf = Pdf()
    sheet = pdf.sheet().title("Rain and Wheat")
    sheet.heading("1 Why Rain").paragraph(PROSE).heading("1.1 Clay", size=10).paragraph(PROSE)
    sheet.heading("2 A Dry Year").paragraph(PROSE).heading("References").lines(*ENTRIES)
    sheet.heading("A     Raw Weights").paragraph(PROSE)
    document = read(pdf)
    assert outline(document) == [
        (1, "1", "Why Rain"),
        (2, "1.1", "Clay"),
        (1, "2", "A Dry Year"),
        (1, None, "References"),
        (1, "A", "Raw Weights"),
    ]
    assert texts(document, "reference") == ENTRIES
    assert texts(document, "text") == [PROSE] * 4
    assert document.work.doi is None


def test_unnumbered_headings_are_ranked_by_their_type():
    pdf = Pdf()
    sheet = pdf.sheet().title("Rain and Wheat").paragraph(PROSE)
    for heading, size in [("Wet Years", 14), ("Clay", 11), ("Sand", 11), ("A Dry Year", 14)]:
        sheet.heading(heading, size).paragraph(PROSE)
    assert outline(read(pdf)) == [(1, None, "Wet Years"), (2, None, "Clay"), (2, None, "Sand"), (1, None, "A Dry Year")]


def test_the_outline_finds_headings_that_look_like_text():
    pdf = Pdf()
    pdf.sheet().lines("Wet years").paragraph(PROSE).lines("Clay").paragraph(PROSE).lines("Dry years").paragraph(PROSE)
    pdf.document.set_toc([[1, "Wet years", 1], [2, "Clay", 1], [1, "Dry years", 1]])
    assert outline(read(pdf)) == [(1, None, "Wet years"), (2, None, "Clay"), (1, None, "Dry years")]


def test_a_letter_runs_its_headings_into_the_text():
    pdf = Pdf()
    sheet = pdf.sheet().paragraph(PROSE)
    for heading in ("Wet years", "Dry years"):
        sheet.put("The plots were sown in spring.", sheet.put(f"{heading}.- ", font="heit"))
        sheet.y += 24
    document = read(pdf)
    assert outline(document) == [(1, None, "Wet years"), (1, None, "Dry years")]
    assert texts(document, "text") == [PROSE, *["The plots were sown in spring."] * 2]


def test_a_table_of_contents_is_not_evidence():
    pdf = Pdf()
    pdf.sheet().heading("Contents").table(["1 Wet Years", "2"], ["2 Dry Years", "2"])
    pdf.sheet().heading("1 Wet Years").paragraph(PROSE).heading("2 Dry Years").paragraph(PROSE)
    document = read(pdf)
    assert {block.kind for block in document.blocks if block.page == 1} == {"front"}
    assert document.work.title == "paper"
    assert outline(document) == [(1, "1", "Wet Years"), (1, "2", "Dry Years")]


def test_an_unheaded_bibliography_is_found():
    document = read(make_pdf([PROSE, "\n".join(ENTRIES)]))
    assert (texts(document, "text"), texts(document, "reference")) == ([PROSE], ENTRIES)


@pytest.mark.parametrize("caption_first", [True, False])
def test_a_table_is_kept_by_row_with_its_caption_and_empty_cells(caption_first):
    rows = [["Crop", "2019", "2020"], ["Wheat", "4.1", "4.7"], ["Rye", "", "3.2"]]
    pdf = Pdf()
    sheet = pdf.sheet().paragraph(PROSE)
    if caption_first:
        sheet.lines("Table 1: Yield.").table(*rows)
    else:
        sheet.table(*rows).lines("Table 1: Yield.")
    sheet.paragraph(PROSE)
    before, table, after = read(pdf).blocks
    assert table.text == "Table 1: Yield.\nCrop | 2019 | 2020\nWheat | 4.1 | 4.7\nRye | | 3.2"
    assert (table.kind, table.header_lines, before.text, after.text) == ("table", 2, PROSE, PROSE)


def encrypted(**passwords):
    pdf = Pdf()
    pdf.sheet().paragraph(PROSE)
    return pdf.save(encryption=pymupdf.PDF_ENCRYPT_AES_256, **passwords)


def scanned():
    pdf = Pdf()
    pdf.scan()
    return pdf.save()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: encrypted(user_pw="secret"), "encrypted"),
        (scanned, "scanned"),
        (lambda: make_pdf([PROSE] * 3)[:-900], "truncated"),
        (lambda: b"%PDF-1.7\nnothing else", "truncated or damaged"),
        (lambda: make_pdf([""]), "no visible text"),
    ],
)
def test_each_unreadable_pdf_gets_its_own_message(build, cause, capfd):
    with pytest.raises(UnreadableFileError, match=cause):
        read(build())
    assert capfd.readouterr() == ("", "")


def test_an_owner_password_alone_does_not_stop_reading():
    assert texts(read(encrypted(owner_pw="secret")), "text") == [PROSE]


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    with pytest.raises(UnreadableFileError, match="too many pages"):
        read(make_pdf([PROSE] * 3))
