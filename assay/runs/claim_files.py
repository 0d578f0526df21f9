"""Reads the claims in a file's text: one a line, or CSV or JSON Lines with a `claim` field."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

from assay.errors import InputError
from assay.runs.inputs import checked_text
from assay.schemas.findings import Finding

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_THE_HEADER = 20


def parse_claims(text: str, path: Path) -> list[str | Finding]:
    """Every claim, or an error that names the first line that cannot be used."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        found = _from_csv(text, path)
    elif suffix in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
        found = _from_json_lines(text, path)
    else:
        found = _numbered_lines(text)
    claims: list[str | Finding] = [checked_text(claim, f"{path}, line {line}: the claim") for line, claim in found]
    if not claims:
        raise InputError(f"{path} holds no claims. Write one a line.")
    return claims


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _from_json_lines(text: str, path: Path) -> Iterator[tuple[int, str]]:
    for number, line in _numbered_lines(text):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number} is not JSON. Write one whole object a line.") from error
        claim = row.get("claim") if isinstance(row, dict) else None
        if not isinstance(claim, str):
            raise InputError(f'{path}, line {number} has no "claim" field with text in it.')
        yield number, claim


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
