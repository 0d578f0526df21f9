"""What counts against a sentence, taking its attribution and its verdict together."""

from collections.abc import Collection

from assay.schemas.findings import Finding

# A sentence that puts words in a work's mouth is as wrong as one that is falsified.
_WRONG = ("falsified", "misquoted", "found_elsewhere")
_DOUBTFUL = (*_WRONG, "weakened", "not_found")
FAIL_ON: dict[str, tuple[str, ...]] = {
    "falsified": _WRONG,
    "weakened": _DOUBTFUL,
    "attribution": ("misquoted", "found_elsewhere", "not_found", "source_missing"),
    **{name: (name,) for name in ("misquoted", "found_elsewhere", "not_found", "source_missing", "uncited")},
}


def is_accurate_report(finding: Finding) -> bool:
    """That Smith found X is true if Smith did, whatever became of X."""
    sentence, attribution = finding.assay.sentence, finding.assay.attribution
    is_said = attribution is not None and attribution.status == "supported" and attribution.sure
    return is_said and sentence is not None and sentence.reports


def fails(finding: Finding, on: Collection[str]) -> bool:
    outcomes: set[str] = {finding.verdict} if finding.attempted and not is_accurate_report(finding) else set()
    if finding.assay.attribution:
        outcomes.add(finding.assay.attribution.status)
    return any(outcomes.intersection(FAIL_ON[name]) for name in on)


def needs_attention(finding: Finding) -> bool:
    return fails(finding, ("weakened", "attribution"))
