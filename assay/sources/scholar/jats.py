"""Reads an article in JATS, the XML in which Europe PMC serves full text."""

import html
import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from assay.errors import UnreadableFileError
from assay.library.extraction.records import ABSTRACT_LEVEL, heading_block, table_block
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block

_NOT_AN_ARTICLE = "what Europe PMC sent is not an article; try again later"
# These may stand inside a paragraph, and are read after it.
_FLOATS = {"fig", "fig-group", "table-wrap", "table-wrap-group", "boxed-text", "supplementary-material", "list"}
_UNREAD = {"tex-math", "fn", "object-id"}
_WORDS_APART = {"p", "title", "label", "break", "surname", "given-names", "article-title", "source", "year", "pub-id"}
_NUMBERS = re.compile(r"\d[\d,–\s-]*")


def read_jats(xml: bytes) -> list[Block]:
    """Reviews and replies that are published along with the article are left out, as they are not its own words."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        article = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableFileError(_NOT_AN_ARTICLE) from error
    if article.tag != "article":
        raise UnreadableFileError(_NOT_AN_ARTICLE)
    body = _parts(article, "body", level=1)
    if not any(block.kind == "text" for block in body):
        raise UnreadableFileError("Europe PMC's copy has no body text")
    abstract = _parts(article, "front/article-meta/abstract[not(@abstract-type)]", level=ABSTRACT_LEVEL + 1)
    references = [Block(kind="reference", text=_text(entry)) for entry in article.xpath("(body|back)//ref")]
    blocks = [
        *([heading_block("Abstract", ABSTRACT_LEVEL), *abstract] if abstract else []),
        *body,
        *_parts(article, "back/app-group", level=1),
        *_under("Figures and tables", _parts(article, "floats-group", level=2)),
        *_under("References", references),
    ]
    return [block for block in blocks if block.text]


def _under(title: str, blocks: list[Block]) -> list[Block]:
    return [heading_block(title, 1), *blocks] if blocks else []


def _parts(article: Element, path: str, level: int) -> list[Block]:
    return [block for part in article.xpath(path) for block in _blocks(part, level) if block.text]


def _blocks(element: Element, level: int) -> Iterator[Block]:
    if element.tag in ("sec", "app"):
        yield heading_block(_text(element.find("title")), level)
        level += 1
    if element.tag == "p":
        yield Block(text=_text(element))
        for inner in element.iterchildren(*_FLOATS):
            yield from _blocks(inner, level)
    elif element.tag == "fig":
        yield Block(kind="caption", text=_caption(element))
    elif element.tag == "table-wrap":
        rows = [[_text(cell) for cell in row.iterchildren("td", "th")] for row in element.iter("tr")]
        yield table_block(rows, _caption(element)) if rows else Block(kind="caption", text=_caption(element))
    elif element.tag != "ref-list" and element.tag not in _UNREAD:
        for child in element.iterchildren("*"):
            yield from _blocks(child, level)


def _caption(element: Element) -> str:
    return f"{_text(element.find('label'))} {_text(element.find('caption'))}".strip()


def _text(element: Element | None) -> str:
    return "" if element is None else one_line(_inline(element))


def _inline(element: Element) -> str:
    text = element.text or ""
    for child in element:
        text += _rendered(child, follows_word=text[-1:].isalnum() or text.endswith(".")) + (child.tail or "")
    return text


def _rendered(element: Element, *, follows_word: bool) -> str:
    if element.tag is etree.Entity:
        return html.unescape(element.text)  # Standard names only: what the file itself declares is never expanded.
    if element.tag in _FLOATS or element.tag in _UNREAD:
        return " "
    # Neither a citation's number nor an exponent may join the word or figure before it.
    cites = element.tag in ("sup", "xref") and element.xpath("descendant-or-self::xref[@ref-type='bibr']")
    if cites and _NUMBERS.fullmatch(mark := "".join(element.itertext())) and (follows_word or element.tag == "sup"):
        return f" [{mark}]"
    text = _inline(element)
    if element.tag == "sup":
        return f"^{text}"
    return f" {text} " if element.tag in _WORDS_APART else text
