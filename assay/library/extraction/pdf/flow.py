"""Joins paragraphs that columns, pages, floats and formulas cut apart, and writes everything out as blocks."""

import re
from itertools import groupby, pairwise

from assay.library.extraction.bibliography import ENTRY_LABEL
from assay.library.extraction.pdf.front import ABSTRACT_LABEL
from assay.library.extraction.pdf.headings import split_number
from assay.library.extraction.pdf.layout import SENTENCE_END, Body, Paragraph, Role, Row, overlap, same_size
from assay.library.extraction.pdf.paragraphs import LIST_ITEM, NOTE_MARK
from assay.library.extraction.pdf.spelling import Vocabulary
from assay.library.extraction.pdf.tables import write_table
from assay.library.extraction.records import ABSTRACT_LEVEL
from assay.schemas.sources import Block, BlockKind

_CLOSED = re.compile(r"[.!?。][\"'”’)\]]*(?: ?\([A-Z]?[\d.]+[a-z]?\)| ?[□■∎])?$")
_ABBREVIATION = re.compile(r"\b(?:al|e\.g|i\.e|cf|vs|Figs?|Eqs?|Refs?|Sec|Tab|No|Dr|Prof)\.$")
_KIND_OF_ROLE: dict[Role, BlockKind] = {"front": "front", "caption": "caption"}
_MAX_FLOAT_PAGES = 3
_WORD = re.compile(r"[^\W\d_]{3,}")


def mark_footnotes(page: list[Paragraph], body: Body) -> None:
    """Footnotes are small, begin with a mark, and have no running text below them."""
    running = [other for other in page if other.role == "text" and same_size(other.size, body.size) and other.is_prose]
    for paragraph in page:
        if paragraph.role != "text" or paragraph.size > 0.95 * body.size or not NOTE_MARK.match(paragraph.text):
            continue
        is_last = not any(other.top > paragraph.bottom and overlap(other, paragraph) > 0 for other in running)
        if is_last and _WORD.search(paragraph.text):
            paragraph.role = "footnote"


def join_paragraphs(paragraphs: list[Paragraph], body: Body) -> list[Paragraph]:
    """Whatever interrupted a paragraph comes after it."""
    joined: list[Paragraph] = []
    # What a later piece may belong to
    latest: Paragraph | None = None
    running: Paragraph | None = None
    footnote: Paragraph | None = None
    for paragraph in paragraphs:
        if paragraph.role != "text":
            joined.append(paragraph)
            if paragraph.role == "heading":
                latest = running = None
            elif paragraph.role == "footnote":
                footnote = paragraph
        elif footnote and _finishes_footnote(footnote, paragraph):
            footnote.rows += paragraph.rows
        else:
            # Running text has the first claim on prose, and the nearest piece on anything else.
            claimants = (running, latest) if paragraph.is_prose else (latest, running)
            latest = next((earlier for earlier in claimants if earlier and _carries_on(earlier, paragraph, body)), None)
            if latest:
                latest.rows += paragraph.rows
            else:
                joined.append(latest := paragraph)
            if _is_running(paragraph, body):
                running = latest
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


def _is_running(paragraph: Paragraph, body: Body) -> bool:
    if not same_size(paragraph.size, body.size):
        return False
    return paragraph.is_prose or (_fills_line(paragraph.rows[-1], body) and not _is_formula(paragraph))


def _fills_line(row: Row, body: Body) -> bool:
    return row.right - row.left > 0.8 * body.width and not row.is_tabular


def _is_in_step(last: Row, first: Row) -> bool:
    """Whether a far row is worded like the rest of a sentence, unlike a symbol or the label of an axis."""
    words = len(_WORD.findall(first.text))
    return words > 1 or (words == 1 and first.style == last.style and last.text.endswith("-"))


def _is_closed(row: Row) -> bool:
    return bool(_CLOSED.search(row.text)) and not _ABBREVIATION.search(row.text)


def _finishes_footnote(footnote: Paragraph, later: Paragraph) -> bool:
    last, first = footnote.rows[-1], later.rows[0]
    is_cut = not _is_closed(last) and "/" not in last.text.split()[-1] and "@" not in last.text
    return is_cut and first.page - last.page <= 1 and same_size(last.size, first.size) and first.text[0].islower()


def _carries_on(earlier: Paragraph, later: Paragraph, body: Body) -> bool:
    last, first = earlier.rows[-1], later.rows[0]
    if _is_closed(last) or first.page - last.page > _MAX_FLOAT_PAGES:
        return False
    if ABSTRACT_LABEL.fullmatch(last.text) or ABSTRACT_LABEL.match(first.text):
        return False
    is_near = first.page == last.page and -2 * body.size < first.baseline - last.baseline < 4 * body.size
    if is_near and _is_formula(later) and later.size < 1.1 * earlier.size:
        return True
    if not same_size(earlier.size, later.size):
        return False
    if LIST_ITEM.match(first.text) or ENTRY_LABEL.match(first.text):
        return not is_near and _fills_line(last, body) and last.text.split()[-1].isalpha() and first.text[0] != "•"
    if first.text[0].islower() or last.text.endswith((",", "-")):
        return is_near or _is_in_step(last, first) or bool(SENTENCE_END.search(later.text))
    if (first.spans[0].style.bold and not last.style.bold) or last.text.endswith(":") or not _fills_line(last, body):
        return False
    if is_near:
        return earlier.is_prose or last.text.split()[-1].islower()
    return later.is_prose or bool(SENTENCE_END.search(later.text))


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
    kind = _KIND_OF_ROLE.get(paragraph.role, "text")
    lines = [(row.text, row.page) for row in paragraph.rows]
    blocks = []
    if paragraph.role == "footnote":
        lines[0] = (NOTE_MARK.sub("", lines[0][0], count=1), paragraph.page)
    elif kind == "text" and paragraph.page <= 3 and (label := ABSTRACT_LABEL.match(lines[0][0])):
        blocks.append(Block(kind="heading", text="Abstract", level=ABSTRACT_LEVEL, page=paragraph.page))
        lines[0] = (lines[0][0][label.end() :], paragraph.page)
    return [*blocks, _running_block(kind, lines, vocabulary)]


def _running_block(kind: BlockKind, lines: list[tuple[str, int]], vocabulary: Vocabulary) -> Block:
    text, first_page = lines[0]
    page_turns = []
    for (_, previous_page), (line, page) in pairwise(lines):
        text = vocabulary.lead_into(text, line)
        if page != previous_page:
            page_turns.append((len(text), page))
        text += line
    return Block(kind=kind, text=text, page=first_page, page_turns=page_turns)
