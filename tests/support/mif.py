"""MIF's own schemas, which are not kept in this repository."""

import json

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from tests.support.shared import SHARED

SCHEMAS = SHARED / "mif" / "schemas"


def violations(record: dict) -> list[str]:
    if not SCHEMAS.is_dir():
        pytest.skip(f"MIF's schemas are not in {SCHEMAS}")
    schemas = {path.name: json.loads(path.read_bytes()) for path in SCHEMAS.rglob("*.json")}
    registry = [Resource.from_contents(schema) for schema in schemas.values()] @ Registry()
    validator = Draft202012Validator(
        schemas["findings.schema.json"], registry=registry, format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(record)]
