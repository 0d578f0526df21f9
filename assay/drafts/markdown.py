"""Reads a Markdown draft, with pandoc's citations and footnotes."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from assay.drafts.outline import Cite, Outline, Paragraph, Piece, note_key
from assay.drafts.typography import formula
from assay.library.extraction.limits import MAX_MARKDOWN_DEPTH, too_deep
from assay.schemas.drafts import Place

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([\w#].*?)\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_KEY = re.compile(r"(?<![\w/])(-?)@(?!(?:fig|tbl|sec|eq)[:-])(?:\{([^{}\s]+)\}|(\w+(?:[:.#$%&+?/-]\w+)*))")
_BRACKET = re.compile(r"\[([^\[\]]{2,1000})\](?!\()")
_LOCATOR = re.compile(r"\s\[((?:pp?|ch|chap|sec)\.[^\[\]@]{1,30})\]")
_ATTRIBUTES = re.compile(r"\s*\{[#.-][^{}]*\}\s*$")
_FENCED_DIV = re.compile(r"^ {0,3}:{3,}.*$", re.MULTILINE)
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(table|pre|script|style)\b.*?(?:</\1>|\Z)|</?[a-z][^<>]*>", re.DOTALL | re.I)


def read_markdown(text: str, path: Path) -> Outline:
    outline = Outline()
    if front := _FRONT_MATTER.match(text):
        text = _read_front_matter(front, path, outline) + text[front.end() :]
    parser, definitions = _parser(), dict[str, object]()
    tokens = parser.parse(_FENCED_DIV.sub("", text), definitions)
    if any(token.level > MAX_MARKDOWN_DEPTH for token in tokens):
        raise too_deep(MAX_MARKDOWN_DEPTH)
    opened: list[Token] = []
    for token in tokens:
        if token.type == "html_block":
            token.content = _HTML.sub(lambda markup: "\n" * markup[0].count("\n"), token.content)
            token.children = parser.parseInline(token.content, definitions)[0].children
        if token.nesting > 0:
            opened.append(token)
        elif token.nesting < 0:
            opened.pop()
        elif token.children and not any(parent.tag == "table" for parent in opened):
            outline.paragraphs.append(_paragraph(list(_pieces(token, path.name)), opened))
    return outline


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_DEPTH + 2}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("text", "position", _position)
    parser.inline.ruler.before("link", "cite", _cite)
    return parser


def _read_front_matter(front: re.Match[str], path: Path, outline: Outline) -> str:
    """Returns what stands in its place, so that the lines keep their numbers."""
    try:
        fields = yaml.load(front[1], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        outline.warnings.append(f"{path.name}: the front matter is not valid YAML, so it was left out.")
        fields = {}
    if not isinstance(fields, dict):
        return front[0]
    title, named = fields.get("title"), fields.get("bibliography") or []
    outline.title = title if isinstance(title, str) else None
    outline.bib_files = [path.parent / str(name) for name in (named if isinstance(named, list) else [named])]
    return "\n" * front[0].count("\n")


def _position(state: StateInline, silent: bool) -> bool:
    """Notes where each token starts, which the parser does only for blocks."""
    if not silent:
        state.push("position", "", 0).meta = {"offset": state.pos}
    return False


def _cite(state: StateInline, silent: bool) -> bool:
    if silent:  # Asked while a link's label is measured, where the bracket has to count as one.
        return False
    if key := _KEY.match(state.src, state.pos, state.posMax):
        locator = _LOCATOR.match(state.src, key.end(), state.posMax)
        cite = Cite((key[2] or key[3],), "year" if key[1] else "narrative", after=locator[1] if locator else "")
        end = (locator or key).end()
    elif (bracket := _BRACKET.match(state.src, state.pos, state.posMax)) and (keys := [*_KEY.finditer(bracket[1])]):
        before, after = bracket[1][: keys[0].start()].strip(), bracket[1][keys[-1].end() :].strip(", \n")
        cite = Cite(tuple(k[2] or k[3] for k in keys), "year" if keys[0][1] else "parenthetical", before, after)
        end = bracket.end()
    else:
        return False
    state.push("cite", "", 0).meta = {"cite": cite}
    state.pos = end
    return True


def _paragraph(pieces: list[Piece], opened: list[Token]) -> Paragraph:
    for parent in reversed(opened):
        if parent.type == "heading_open":
            title = _ATTRIBUTES.sub("", Paragraph(pieces).text)
            return Paragraph([Piece(title, piece.place) for piece in pieces[:1]], "heading", int(parent.tag[1]))
        if parent.type == "footnote_reference_open":
            return Paragraph(pieces, "note", label=note_key(parent.meta["label"]))
    if len(opened) > 2 and opened[-3].type == "ordered_list_open" and not opened[-2].meta:
        # Markdown counts on from a list's first number, but writers cite the numbers that they typed, if they differ.
        listing, item = opened[-3].meta, opened[-2]
        number = listing["last"] = item.meta["number"] = max(int(item.info), listing.get("last", -1) + 1)
        return Paragraph(pieces, label=str(number))
    return Paragraph(pieces)


def _pieces(inline: Token, name: str) -> Iterator[Piece]:
    breaks = [found.start() for found in re.finditer("\n", inline.content)]
    first_line = (inline.map or [0])[0] + 1
    place, link, struck = Place(file=name, line=first_line), None, False
    tokens = [token for token in inline.children or [] if token.type != "text" or token.content]
    for index, token in enumerate(tokens):
        if token.type == "position":
            place = Place(file=name, line=first_line + bisect_left(breaks, token.meta["offset"]))
        elif token.tag == "s":
            struck = token.nesting > 0
        elif token.tag == "a":
            link = str(token.attrs["href"]) if token.nesting > 0 else None
        elif not struck:
            is_number = link and token.content.isdigit() and _fills_link(tokens, index)
            yield Piece(f"[{token.content}]", place, link=link) if is_number else _piece(token, place, link)


def _fills_link(tokens: list[Token], index: int) -> bool:
    """As in [3](https://example.org), whose brackets the parser takes away."""
    return tokens[index + 1].tag == tokens[index - 2].tag == "a"


def _piece(token: Token, place: Place, link: str | None) -> Piece:
    match token.type:
        case "text":
            return Piece(token.content, place, link=link)
        case "softbreak" | "hardbreak":
            return Piece("\n", place, link=link)
        case "cite":
            return Piece("", place, cite=token.meta["cite"])
        case "footnote_ref":
            return Piece("", place, cite=Cite((note_key(token.meta["label"]),), "note"))
        case "code_inline":
            return Piece(token.content, place, link=link, literal=True)
        case "math_inline":
            return Piece(formula(token.content), place, link=link, literal=True)
        case "html_inline":
            return Piece({"<sup>": "^", "<br>": "\n", "<br/>": "\n"}.get(token.content.lower(), ""), place)
    return Piece("", place)
