"""Turns PDF, HTML, Markdown, text and JSON Lines files into `Document` records. Parsers load on first use."""

from assay.library.extraction.formats import SUFFIXES, extract
from assay.library.extraction.limits import MAX_FILE_BYTES
from assay.library.extraction.pool import Extractor
from assay.library.extraction.records import Extraction
from assay.library.extraction.text import decode_text

__all__ = ["MAX_FILE_BYTES", "SUFFIXES", "Extraction", "Extractor", "decode_text", "extract"]
