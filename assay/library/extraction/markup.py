"""Turns an HTML tree into blocks, leaving out whatever a reader would not see."""

import re
from collections.abc import Iterator

from lxml import etree, html
from lxml.html import HtmlElement

from assay.library.extraction.limits import MAX_HTML_DEPTH, too_deep
from assay.library.extraction.records import heading_block, table_block
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block

_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?:\.0+)?|color\s*:\s*transparent"
    r"|font-size\s*:\s*(?:0[a-z%]*|[0-2](?:\.\d+)?p[xt])|(?:left|top|text-indent)\s*:\s*-\d{4,}\w*)\s*(?:[;!]|$)",
    re.IGNORECASE,
)
_WHITE_TEXT = re.compile(r"(?:^|;)\s*color\s*:\s*(?:white|#fff(?:fff)?\b|rgb\(\s*255\s*,\s*255\s*,\s*255)", re.I)
_COLOURED_GROUND = re.compile(r"background(?:-color|-image)?\s*:(?!\s*(?:white|#fff(?:fff)?\b|none|transparent))", re.I)
_AT_RULE = re.compile(r"@media[^{}]{0,200}\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}|/\*.*?\*/", re.DOTALL)
_HEADING_LINK = re.compile(r" ?(?:¶|\[ ?edit ?\])$")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_NEVER_SHOWN = {"head", "script", "style", "template", "noscript", "svg"}
_BLOCK_TAGS = {
    *_HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "dd", "details", "div", "dl", "dt", "figcaption", "figure"),
    *("footer", "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}


def parse_visible(markup: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = html.document_fromstring(markup.encode(), parser=parser)
    _check_depth(root)
    hidden_selectors = _hidden_selectors(root)
    for element in [element for element in root.iterfind("body//*") if _is_hidden(element, hidden_selectors)]:
        element.drop_tree()
    etree.strip_elements(root, "rt", "rp", with_tail=False)  # Reading aids, which would split the words they annotate
    for superscript in list(root.iter("sup")):
        _spell_out(superscript)
    return root


def blocks_of(element: HtmlElement) -> list[Block]:
    return [block for block in _walk(element) if block.text]


def _check_depth(root: HtmlElement) -> None:
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_HTML_DEPTH:
            raise too_deep(MAX_HTML_DEPTH)


def _hidden_selectors(root: HtmlElement) -> set[str]:
    """The selectors that the page's own style sheets hide on every screen."""
    sheet = _AT_RULE.sub("", " ".join(style.text or "" for style in root.iter("style")))
    rules = (rule.partition("{") for rule in sheet.split("}"))
    return {name.strip() for names, _, style in rules if _HIDING_STYLE.search(style) for name in names.split(",")}


def _is_hidden(element: HtmlElement, hidden_selectors: set[str]) -> bool:
    style = element.get("style", "")
    selectors = {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
    if "hidden" in element.attrib or _HIDING_STYLE.search(style) or selectors & hidden_selectors:
        return True
    if not _WHITE_TEXT.search(style) and element.get("color", "").lower() not in ("white", "#fff", "#ffffff"):
        return False
    grounds = [element, *element.iterancestors()]
    return not any(_COLOURED_GROUND.search(ground.get("style", "")) or ground.get("bgcolor") for ground in grounds)


def _spell_out(superscript: HtmlElement) -> None:
    """Drops a linked footnote mark, and keeps 10<sup>9</sup> from reading as 109."""
    mark = superscript.text_content().strip()
    if superscript.find(".//a") is not None:
        superscript.drop_tree()
    elif re.fullmatch(r"[-−+]?[\d.,–]+|[a-z]", mark):
        superscript.text = f"^{(superscript.text or '').lstrip()}"
        superscript.drop_tag()


def _walk(element: HtmlElement) -> Iterator[Block]:
    if element.tag in _HEADINGS:
        yield heading_block(_HEADING_LINK.sub("", _text_of(element)), _HEADINGS[element.tag])
    elif element.tag == "figcaption":
        yield Block(kind="caption", text=_text_of(element))
    elif element.tag == "table" and (table := _data_table(element)):
        yield table
    else:
        yield from _paragraphs(element)


def _paragraphs(element: HtmlElement) -> Iterator[Block]:
    pending = [element.text or ""]
    for child in element:
        if child.tag not in _NEVER_SHOWN and any(inner.tag in _BLOCK_TAGS for inner in child.iter()):
            yield Block(text=one_line("".join(pending)))
            pending.clear()
            yield from _walk(child)
        else:
            pending += _pieces(child)
        pending.append(child.tail or "")
    yield Block(text=one_line("".join(pending)))


def _data_table(table: HtmlElement) -> Block | None:
    """None for a table that only lays out the page."""
    rows = [[_text_of(cell) for cell in row if cell.tag in ("td", "th")] for row in table.iter("tr")]
    if len(rows) < 2 or max(map(len, rows)) < 2 or table.find(".//table") is not None:
        return None
    caption = table.find("caption")
    return table_block(rows, "" if caption is None else _text_of(caption))


def _text_of(element: HtmlElement) -> str:
    return one_line("".join(_pieces(element)))


def _pieces(element: HtmlElement) -> Iterator[str]:
    if element.tag in _NEVER_SHOWN:
        return
    gap = " " if element.tag == "br" or element.tag in _BLOCK_TAGS else ""
    yield gap + (element.text or "")
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
    yield gap
