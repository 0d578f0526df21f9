"""Writes a table out row by row."""

import re

from assay.library.extraction.pdf.layout import Cell, Paragraph, Row, overlap
from assay.library.extraction.pdf.spelling import Vocabulary
from assay.schemas.sources import Block

_MAX_HEADER_ROWS = 3
_FIGURE = re.compile(r"[-−+<>~≈$(]*\d[\d.,]*\s?(?:[%KMBGx×]|[±/_(].*)?[*∗†)]*")


def write_table(table: Paragraph, vocabulary: Vocabulary) -> Block:
    records = _records(table.rows, vocabulary)
    lines = [vocabulary.join(row.text for row in table.caption.rows)] if table.caption else []
    header_lines = len(lines) + _count_header_rows(records)
    lines += [" | ".join(cell.text for cell in record) for record in records]
    return Block(kind="table", text="\n".join(lines), page=table.page, header_lines=header_lines)


def _records(rows: list[Row], vocabulary: Vocabulary) -> list[list[Cell]]:
    """The table's logical rows, where a cell may wrap over several lines."""
    records = [list(rows[0].cells)]
    for above, row in zip(rows, rows[1:], strict=False):
        record, first = records[-1], row.cells[0]
        step = (row.baseline - above.baseline) / row.size
        if first.left > record[-1].right and step < 0.8:
            record += row.cells
        elif 0 < step < 1.4 and _wraps(record, first):
            last = record[-1]
            record[-1:] = [Cell(vocabulary.join([last.text, first.text]), last.left, last.right), *row.cells[1:]]
        else:
            records.append(list(row.cells))
    return records


def _wraps(record: list[Cell], cell: Cell) -> bool:
    last = record[-1]
    if overlap(last, cell) <= 0 or _FIGURE.fullmatch(cell.text):
        return False
    return cell.left > record[-2].right if len(record) > 1 else cell.text[0].islower() and cell.left == last.left


def _count_header_rows(records: list[list[Cell]]) -> int:
    """The header ends where figures begin, or else after the first row."""
    for index, record in enumerate(records[1 : _MAX_HEADER_ROWS + 1], start=1):
        if 2 * sum(bool(_FIGURE.fullmatch(cell.text)) for cell in record) >= len(record):
            # A lone cell just above the figures names their group, not the columns.
            return index - (index > 1 and len(records[index - 1]) == 1)
    return 1
