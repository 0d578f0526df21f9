"""Reads Markdown as plain text, with its front matter as metadata."""

import re

import yaml
from markdown_it import MarkdownIt

from assay.library.extraction.limits import MAX_MARKDOWN_DEPTH, too_deep
from assay.library.extraction.markup import blocks_of, parse_visible
from assay.library.extraction.records import (
    Metadata,
    author_names,
    build_document,
    find_doi,
    find_year,
    settle_outline,
)
from assay.schemas.sources import Document

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([\w#].*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]{1,40}\]:?")
# Any other tag within a sentence is being talked about, as in "List<T>" or "the <script> element".
_INLINE_MARKUP = re.compile(
    r"<!--|</?(?:a|abbr|b|br|code|del|div|em|font|i|img|kbd|mark|p|small|span|strong|su[bp]|u)\b"
)


def read_markdown(text: str, name: str) -> Document:
    metadata, body, warnings = _split_front_matter(text)
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_DEPTH + 2}).enable(["table", "strikethrough"])
    tokens = parser.parse(_FOOTNOTE_MARK.sub("", body))
    if any(token.level > MAX_MARKDOWN_DEPTH for token in tokens):
        raise too_deep(MAX_MARKDOWN_DEPTH)
    for inline in (child for token in tokens for child in token.children or []):
        if inline.type == "html_inline" and not _INLINE_MARKUP.match(inline.content):
            inline.type = "text"
    html = parser.renderer.render(tokens, parser.options, {})
    title, blocks = settle_outline(blocks_of(parse_visible(f"<html><body>{html}</body></html>")))
    metadata.title = metadata.title or title
    return build_document(blocks, metadata, name, warnings)


def _split_front_matter(text: str) -> tuple[Metadata, str, list[str]]:
    """The metadata, the rest of the text, and any warning."""
    if not (front := _FRONT_MATTER.match(text)):
        return Metadata(), text, []
    try:
        # The base loader keeps every value a string, so a title such as "No" or "1984" stays as it was written.
        fields = yaml.load(front[1], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return Metadata(), text, ["the front matter is not valid YAML, so it was read as text"]
    if not isinstance(fields, dict):
        return Metadata(), text, []
    fields = {key.lower(): value for key, value in fields.items()}
    strings = {key: value for key, value in fields.items() if isinstance(value, str)}
    metadata = Metadata(
        title=strings.get("title", ""),
        authors=author_names(fields.get("authors") or fields.get("author")),
        year=find_year(strings.get("year") or strings.get("date")),
        doi=find_doi(strings.get("doi")),
        venue=strings.get("venue"),
    )
    return metadata, text[front.end() :], []
