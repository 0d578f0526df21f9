"""Joins paragraphs that columns, pages, floats and formulas cut apart, and writes everything out as blocks."""

import re
from itertools import groupby

from assay.library.extraction.bibliography import ENTRY_LABEL
from assay.library.extraction.pdf.front import ABSTRACT_LABEL
from assay.library.extraction.pdf.headings import split_number
from assay.library.extraction.pdf.layout import SENTENCE_END, Body, Paragraph, overlap, same_size
from assay.library.extraction.pdf.paragraphs import LIST_ITEM, NOTE_MARK
from assay.library.extraction.pdf.spelling import Vocabulary
from assay.library.extraction.pdf.tables import write_table
from assay.library.extraction.records import ABSTRACT_LEVEL
from assay.schemas.sources import Block, BlockKind

_CLOSED = re.compile(r"[.!?。][\"'”’)\]]*(?: ?\([A-Z]?[\d.]+[a-z]?\)| ?[□■∎])?$")
_ABBREVIATION = re.compile(r"\b(?:al|e\.g|i\.e|cf|vs|Figs?|Eqs?|Refs?|Sec|Tab|No|Dr|Prof)\.$")
_WORD = re.compile(r"[^\W\d_]{3,}")


def mark_footnotes(page: list[Paragraph], body: Body) -> None:
    """Footnotes are small, begin with a mark, and have no running text below them."""
    running = [other for other in page if other.role == "text" and same_size(other.size, body.size)]
    for paragraph in page:
        if paragraph.role != "text" or paragraph.size > 0.96 * body.size or not NOTE_MARK.match(paragraph.text):
            continue
        if not any(other.top > paragraph.bottom and overlap(other, paragraph) > 0 for other in running):
            paragraph.role = "footnote"


def join_paragraphs(paragraphs: list[Paragraph], body: Body) -> list[Paragraph]:
    """Whatever interrupted a paragraph comes after it."""
    joined: list[Paragraph] = []
    unfinished: list[Paragraph] = []  # The latest of each type size, since the last running text
    for paragraph in paragraphs:
        if paragraph.role == "heading":
            unfinished.clear()
        if paragraph.role != "text":
            joined.append(paragraph)
            continue
        earlier = next((one for one in reversed(unfinished) if _carries_on(one, paragraph, body)), None)
        if earlier:
            earlier.rows += paragraph.rows
        else:
            joined.append(paragraph)
        if same_size(paragraph.size, body.size) and (earlier or paragraph.is_prose):
            unfinished.clear()
        latest = earlier or paragraph
        unfinished = [one for one in unfinished if one is not latest and _outlasts(one, latest, body)] + [latest]
    return joined


def write_blocks(paragraphs: list[Paragraph], vocabulary: Vocabulary) -> list[Block]:
    blocks: list[Block] = []
    for (role, page), group in groupby(paragraphs, key=lambda paragraph: (paragraph.role, paragraph.page)):
        if role == "label":
            # A figure's words can be searched for, but the numbers on its axes mean nothing alone.
            labels = [row.text for paragraph in group for row in paragraph.rows if _WORD.search(row.text)]
            blocks.append(Block(kind="caption", text=" ".join(labels), page=page))
        else:
            blocks += [block for paragraph in group for block in _blocks_of(paragraph, vocabulary)]
    return blocks


def _outlasts(earlier: Paragraph, latest: Paragraph, body: Body) -> bool:
    """Running text waits for its ending past anything that is not running text."""
    return same_size(earlier.size, body.size) and earlier.is_prose


def _carries_on(earlier: Paragraph, later: Paragraph, body: Body) -> bool:
    last, first = earlier.rows[-1], later.rows[0]
    if not 0 <= first.page - last.page <= 3 or (ENTRY_LABEL.match(first.text) and SENTENCE_END.search(last.text)):
        return False
    is_closed = bool(_CLOSED.search(last.text)) and not _ABBREVIATION.search(last.text)
    is_near = first.page == last.page and -2 * body.size < first.baseline - last.baseline < 3.5 * body.size
    if is_near and not is_closed and _is_formula(later) and later.size < 1.1 * earlier.size:
        return True
    if (
        not same_size(earlier.size, later.size)
        or is_closed
        or (LIST_ITEM.match(first.text) and not first.text[0].isdigit())
    ):
        return False
    if (ABSTRACT_LABEL.fullmatch(earlier.rows[0].text) and len(earlier.rows) == 1) or ABSTRACT_LABEL.match(first.text):
        return False
    if first.text[0].islower() or last.text.endswith((",", "-")):
        return is_near or len(_WORD.findall(first.text)) > 1 or bool(SENTENCE_END.search(later.text))
    if (first.spans[0].style.bold and not last.style.bold) or last.text.endswith(":"):
        return False
    fills_line = last.right - last.left > 0.85 * body.width and not last.is_tabular
    ends_in_word = last.text.split()[-1].islower() or not is_near or earlier.is_prose
    return fills_line and ends_in_word and (is_near or later.is_prose or bool(SENTENCE_END.search(later.text)))


def _is_formula(paragraph: Paragraph) -> bool:
    text = paragraph.text
    return (
        sum(map(len, _WORD.findall(text))) < 0.4 * len(text) and not ENTRY_LABEL.match(text) and not paragraph.is_prose
    )


def _blocks_of(paragraph: Paragraph, vocabulary: Vocabulary) -> list[Block]:
    if paragraph.role == "table":
        return [write_table(paragraph, vocabulary)]
    if paragraph.role == "heading":
        number, title = split_number(paragraph, vocabulary.join(row.text for row in paragraph.rows))
        return [
            Block(kind="heading", text=title.rstrip(".:"), number=number, level=paragraph.level, page=paragraph.page)
        ]
    kind: BlockKind = paragraph.role if paragraph.role in ("front", "caption") else "text"
    lines = [(row.text, row.page) for row in paragraph.rows]
    blocks = []
    if paragraph.role == "footnote":
        lines[0] = (NOTE_MARK.sub("", lines[0][0], count=1), paragraph.page)
    elif kind == "text" and paragraph.page <= 3 and (label := ABSTRACT_LABEL.match(lines[0][0])):
        blocks.append(Block(kind="heading", text="Abstract", level=ABSTRACT_LEVEL, page=paragraph.page))
        lines[0] = (lines[0][0][label.end() :], paragraph.page)
    block = Block(kind=kind, text="", page=paragraph.page)
    text, current_page = "", paragraph.page
    for line, page in lines:
        text = vocabulary.lead_into(text, line)
        if page != current_page:
            block.page_turns.append((len(text), current_page := page))
        text += line
    block.text = text
    return [*blocks, block]
