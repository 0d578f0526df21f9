"""Builds the records that every format ends in."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import quote

from assay.errors import UnreadableFileError
from assay.library.extraction.bibliography import mark_references
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block, Document, Work

# Below the top level, since the abstract names its passages but is not one of a paper's sections.
ABSTRACT_LEVEL = 2

_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]*[^\s\".,;)\]]")
_NUMBERED_HEADING = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+([^\W\d].*)")


@dataclass
class Extraction:
    documents: list[Document]
    problems: list[str] = field(default_factory=list)  # A corpus's bad rows, each naming its line


@dataclass
class Metadata:
    """What a file says about itself."""

    title: str = ""
    authors: list[str] = field(default_factory=list)
    year: int | None = None
    doi: str | None = None
    venue: str | None = None
    arxiv_id: str | None = None
    version: str | None = None


def build_document(blocks: list[Block], metadata: Metadata, name: str, warnings: Sequence[str] = ()) -> Document:
    blocks = mark_references([block for block in blocks if block.text])
    if not blocks:
        raise UnreadableFileError("the file holds no visible text; check that it was saved completely")
    source_id = metadata.arxiv_id or _content_id(blocks)
    work = build_work(source_id, metadata, fallback_title=PurePath(name).stem)
    return Document(work=work, blocks=blocks, warnings=list(warnings))


def build_work(source_id: str, metadata: Metadata, fallback_title: str) -> Work:
    locator = f"urn:assay:source:{quote(source_id, safe='')}"
    if metadata.arxiv_id:
        locator = f"https://arxiv.org/abs/{metadata.arxiv_id}{metadata.version or ''}"
    return Work(
        source_id=source_id,
        locator=locator,
        title=one_line(metadata.title) or one_line(fallback_title) or source_id,
        authors=[author for author in map(one_line, metadata.authors) if author],
        year=metadata.year,
        doi=metadata.doi,
        venue=one_line(metadata.venue or "") or None,
        arxiv_id=metadata.arxiv_id,
        version=metadata.version,
    )


def heading_block(text: str, level: int) -> Block:
    if numbered := _NUMBERED_HEADING.fullmatch(text):
        return Block(kind="heading", text=numbered[2], number=numbered[1], level=level)
    return Block(kind="heading", text=text, level=level)


def table_block(rows: list[list[str]], caption: str = "") -> Block:
    """A table whose first row is its header."""
    lines = [caption] if caption else []
    lines += [" | ".join(cells).strip() for cells in rows if any(cells)]
    return Block(kind="table", text="\n".join(lines), header_lines=min(1 + bool(caption), max(len(lines) - 1, 0)))


def settle_outline(blocks: list[Block]) -> tuple[str, list[Block]]:
    """The title that marked-up headings give, and the blocks with a lone H1 as `front` and levels counted from 1."""
    headings = [block for block in blocks if block.kind == "heading"]
    if not headings:
        return "", blocks
    first = headings[0]
    if first.level == 1 and all(other.level > 1 for other in headings[1:]):
        title = " ".join(filter(None, [first.number, first.text]))
        blocks = [Block(kind="front", text=title) if block is first else block for block in blocks]
        headings = headings[1:]
    else:
        title = first.text
    levels = sorted({heading.level for heading in headings})
    for heading in headings:
        heading.level = levels.index(heading.level) + 1
    return title, blocks


def find_year(value: object) -> int | None:
    return int(year[0]) if (year := _YEAR.search(str(value))) else None


def find_doi(value: object) -> str | None:
    return doi[0] if (doi := _DOI.search(one_line(str(value)))) else None


def author_names(value: object) -> list[str]:
    """Names from a list, from records with a `name`, or from one string that lists them."""
    if isinstance(value, list):
        items = [item.get("name") if isinstance(item, dict) else item for item in value]
        return [name for name in items if isinstance(name, str)]
    if not isinstance(value, str):
        return []
    names: list[str] = []
    for part in re.split(r";|,? and | & ", value):
        pieces = [piece.strip() for piece in part.split(",")]
        # "Ames, Ada" is one author and "Ada Ames, Bo Bell" is two.
        names += pieces if all(" " in piece for piece in pieces) else [part.strip()]
    return names


def _content_id(blocks: list[Block]) -> str:
    words = " ".join(f"{block.number or ''} {block.text}" for block in blocks).split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
