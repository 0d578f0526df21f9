"""Writes a table out row by row."""

import re
from itertools import pairwise

from assay.library.extraction.pdf.layout import Cell, Paragraph, Row, overlap
from assay.library.extraction.pdf.rows import TIGHT_CELL_GAP, make_row
from assay.library.extraction.pdf.spelling import Vocabulary
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block

_MAX_HEADER_ROWS = 3
_FIGURE = re.compile(r"[-−+<>~≈$(]*\d[\d.,]*\s?(?:[%KMBGx×]|[±/_(].*)?[*∗†)]*")


def write_table(table: Paragraph, vocabulary: Vocabulary) -> Block:
    records = _records([_recut(row) for row in table.rows], vocabulary)
    lines = [vocabulary.join(row.text for row in table.caption.rows)] if table.caption else []
    header_lines = len(lines) + _count_header_rows(records)
    columns = max(reversed(records), key=len)
    lines += [one_line(" | ".join(_under_columns(record, columns))) for record in records]
    return Block(kind="table", text="\n".join(lines), page=table.page, header_lines=header_lines)


def _recut(row: Row) -> Row:
    """Columns of figures can stand closer than the words of a justified cell."""
    is_wordy = sum(map(str.islower, row.text.split())) > 4
    return row if is_wordy else make_row(row.spans, row.page, TIGHT_CELL_GAP) or row


def _under_columns(record: list[Cell], columns: list[Cell]) -> list[str]:
    """Keeps the places of empty cells, so that no figure slides under the wrong header."""
    places = [max(range(len(columns)), key=lambda index: overlap(cell, columns[index])) for cell in record]
    if len(record) == 1 or places != sorted(set(places)):
        return [cell.text for cell in record]
    texts = dict(zip(places, record, strict=True))
    return [texts[index].text if index in texts else "" for index in range(places[-1] + 1)]


def _records(rows: list[Row], vocabulary: Vocabulary) -> list[list[Cell]]:
    """The table's logical rows, where a cell may wrap over several lines."""
    records = [list(rows[0].cells)]
    for above, row in pairwise(rows):
        record, first = records[-1], row.cells[0]
        step = (row.baseline - above.baseline) / row.size
        if first.left > record[-1].right and step < 0.8:
            record += row.cells
        elif 0 < step < 1.4 and _wraps(record, row):
            last = record[-1]
            record[-1:] = [Cell(vocabulary.join([last.text, first.text]), last.left, last.right), *row.cells[1:]]
        else:
            records.append(list(row.cells))
    return records


def _wraps(record: list[Cell], row: Row) -> bool:
    last, first = record[-1], row.cells[0]
    if overlap(last, first) <= 0 or any(_FIGURE.fullmatch(cell.text) for cell in row.cells):
        return False
    return first.left > record[-2].right if len(record) > 1 else not first.text[0].isupper()


def _count_header_rows(records: list[list[Cell]]) -> int:
    """The header ends where figures begin, or else after the first row."""
    for index, record in enumerate(records[1 : _MAX_HEADER_ROWS + 1], start=1):
        if 2 * sum(bool(_FIGURE.fullmatch(cell.text)) for cell in record) >= len(record):
            # A lone cell just above the figures names their group, not the columns.
            return index - (index > 1 and len(records[index - 1]) == 1)
    return 1
