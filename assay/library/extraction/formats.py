"""Tells a file's format from its bytes, and hands it to that format's reader."""

import re
from pathlib import PurePath
from typing import Literal

from assay.errors import UnreadableFileError
from assay.library.extraction.limits import MAX_FILE_BYTES, MAX_MARKUP_BYTES, check_size
from assay.library.extraction.records import Extraction
from assay.library.extraction.text import decode_text, unicode_encoding

Format = Literal["pdf", "html", "markdown", "text", "corpus"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".text": "text",
    ".jsonl": "corpus",
    ".ndjson": "corpus",
}
SUFFIXES = frozenset(_FORMAT_OF_SUFFIX)

_HEAD_BYTES = 4096
_PDF_HEADER = re.compile(rb"\A\s*%PDF-|%PDF-\d\.\d\s*[\r\n](?:%.*\s*)?\d+ \d+ obj")
_HTML_PAGE = re.compile(r"\s*(?:(?><\?xml.*?>|<!--.*?-->)\s*)*<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"\s*<(?:h1|p|div|title|meta|script|article|main)[\s>]", re.IGNORECASE)
_JSON_RECORDS = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def extract(data: bytes, name: str) -> Extraction:
    """Reads a file in this process. PyMuPDF is not thread-safe, so PDFs take turns; `Extractor` reads them at once."""
    match detect_format(data, name):
        case "pdf":
            from assay.library.extraction.pdf.reader import read_pdf

            return Extraction([read_pdf(data, name)])
        case "html":
            from assay.library.extraction.webpage import read_html

            return Extraction([read_html(data, name)])
        case "markdown":
            from assay.library.extraction.markdown import read_markdown

            return Extraction([read_markdown(decode_text(data), name)])
        case "text":
            from assay.library.extraction.plain import read_plain_text

            return Extraction([read_plain_text(decode_text(data), name)])
        case "corpus":
            from assay.library.extraction.corpus import read_corpus

            return read_corpus(decode_text(data))


def detect_format(data: bytes, name: str) -> Format:
    """Raises UnreadableFileError for whatever can be refused without parsing it."""
    check_size(len(data), MAX_FILE_BYTES)
    if not data or data.isspace():
        raise UnreadableFileError("the file is empty; download or save it again")
    head = data[:_HEAD_BYTES]
    if _PDF_HEADER.search(head):
        return "pdf"
    named = _FORMAT_OF_SUFFIX.get(PurePath(name).suffix.lower())
    opening = head.decode(unicode_encoding(head) or "latin-1", errors="replace")
    is_html = _HTML_PAGE.match(opening) or (named in (None, "pdf") and _HTML_FRAGMENT.match(opening))
    if named == "pdf":
        found = "an HTML page, not a PDF (often a login or error page)" if is_html else "not a PDF, despite its name"
        raise UnreadableFileError(f"the file is {found}; download the PDF again")
    if opening.startswith("{\\rtf"):
        raise UnreadableFileError("the file is rich text (RTF); save it as PDF or plain text")
    detected = "html" if is_html else named or ("corpus" if _JSON_RECORDS.match(opening) else "text")
    if detected in ("html", "markdown"):
        check_size(len(data), MAX_MARKUP_BYTES)
    return detected
