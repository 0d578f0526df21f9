"""Turns a download into a document: what kind of file it is, and how much of what it says of itself to believe."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import PurePosixPath

import httpx
import webencodings  # type: ignore[import-untyped]

from assay.errors import InputError, UnreadableFileError
from assay.gate.credibility import credibility
from assay.library.extraction import Extractor
from assay.library.extraction.formats import detect_format
from assay.library.extraction.records import Metadata, build_document
from assay.library.extraction.text import unicode_encoding
from assay.schemas.sources import Document
from assay.sources.arxiv.ids import ArxivId

_SUFFIX_OF_TYPE = {"text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md"}
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream")


@dataclass(frozen=True)
class Download:
    url: str
    body: bytes
    content_type: str


def document_of(download: Download, asked_for: httpx.URL, extractor: Extractor) -> Document:
    """The work is still as the file describes itself: see `as_web_source`."""
    if not download.body.strip():
        raise UnreadableFileError("the reply is empty; check the address")
    url = httpx.URL(download.url)
    header = Message()
    header["Content-Type"] = download.content_type
    media_type = download.content_type.partition(";")[0].strip().lower()
    body, suffix = download.body, ".pdf"
    if detect_format(body, "") != "pdf":
        if media_type == "application/pdf" or ".pdf" in (_suffix(asked_for), _suffix(url)):
            raise UnreadableFileError("it should be a PDF, but is something else, often a login or error page")
        body = _in_utf8(body, header.get_content_charset())
        suffix = _text_suffix(body, media_type, url)
    # The name is the title of a file that gives none.
    [document] = extractor.submit(body, (PurePosixPath(url.path).stem or url.host) + suffix).result().documents
    if not any(block.kind in ("text", "table", "caption") for block in document.blocks):
        raise UnreadableFileError("it has no body text, only headings or references")
    return document


def as_web_source(document: Document, url: str, credible_domains: Sequence[str], *, from_user: bool) -> Document:
    """Any file can print an arXiv stamp or a DOI, and would then pass for that work.

    So an arXiv id comes only from an address on arxiv.org, and a DOI only from a credible site or the user's choice.
    """
    claimed = document.work
    work = claimed.model_copy(update={"source": "web", "locator": url, "arxiv_id": None})
    with suppress(InputError):
        work.arxiv_id = ArxivId.parse(url).base
    if claimed.arxiv_id not in (None, work.arxiv_id):
        work.source_id, work.version = build_document(document.blocks, Metadata(), "").work.source_id, None
    if not from_user and credibility(work, credible_domains) != "credible":
        work.doi = None
    return document.model_copy(update={"work": work})


def _suffix(url: httpx.URL) -> str:
    return PurePosixPath(url.path).suffix.lower()


def _text_suffix(body: bytes, media_type: str, url: httpx.URL) -> str:
    sniffed = detect_format(body, "")
    if sniffed == "corpus":  # Its rows would choose their own ids.
        raise UnreadableFileError("it is JSON, not a page or a PDF; to add a corpus, download it and add the file")
    if media_type in _SUFFIX_OF_TYPE:
        return _SUFFIX_OF_TYPE[media_type]
    if media_type in _VAGUE_TYPES and _suffix(url) in (".md", ".markdown"):
        return ".md"
    if sniffed == "html":
        return ".html"
    if media_type in _VAGUE_TYPES:
        return ".txt"
    raise UnreadableFileError(f"it is {media_type[:60]!r}, not a page, a PDF or text")


def _in_utf8(body: bytes, charset: str | None) -> bytes:
    """The header outranks the page's own declaration, unless the bytes prove it wrong."""
    encoding = webencodings.lookup(charset or "")
    # ISO-2022-JP is all ASCII, which proves nothing.
    if encoding and (encoding.name == "iso-2022-jp" or not unicode_encoding(body)):
        with suppress(UnicodeError):
            text: str = webencodings.decode(body, encoding, errors="strict")[0]
            return text.encode()
    return body
