"""Reads the visible text of one page from PyMuPDF."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

import pymupdf

from assay.library.extraction.pdf.layout import Row, Span, Style
from assay.library.extraction.pdf.rows import TIGHT_CELL_GAP, build_rows

ARXIV_STAMP = re.compile(r"arXiv:(?P<id>(?:[a-z-]+(?:\.[A-Z]{2})?/\d{7})|\d{4}\.\d{4,5})(?P<version>v\d+)?\s+(?:\[|\d)")

_LOOK = itemgetter("font", "size", "color", "alpha", "char_flags")
_FEW_CHARACTERS = 100
_MIN_SIZE = 2.5
_MIN_ALPHA = 20
_NEAR_WHITE = 240
_MARGIN_SHARE = 0.08
_MAX_UNDECODED_SHARE = 0.4
_PAINTED = 16 | 32  # MuPDF's flags for filled and stroked glyphs
# Many embedded fonts set no flags, and only their names tell.
_BOLD_FONT = re.compile(r"bold|black|heavy|demi|medi(?!um)|^(?:cm|sf|ec)\w*bx|^cmb\d|^cmmib|[.-]b[i]?$|T[BZ]I?$", re.I)
_ITALIC_FONT = re.compile(r"ital|obli|^(?:cm|sf)(?:bx)?(?:ti|sl)|[.-]b?it?$", re.IGNORECASE)

Direction = tuple[int, int]
RawLine = dict[str, Any]
RawSpan = dict[str, Any]


@dataclass
class Page:
    number: int
    width: float
    height: float
    rows: list[Row] = field(default_factory=list)
    sideways: list[Row] = field(default_factory=list)  # Such as the labels of axes
    stamp: re.Match[str] | None = None
    is_scan: bool = False
    warning: str | None = None


def read_page(source: pymupdf.Page) -> Page:
    page = Page(source.number + 1, source.cropbox.width, source.cropbox.height)
    content = source.get_text("dict", flags=pymupdf.TEXT_MEDIABOX_CLIP)
    lines = [{**line, "spans": _phrases(line)} for block in content["blocks"] for line in block["lines"]]
    visibility = _Visibility(source)
    visible = [{**line, "spans": list(filter(visibility.shows, line["spans"]))} for line in lines]
    text = "".join(map(_text_of, visible))
    if len(text) < _FEW_CHARACTERS and _is_mostly_image(source):
        # OCR tools lay invisible text over the picture of a page.
        if _length(lines) > len(text) + _FEW_CHARACTERS:
            visible = lines
            page.warning = "a scan, read from its OCR text, which may have errors"
        elif not text.strip():
            page.is_scan = True
            page.warning = "an image with no text; run OCR on the file to include it"
    if text.count("\ufffd") > _MAX_UNDECODED_SHARE * len(text.replace(" ", "")):
        page.warning = "its fonts do not map to letters; run OCR on the file to include it"
    else:
        _lay_out(page, [line for line in visible if line["spans"]])
    return page


def _phrases(line: RawLine) -> list[RawSpan]:
    """MuPDF starts a span at each space that it infers. Joining them again saves most of the later work."""
    phrases: list[RawSpan] = []
    look, space = None, ""
    for span in line["spans"]:
        if span["text"].isspace():
            space = " "
            continue
        span["text"] = space + span["text"]
        box = span["bbox"]
        previous, look = look, (_LOOK(span), span["origin"][1])
        if look == previous and box[0] - phrases[-1]["bbox"][2] < TIGHT_CELL_GAP * span["size"]:
            phrase = phrases[-1]
            phrase["text"] += span["text"]
            phrase["bbox"] = (*phrase["bbox"][:2], *box[2:])
        else:
            phrases.append(span)
        space = ""
    return phrases


def _lay_out(page: Page, lines: list[RawLine]) -> None:
    is_landscape = 2 * sum(abs(line["dir"][1]) > 0.9 for line in lines) > max(len(lines), 2)
    lines_of: dict[Direction, list[RawLine]] = {}
    for line in lines:
        across, down = line["dir"]
        is_vertical = abs(down) > 0.9
        is_watermark = min(abs(across), abs(down)) > 0.1 and line["spans"][0]["size"] > 20
        in_margin = not _MARGIN_SHARE < line["bbox"][0] / page.width < 1 - _MARGIN_SHARE
        if is_vertical and (stamp := ARXIV_STAMP.match(_text_of(line).strip())):
            page.stamp = page.stamp or stamp
        elif not is_watermark and (is_landscape or not (is_vertical and in_margin)):
            lines_of.setdefault((round(across), round(down)), []).append(line)
    for rank, direction in enumerate(sorted(lines_of, key=lambda direction: -_length(lines_of[direction]))):
        spans = [[_span(raw, direction, page) for raw in line["spans"]] for line in lines_of[direction]]
        (page.sideways if rank else page.rows).extend(build_rows(spans, page.number))


def _span(raw: RawSpan, direction: Direction, page: Page) -> Span:
    """Turns the page so that the span reads from left to right."""
    (x0, y0, x1, y1), (x, y) = raw["bbox"], raw["origin"]
    if direction == (0, -1):
        x0, x1, y = page.height - y1, page.height - y0, x
    elif direction == (0, 1):
        x0, x1, y = y0, y1, page.width - x
    elif direction == (-1, 0):
        x0, x1, y = page.width - x1, page.width - x0, page.height - y
    return Span(raw["text"], x0, x1, y, _style(raw["size"], raw["font"], raw["flags"]))


@lru_cache(maxsize=4096)
def _style(size: float, font: str, flags: int) -> Style:
    bold = bool(flags & pymupdf.TEXT_FONT_BOLD or _BOLD_FONT.search(font))
    italic = bool(flags & pymupdf.TEXT_FONT_ITALIC or _ITALIC_FONT.search(font))
    return Style(max(round(size, 1), 0.1), font, bold, italic)


class _Visibility:
    def __init__(self, source: pymupdf.Page) -> None:
        self._source = source

    def shows(self, span: RawSpan) -> bool:
        if span["size"] < _MIN_SIZE or span["alpha"] < _MIN_ALPHA or not span["char_flags"] & _PAINTED:
            return False
        if min((span["color"] & 0xFFFFFF).to_bytes(3)) < _NEAR_WHITE:
            return True
        x0, y0, x1, y1 = span["bbox"]
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        grounds = (fill for (left, top, right, bottom), fill in self._fills if left < x < right and top < y < bottom)
        return min(next(grounds, [1])) < 0.7

    @cached_property
    def _fills(self) -> list[tuple[tuple[float, ...], tuple[float, ...]]]:
        """Painted areas and their colours, topmost first. White text can be read on a dark table header."""
        paths = reversed(self._source.get_cdrawings())
        return [(path["rect"], path["fill"]) for path in paths if path.get("fill") and path["fill_opacity"] > 0.5]


def _is_mostly_image(source: pymupdf.Page) -> bool:
    covered: float = sum(abs(pymupdf.Rect(image["bbox"])) for image in source.get_image_info())
    return covered > 0.5 * float(abs(source.rect))


def _text_of(line: RawLine) -> str:
    return "".join(span["text"] for span in line["spans"])


def _length(lines: list[RawLine]) -> int:
    return sum(len(span["text"].strip()) for line in lines for span in line["spans"])
