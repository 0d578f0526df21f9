"""Reads the claims in a file's text: one a line, CSV or JSON Lines with a `claim` field, or MIF records."""

from pathlib import Path

from assay.errors import InputError
from assay.runs import mif
from assay.runs.inputs import checked_text
from assay.runs.user_files import json_rows, numbered_lines, table_rows
from assay.schemas.findings import Finding


def parse_claims(text: str, path: Path) -> list[str | Finding]:
    """Every claim, or an error that names the first line that cannot be used."""
    suffix = path.suffix.lower()
    claims: list[str | Finding]
    if suffix in (".jsonl", ".ndjson", ".json", ".jsonld") or text.lstrip().startswith('{"'):
        claims = [_from_json(row, place) for place, row in json_rows(text, path)]
    elif suffix in (".csv", ".tsv"):
        rows = table_rows(text, path, "claim")
        claims = [checked_text(row["claim"], f"{path}, row {row.number}: the claim") for row in rows]
    else:
        claims = [checked_text(claim, f"{path}, line {line}: the claim") for line, claim in numbered_lines(text)]
    if not claims:
        raise InputError(f"{path} holds no claims. Write one a line.")
    return claims


def _from_json(row: object, place: str) -> str | Finding:
    if mif.is_record(row):
        return mif.imported(row, place)
    claim = row.get("claim") if isinstance(row, dict) else None
    if not isinstance(claim, str):
        raise InputError(f'{place} has no "claim" field with text in it.')
    return checked_text(claim, f"{place}: the claim")
