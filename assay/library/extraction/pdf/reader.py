"""Opens a PDF and runs the steps that turn its pages into a document."""

import re

import pymupdf

from assay.library.extraction.records import Metadata, build_document
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block, Document


def read_pdf(data: bytes, name: str) -> Document:
    with pymupdf.open(stream=data, filetype="pdf") as pdf:
        blocks = [Block(text=one_line(b[4]), page=page.number + 1) for page in pdf for b in page.get_text("blocks")]
        metadata = Metadata(title=pdf.metadata["title"])
        if stamp := re.search(r"arXiv:(\S+?)(v\d+)\s+\[", pdf[0].get_text()):
            metadata.arxiv_id, metadata.version = stamp.groups()
    return build_document(blocks, metadata, name)
