"""Finds the headings of papers that run them into the text, as letters journals do: "Methods.—We sowed..."."""

import re

from assay.library.extraction.pdf.layout import Cell, Paragraph, Row

_RUN_IN = re.compile(r"([A-Z][^.—]{2,70}?)(?:\. ?[—–-]+|—| [–-] ) ?(?=[A-Z])")


def split_run_in_headings(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """In a paper that also has ordinary sections, these are only the openings of paragraphs, and are left alone."""
    openings = {paragraph: opening for paragraph in paragraphs if (opening := _opening(paragraph))}
    if len(openings) < max(2, sum(paragraph.level == 1 for paragraph in paragraphs)):
        return paragraphs
    split = []
    for paragraph in paragraphs:
        if opening := openings.get(paragraph):
            row = paragraph.rows[0]
            split.append(Paragraph([_reworded(row, opening[1])], role="heading", level=1))
            paragraph.rows[0] = _reworded(row, row.text[opening.end() :])
        split.append(paragraph)
    return split


def _opening(paragraph: Paragraph) -> re.Match[str] | None:
    row = paragraph.rows[0]
    lead, rest = row.spans[0].style, row.spans[-1].style
    is_emphasised = (lead.italic or lead.bold) and lead != rest
    if paragraph.role != "text" or not is_emphasised or row.text.startswith("Abstract"):
        return None
    return _RUN_IN.match(row.text)


def _reworded(row: Row, text: str) -> Row:
    return Row(row.spans, [Cell(text, row.left, row.right)], text, row.page, row.baseline, row.style)
