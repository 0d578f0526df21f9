"""Reads a PDF draft with the library's own extraction."""

from itertools import pairwise

from assay.drafts.outline import Outline, Paragraph, Piece
from assay.errors import UnreadableFileError
from assay.library.extraction import Extractor
from assay.schemas.drafts import Place
from assay.schemas.sources import Block
from assay.settings import load_settings


def read_pdf(data: bytes, name: str) -> Outline:
    with Extractor(time_limit=load_settings().parse_timeout) as extractor:
        documents = extractor.submit(data, name).result().documents
    if not any(block.page for document in documents for block in document.blocks):
        raise UnreadableFileError("the file is not a PDF; save it again")
    [document] = documents
    paragraphs = [_paragraph(block, name) for block in document.blocks if block.kind != "table"]
    return Outline(paragraphs, document.work.title, warnings=[f"{name}: {warning}" for warning in document.warnings])


def _paragraph(block: Block, name: str) -> Paragraph:
    turns = [(0, block.page), *block.page_turns, (len(block.text), None)]
    pieces = [Piece(block.text[start:end], Place(file=name, page=page)) for (start, page), (end, _) in pairwise(turns)]
    match block.kind:
        case "heading":
            return Paragraph(pieces, "heading", max(block.level, 1))
        case "text" | "reference":
            return Paragraph(pieces, block.kind)
    return Paragraph(pieces, "front")
