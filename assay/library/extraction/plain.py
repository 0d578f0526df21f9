"""Reads plain text, where blank lines end paragraphs."""

import re

from assay.library.extraction.bibliography import BIBLIOGRAPHY_HEADING, ENTRY_LABEL
from assay.library.extraction.records import Metadata, build_document, heading_block
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block, Document

_BLANK_LINES = re.compile(r"\n\s*\n")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_APPENDIX = re.compile(r"(?:Appendix|APPENDIX)\b[^.]{0,80}")


def read_plain_text(text: str, name: str) -> Document:
    blocks = [block for paragraph in _BLANK_LINES.split(text) for block in _blocks_of(paragraph)]
    return build_document(blocks, Metadata(), name)


def _blocks_of(paragraph: str) -> list[Block]:
    lines = [line for line in map(one_line, paragraph.split("\n")) if line]
    blocks = []
    if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]):
        blocks.append(heading_block(lines[0], level=1))
        del lines[:2]
    items: list[list[str]] = []
    for line in lines:
        if not items or _is_heading(line) or _is_heading(items[-1][-1]) or _opens_item(line, items[-1]):
            items.append([])
        items[-1].append(line)
    texts = map(" ".join, items)
    return blocks + [heading_block(text.rstrip(":"), 1) if _is_heading(text) else Block(text=text) for text in texts]


def _is_heading(line: str) -> bool:
    return not line[0].islower() and bool(BIBLIOGRAPHY_HEADING.fullmatch(line) or _APPENDIX.fullmatch(line))


def _opens_item(line: str, item: list[str]) -> bool:
    """A wrapped sentence can also put "[3]" or "12." at the start of a line."""
    in_list = item[-1].endswith((".", ":")) or _is_labelled(item[0])
    return in_list and _is_labelled(line)


def _is_labelled(line: str) -> bool:
    return bool(_LIST_ITEM.match(line) or ENTRY_LABEL.match(line))
