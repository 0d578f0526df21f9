"""What stands behind a finding. `survived` does not mean supported, so this is always shown beside the verdict."""

from assay.gate.independence import count_independent, same_work
from assay.gate.verdict import supporting
from assay.schemas.findings import Finding
from assay.schemas.sources import Work
from assay.text.figures import figures_missing_from


def supporting_works(finding: Finding) -> list[Work]:
    """Its own sources, and those that support it provided that none of its claims is left without support."""
    claims = finding.verification.claims
    all_supported = all(supporting(claim.evidence) for claim in claims)
    found = supporting(finding.evidence()) if all_supported else []
    return [quote.work for quote in (*finding.assay.quotes, *found)]


def describe_support(finding: Finding) -> str:
    works = supporting_works(finding)
    if (voices := count_independent(works)) >= 2:
        return f"supported by {voices} independent works"
    if finding.assay.quotes:
        alone = all(same_work(work, works[0]) for work in works)
        return "own source only" if alone else "own source and its authors only"
    return "supported by 1 work" if works else "no support found"


def unmatched_figures(finding: Finding) -> list[str]:
    quotes = (*finding.assay.quotes, *finding.evidence("supports", "narrows"))
    stated = "\n".join(f"{quote.work.title}\n{quote.setup or ''}\n{quote.quote}" for quote in quotes)
    claimed = "\n".join(claim.text for claim in finding.verification.claims)
    return list(dict.fromkeys(figure.text for figure in figures_missing_from(claimed, stated)))
