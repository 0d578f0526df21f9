import json
from pathlib import Path

from jsonschema import Draft202012Validator

from assay.schemas.__main__ import write_schemas
from tests.support.notes import FALSE_CLAIM, KELP, QUESTION, RIVAL

PUBLISHED = Path(__file__).parents[2] / "docs/schemas"


def contents(folder):
    return {path.name: json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json")}


def test_the_published_schemas_are_current(tmp_path):
    write_schemas(tmp_path)
    assert contents(PUBLISHED) == contents(tmp_path), "Run `make schemas`."


def test_real_output_fits_its_schema(assay, add_notes, home, prefect_server):
    add_notes(kelp=KELP, rival=RIVAL)
    result = assay("ask", QUESTION, "--sources", "library", "--depth", "shallow", "--json").json()
    trace = (home / f"traces/{result['trace_id']}.jsonl").read_text(encoding="utf-8")
    outputs = {
        "result": [result],
        "finding": assay("check", FALSE_CLAIM, "--sources", "library", "--depth", "shallow", "--json").json_lines(),
        "run": assay("runs", "--json").json(),
        "work": assay("list", "--json").json(),
        "trace-event": [json.loads(line) for line in trace.splitlines()],
    }
    for name, records in outputs.items():
        validator = Draft202012Validator(contents(PUBLISHED)[f"{name}.json"])
        assert records
        assert [error.message for record in records for error in validator.iter_errors(record)] == []
        assert not validator.is_valid({})
