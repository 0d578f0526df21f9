"""Writes the JSON Schemas of the public records: `python -m assay.schemas FOLDER`."""

import json
import sys
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from assay.schemas.base import Record
from assay.schemas.briefs import BriefResult
from assay.schemas.calibration import Report
from assay.schemas.findings import Finding
from assay.schemas.rechecks import Recheck
from assay.schemas.results import Result
from assay.schemas.runs import Event, RunSummary
from assay.schemas.sources import Passage, Work

PUBLIC: dict[str, type[Record]] = {
    "result": Result,
    "finding": Finding,
    "run": RunSummary,
    "trace-event": Event,
    "work": Work,
    "passage": Passage,
    "recheck": Recheck,
    "calibration-report": Report,
    "mcp-result": BriefResult,
}


def write_schemas(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, record in PUBLIC.items():
        schema = {"$schema": GenerateJsonSchema.schema_dialect} | record.model_json_schema(mode="serialization")
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: python -m assay.schemas FOLDER")
    write_schemas(Path(sys.argv[1]))
