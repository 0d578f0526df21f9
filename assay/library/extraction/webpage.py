"""Reads the main text of an HTML page, without its menus, comments and hidden elements."""

import re
import warnings
from contextlib import suppress
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement

from assay.errors import UnreadableFileError
from assay.library.extraction.markup import blocks_of, parse_visible
from assay.library.extraction.records import (
    Metadata,
    author_names,
    build_document,
    find_doi,
    find_year,
    settle_outline,
)
from assay.library.extraction.text import clean, decode_text, match_key, unicode_encoding
from assay.schemas.sources import Block, Document

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # About its downloader, which Assay does not use
    import trafilatura

_DECLARED_CHARSET = re.compile(rb"<meta[^>]{0,200}charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
# Browsers read these labels as their supersets, and pages rely on it.
_SUPERSETS = {"iso-8859-1": "cp1252", "latin1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_FURNITURE = ("nav", "aside", "footer", "button", "select")
_SHINGLE = 24
_SHORT_PAGE_LENGTH = 1000


def read_html(data: bytes, name: str) -> Document:
    try:
        root = parse_visible(_decode(data))
    except etree.ParserError as error:
        raise UnreadableFileError("the page holds no text; save it again from a browser") from error
    metadata = _metadata_of(root)
    title, blocks = settle_outline(_main_blocks(root))
    metadata.title = metadata.title or title
    return build_document(blocks, metadata, name)


def _decode(data: bytes) -> str:
    if not unicode_encoding(data) and (declared := _DECLARED_CHARSET.search(data)):
        label = declared[1].decode().lower()
        # A wrong or unknown label falls through to detection.
        with suppress(LookupError, UnicodeError):
            if not label.startswith("utf"):
                return clean(data.decode(_SUPERSETS.get(label, label)))
    return decode_text(data)


def _main_blocks(root: HtmlElement) -> list[Block]:
    """trafilatura picks the content, and the page's own tree gives its structure, which trafilatura flattens."""
    main_text = trafilatura.extract(deepcopy(root), include_comments=False) or ""
    for element in list(root.iter(*_FURNITURE)):
        element.drop_tree()
    blocks = blocks_of(root)
    if sum(len(block.text) for block in blocks) < _SHORT_PAGE_LENGTH:
        return blocks
    main_key = match_key(main_text)
    shingles = {main_key[start : start + _SHINGLE] for start in range(len(main_key))}
    main_lines = {match_key(line) for line in main_text.split("\n")} - {""}
    chosen = [_is_within(match_key(block.text), main_lines, shingles) for block in blocks]
    # A heading stays with the text under it, so that a bibliography keeps the heading that gives it away.
    for index in reversed(range(len(blocks) - 1)):
        chosen[index] |= blocks[index].kind == "heading" and chosen[index + 1]
    main = [block for block, keep in zip(blocks, chosen, strict=True) if keep]
    if sum(len(block.text) for block in main) < len(main_text) / 2:
        return [Block(text=" ".join(line.split())) for line in clean(main_text).split("\n")]
    return main


def _is_within(key: str, lines: set[str], shingles: set[str]) -> bool:
    pieces = [key[start : start + _SHINGLE] for start in range(0, len(key) - _SHINGLE + 1, _SHINGLE)]
    return key in lines or sum(piece in shingles for piece in pieces) > len(pieces) / 2


def _metadata_of(root: HtmlElement) -> Metadata:
    """Scholarly tags come first. A date is taken only where it is declared, since the text's may be a reference's."""
    tags: dict[str, list[str]] = {}
    for meta in root.iter("meta"):
        if content := meta.get("content", "").strip():
            tags.setdefault((meta.get("name") or meta.get("property") or "").lower(), []).append(content)

    def first(*names: str) -> str:
        return next((tags[name][0] for name in names if name in tags), "")

    dates = ("citation_publication_date", "citation_date", "dc.date", "article:published_time", "date")
    return Metadata(
        title=first("citation_title", "dc.title", "og:title") or root.findtext("head/title") or "",
        authors=tags.get("citation_author") or tags.get("dc.creator") or author_names(first("author")),
        year=find_year(first(*dates)),
        doi=find_doi(first("citation_doi", "dc.identifier")),
        venue=first("citation_journal_title", "citation_conference_title"),
    )
