"""Reads the claims in a file's text: one a line, CSV or JSON Lines with a `claim` field, or MIF records."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from assay.errors import InputError
from assay.runs import mif
from assay.runs.inputs import checked_text
from assay.schemas.findings import Finding

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_THE_HEADER = 20


def parse_claims(text: str, path: Path) -> list[str | Finding]:
    """Every claim, or an error that names the first line that cannot be used."""
    suffix = path.suffix.lower()
    claims: list[str | Finding]
    if suffix in (".jsonl", ".ndjson", ".json", ".jsonld") or text.lstrip().startswith('{"'):
        claims = [_from_json(row, place) for place, row in _json_rows(text, path)]
    else:
        found = _from_csv(text, path) if suffix in (".csv", ".tsv") else _numbered_lines(text)
        claims = [checked_text(claim, f"{path}, line {line}: the claim") for line, claim in found]
    if not claims:
        raise InputError(f"{path} holds no claims. Write one a line.")
    return claims


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _json_rows(text: str, path: Path) -> Iterator[tuple[str, object]]:
    """One object a line; or the whole text as one object or an array."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)
        rows = whole if isinstance(whole, list) else [whole]
        unit = "line" if len(rows) == len(text.strip().split("\n")) else "record"
        yield from ((f"{path}, {unit} {number}", row) for number, row in enumerate(rows, 1))
        return
    for number, line in _numbered_lines(text):
        try:
            yield f"{path}, line {number}", json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number} is not JSON. Write one whole object a line.") from error


def _from_json(row: object, place: str) -> str | Finding:
    if mif.is_record(row):
        return mif.imported(row, place)
    claim = row.get("claim") if isinstance(row, dict) else None
    if not isinstance(claim, str):
        raise InputError(f'{place} has no "claim" field with text in it.')
    return checked_text(claim, f"{place}: the claim")


def _from_csv(text: str, path: Path) -> Iterator[tuple[int, str]]:
    """The header shows the delimiter, and may stand below title rows."""
    lines = io.StringIO(text).readlines()
    for skipped, line in enumerate(lines[:_ROWS_BEFORE_THE_HEADER]):
        for delimiter in _DELIMITERS:
            header = [cell.strip().lower() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])]
            if "claim" in header:
                return _column(lines, skipped + 1, header, delimiter, path)
    raise InputError(f'{path} has no column headed "claim". Add that header, or save one claim a line as .txt.')


def _column(lines: list[str], start: int, header: list[str], delimiter: str, path: Path) -> Iterator[tuple[int, str]]:
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise csv.Error(f"it has more cells than the header; put quotes around text that has {delimiter!r}")
            if any(cell.strip() for cell in row):
                yield start + rows.line_num, dict(zip(header, row, strict=False)).get("claim", "")
    except csv.Error as error:
        raise InputError(f"{path}, line {start + rows.line_num}: {error}.") from error
