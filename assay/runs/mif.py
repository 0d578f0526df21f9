"""Takes in MIF records that were made elsewhere."""

from pydantic import ValidationError

from assay.errors import InputError
from assay.runs.inputs import checked_text
from assay.schemas.findings import AssayExtension, Finding, Verification


def is_record(row: object) -> bool:
    return isinstance(row, dict) and "@id" in row and "claim" not in row


def imported(row: object, place: str) -> Finding:
    """One that has had its round keeps its verdict. Any other starts clean: its quotes were never checked here."""
    try:
        finding = Finding.model_validate(row)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise InputError(f"{place} is not a valid MIF finding: {field}: {problem['msg']}.") from error
    if not finding.attempted:
        checked_text(finding.content, f"{place}: the content")
        finding.extensions.assay, finding.extensions.harness.verification = AssayExtension(), Verification()
        return finding
    finding.assay.verdict_imported, finding.assay.supersedes = True, None
    if finding.assay.status == "pending":
        finding.assay.status = "quarantined" if finding.verdict == "falsified" else "active"
    return finding
