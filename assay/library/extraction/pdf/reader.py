"""Opens a PDF and runs the steps that turn its pages into a document."""

import threading

import pymupdf

from assay.errors import UnreadableFileError
from assay.library.extraction.limits import MAX_PAGES
from assay.library.extraction.pdf.floats import has_captions_above, mark_floats
from assay.library.extraction.pdf.flow import join_paragraphs, mark_footnotes, write_blocks
from assay.library.extraction.pdf.front import find_title, mark_contents, mark_title_block
from assay.library.extraction.pdf.furniture import drop_furniture
from assay.library.extraction.pdf.headings import OutlineEntry, mark_headings
from assay.library.extraction.pdf.layout import Body, Paragraph
from assay.library.extraction.pdf.metadata import read_metadata
from assay.library.extraction.pdf.order import reading_order
from assay.library.extraction.pdf.pages import Page, read_page
from assay.library.extraction.pdf.paragraphs import group_paragraphs
from assay.library.extraction.pdf.runins import split_run_in_headings
from assay.library.extraction.pdf.spelling import Vocabulary
from assay.library.extraction.records import build_document
from assay.schemas.sources import Document

_MUPDF_LOCK = threading.Lock()
_MUPDF_ERRORS = (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase)
_DAMAGED = "the PDF is truncated or damaged; download it again"

# MuPDF would print to standard output. What it cannot read is reported as an error or a warning instead.
pymupdf.TOOLS.mupdf_display_errors(False)


def read_pdf(data: bytes, name: str) -> Document:
    with _MUPDF_LOCK, _open(data) as pdf:
        pages = [_read_or_report(pdf, index) for index in range(pdf.page_count)]
        outline = [OutlineEntry(*entry) for entry in pdf.get_toc()]
        declared = pdf.metadata or {}
        is_truncated = pdf.is_repaired and b"%%EOF" not in data[-2048:]
    if is_truncated or not any(page.rows for page in pages):
        raise UnreadableFileError(_DAMAGED if is_truncated else _why_no_text(pages))
    warnings = [f"page {page.number}: {page.warning}" for page in pages if page.warning]

    first = next(page for page in pages if page.rows)
    printed_rows = first.rows
    body = Body.of([row for page in pages for row in page.rows])
    drop_furniture(pages, body)
    by_page = [group_paragraphs(reading_order(page), body) for page in pages]
    vocabulary = Vocabulary(row.text for page in by_page for paragraph in page for row in paragraph.rows)

    title = find_title(by_page[first.number - 1], body, declared.get("title") or "")
    byline = mark_title_block(by_page[first.number - 1], title)
    metadata = read_metadata(declared, pages[0], printed_rows, title, byline, vocabulary)
    paragraphs = _assign_roles(pages, by_page, body, outline)
    return build_document(write_blocks(join_paragraphs(paragraphs, body), vocabulary), metadata, name, warnings)


def _open(data: bytes) -> pymupdf.Document:
    try:
        pdf = pymupdf.open(stream=data, filetype="pdf")
        is_locked = pdf.needs_pass
        page_count = 0 if is_locked else pdf.page_count
    except _MUPDF_ERRORS as error:
        raise UnreadableFileError(_DAMAGED) from error
    if pdf.is_pdf and 0 < page_count <= MAX_PAGES:
        return pdf
    pdf.close()
    if is_locked:
        raise UnreadableFileError("the PDF is encrypted; save a copy without its password")
    if page_count > MAX_PAGES:
        raise UnreadableFileError(f"the PDF has too many pages ({page_count}, over {MAX_PAGES}); split it into parts")
    raise UnreadableFileError(_DAMAGED)


def _read_or_report(pdf: pymupdf.Document, index: int) -> Page:
    try:
        return read_page(pdf[index])
    except _MUPDF_ERRORS:
        return Page(index + 1, width=1, height=1, warning="damaged; download the file again")


def _why_no_text(pages: list[Page]) -> str:
    if any(page.is_scan for page in pages):
        return "the PDF is scanned and has no text; run OCR on it first, for example with ocrmypdf"
    if warning := next((page.warning for page in pages if page.warning), None):
        return f"no page of the PDF can be read: {warning}"
    return "the PDF has no visible text; if its pages are drawings or pictures, run OCR on it first"


def _assign_roles(
    pages: list[Page], by_page: list[list[Paragraph]], body: Body, outline: list[OutlineEntry]
) -> list[Paragraph]:
    everything = [paragraph for page in by_page for paragraph in page]
    mark_contents(everything)
    mark_headings(everything, body, outline)
    captions_above = has_captions_above(by_page, body)
    paragraphs = []
    for page, group in zip(pages, by_page, strict=True):
        paragraphs += mark_floats(group, body, captions_above)
        mark_footnotes(group, body)
        if page.sideways:
            paragraphs.append(Paragraph(page.sideways, role="label"))
    return split_run_in_headings(paragraphs)
