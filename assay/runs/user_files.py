"""Reads the user's files, and tables as spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from assay.errors import InputError, UnreadableFileError
from assay.library.extraction import MAX_FILE_BYTES, decode_text

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_THE_HEADER = 20


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    header: list[str]
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        return dict(zip(self.header, self.cells, strict=False)).get(column, "")

    def address(self, column: str) -> str:
        """Such as G5."""
        rounds, letter = divmod(self.header.index(column), len(ascii_uppercase))
        return f"{ascii_uppercase[rounds - 1 : rounds]}{ascii_uppercase[letter]}{self.number}"


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UnreadableFileError(f"It is over the limit of {MAX_FILE_BYTES // 2**20} MB. Split it.")
        if data.startswith(b"PK\x03\x04"):
            raise UnreadableFileError("It is a workbook or an archive. Save it as CSV.")
        return decode_text(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except UnreadableFileError as error:
        raise InputError(f"{path}: {error}") from error


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def json_rows(text: str, path: Path) -> Iterator[tuple[str, object]]:
    """One object a line; or the whole text as one object or an array."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)
        rows = whole if isinstance(whole, list) else [whole]
        unit = "line" if len(rows) == len(text.strip().split("\n")) else "record"
        yield from ((f"{path}, {unit} {number}", row) for number, row in enumerate(rows, 1))
        return
    for number, line in numbered_lines(text):
        try:
            yield f"{path}, line {number}", json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number} is not JSON. Write one whole object a line.") from error


def table_rows(text: str, path: Path, *columns: str) -> Iterator[Row]:
    """The rows that are not blank. The header has `columns`, shows the delimiter, and may stand below title rows."""
    lines = io.StringIO(text).readlines()
    for skipped, line in enumerate(lines[:_ROWS_BEFORE_THE_HEADER]):
        for delimiter in _DELIMITERS:
            header = _names(next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
            if set(columns) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f'{path} has two columns headed "{twice[0]}". Rename or remove one.')
                return _rows(lines[skipped + 1 :], skipped + 1, header, delimiter, path)
    wanted = " and ".join(f'"{column}"' for column in columns)
    raise InputError(f"{path} has no header row with {wanted}. Add one.")


def _rows(lines: list[str], number: int, header: list[str], delimiter: str, path: Path) -> Iterator[Row]:
    try:
        for written in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            cells = [cell.strip() for cell in written]
            if any(cells[len(header) :]):
                raise csv.Error(f"it has more cells than the header; put quotes around text that has {delimiter!r}")
            number += 1
            if any(cells) and _names(cells) != header:
                yield Row(number, header, cells)
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}.") from error


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
