"""Groups the rows of one page into paragraphs, by spacing, indentation and type."""

import re

from assay.library.extraction.bibliography import ENTRY_LABEL
from assay.library.extraction.pdf.floats import CAPTION
from assay.library.extraction.pdf.layout import SENTENCE_END, Body, Paragraph, Row, overlap, same_size

LIST_ITEM = re.compile(r"[•◦▪■●‣∙]|(?:[–*-]|\d{1,3}[.)]|\(?(?:[a-z]|[ivx]+|\d)\)) ")
NOTE_MARK = re.compile(r"\^[\d*∗†‡§¶⋆]{1,3} ?|\^[a-z]\)? ?|[*∗†‡§¶⋆]+ ?")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.? [A-Z]|\d{1,2}\.? [A-Z]")


def group_paragraphs(rows: list[Row], body: Body) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for row in rows:
        if paragraphs and _continues(paragraphs[-1], row, body):
            paragraphs[-1].rows.append(row)
        else:
            paragraphs.append(Paragraph([row]))
    return paragraphs


def is_uniform(row: Row) -> bool:
    """Whether all of its words have one weight, unlike a line with a heading run into it."""
    return all(span.style.bold == row.style.bold for span in row.spans if re.search(r"[A-Za-z]{3}", span.text))


def _continues(paragraph: Paragraph, row: Row, body: Body) -> bool:
    last = paragraph.rows[-1]
    size = max(last.size, row.size)
    step = (row.baseline - last.baseline) / size
    if not -0.3 < step < max(1.2 * body.leading, 1.7 if size > 1.15 * body.size else 1.4):
        return False
    if overlap(last, row) < -size or not same_size(last.size, row.size):
        return False
    if _changes_weight(paragraph, row) or _changes_shape(paragraph, row):
        return False
    return not _opens_item(paragraph, row, body) and not _opens_paragraph(paragraph, row)


def _changes_weight(paragraph: Paragraph, row: Row) -> bool:
    last = paragraph.rows[-1]
    if last.style.bold and row.style.bold:
        return bool(_SECTION_NUMBER.match(row.text))
    if last.style.bold == row.style.bold:
        return False
    if row.style.bold:
        return is_uniform(row) and bool(SENTENCE_END.search(last.text) or _SECTION_NUMBER.match(row.text))
    runs_on = row.spans[0].style.bold or row.text[0].islower() or CAPTION.match(paragraph.rows[0].text)
    return not runs_on and all(above.style.bold and is_uniform(above) for above in paragraph.rows[:4])


def _changes_shape(paragraph: Paragraph, row: Row) -> bool:
    last = paragraph.rows[-1]
    if last.is_tabular == row.is_tabular or (
        row.text[0].islower() and abs(row.left - last.left) < 1 and not row.is_tabular
    ):
        return False
    is_hanging_label = len(paragraph.rows) == 1 and len(last.cells) == 2 and abs(last.cells[1].left - row.left) < 2
    return not is_hanging_label


def _opens_item(paragraph: Paragraph, row: Row, body: Body) -> bool:
    last = paragraph.rows[-1]
    follows_stop = last.text.endswith((".", ":", ";", "?")) or last.right < row.right - 3 * row.size
    if CAPTION.match(row.text):
        return follows_stop
    if ENTRY_LABEL.match(row.text) and ENTRY_LABEL.match(paragraph.rows[0].text):
        return True
    if LIST_ITEM.match(row.text) or ENTRY_LABEL.match(row.text):
        return follows_stop or (len(paragraph.rows) > 1 and row.left < last.left - 2) or row.text[0] == "•"
    return row.size < body.size and bool(NOTE_MARK.match(row.text)) and (follows_stop or paragraph.text[0] == "^")


def _opens_paragraph(paragraph: Paragraph, row: Row) -> bool:
    last = paragraph.rows[-1]
    if not SENTENCE_END.search(last.text) or row.text[0].islower():
        return False
    first_word = (len(row.text.split()[0]) + 2) * 0.6 * row.size
    room = max(row.right, *(above.right for above in paragraph.rows[-3:])) - last.right
    if CAPTION.match(paragraph.rows[0].text):
        return False
    if room > first_word:
        return True
    shift = row.left - last.left
    if len(paragraph.rows) == 1:
        return shift > 0.7 * row.size and room > row.size
    return abs(shift) > 0.7 * row.size
