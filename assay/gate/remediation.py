"""What a verdict does to a finding."""

from collections.abc import Sequence
from datetime import datetime

from assay.gate import RULES_VERSION
from assay.gate.citing import mif_citation
from assay.gate.confidence import finding_confidence
from assay.gate.independence import count_independent
from assay.gate.support import describe_support, unmatched_figures
from assay.gate.verdict import basis, claim_verdict, disconfirming, finding_verdict
from assay.schemas.findings import Claim, Finding, Remediation, Trust, Verdict, Verification
from assay.schemas.sources import Quote, Work

_ONE_LEVEL_DOWN: dict[Trust, Trust] = {
    "verified": "high_confidence",
    "high_confidence": "moderate_confidence",
    "moderate_confidence": "low_confidence",
    "user_stated": "low_confidence",
    "low_confidence": "uncertain",
}
_ROLES = {"contradicts": "contradicts", "narrows": "assay:narrows", "supports": "supports"}


def starting_trust(credible_works: Sequence[Work]) -> Trust:
    voices = count_independent(credible_works)
    return "high_confidence" if voices >= 2 else "moderate_confidence" if voices else "low_confidence"


def remedy(verdict: Verdict, trust: Trust) -> tuple[Remediation, Trust]:
    if verdict == "falsified" or (verdict == "weakened" and trust == "uncertain"):
        return "quarantine", trust
    return ("downgrade", _ONE_LEVEL_DOWN[trust]) if verdict == "weakened" else ("annotate", trust)


def settle(finding: Finding, claims: Sequence[Claim], at: datetime) -> Finding:
    """The finding after its round. It is still pending if the record allows no verdict yet."""
    verdict = finding_verdict(claims)
    if verdict is None:
        errors = (query.error for claim in claims for query in claim.queries if query.error)
        return defer(finding, next(errors, "there was no source to search"), claims)

    settled = finding.model_copy(deep=True)
    remediation, settled.provenance.trust = remedy(verdict, finding.provenance.trust)
    settled.extensions.harness.verification = Verification(
        verdict=verdict,
        verdict_basis=basis(verdict, claims),
        attempted_at=at,
        claims=[claim.model_copy(update={"verdict": claim_verdict(claim) or "inconclusive"}) for claim in claims],
        sources_covered=sorted({q.source for claim in claims for q in claim.queries if q.outcome == "ran"}),
        rules_version=RULES_VERSION,
        remediation=remediation,
        trust_before=finding.provenance.trust,
    )
    against = disconfirming(settled.evidence())
    settled.verification.disconfirming_evidence = list(dict.fromkeys(item.work.locator for item in against))
    settled.assay.status = "quarantined" if remediation == "quarantine" else "active"
    if verdict == "weakened":
        settled.assay.qualifiers = [Quote.model_validate(item.model_dump()) for item in against]
    settled.citations += [
        mif_citation(item, _ROLES[item.stance])
        for item in settled.evidence()
        if item.credibility != "retracted" and not any(item.overlaps(own) for own in finding.assay.quotes)
    ]
    settled.assay.support = describe_support(settled)
    settled.assay.unmatched_figures = unmatched_figures(settled)
    settled.provenance.confidence = finding_confidence(settled)
    return Finding.model_validate(settled.model_dump())  # Fail closed: nothing invalid is stamped.


def defer(finding: Finding, reason: str, claims: Sequence[Claim] = ()) -> Finding:
    deferred = finding.model_copy(deep=True)
    deferred.extensions.harness.verification = Verification(verdict_basis=f"Untested: {reason}", claims=list(claims))
    return deferred
