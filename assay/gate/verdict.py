"""A verdict, as a function of a claim's record alone."""

from collections.abc import Sequence

from assay.schemas.findings import Claim, Evidence, Verdict

WORST_FIRST: tuple[Verdict, ...] = ("falsified", "weakened", "inconclusive", "survived")


def refuting(evidence: Sequence[Evidence]) -> list[Evidence]:
    return [item for item in evidence if item.stance == "contradicts" and item.credibility == "credible"]


def disconfirming(evidence: Sequence[Evidence]) -> list[Evidence]:
    return [item for item in evidence if item.stance != "supports" and item.credibility != "retracted"]


def supporting(evidence: Sequence[Evidence]) -> list[Evidence]:
    return [item for item in evidence if item.stance == "supports" and item.credibility == "credible"]


def claim_verdict(claim: Claim) -> Verdict | None:
    """None while a planned query has not run, since it might yet falsify the claim."""
    if refuting(claim.evidence):
        return "falsified"
    if (claim.testable and not claim.queries) or any(query.outcome != "ran" for query in claim.queries):
        return None
    if disconfirming(claim.evidence):
        return "weakened"
    return "survived" if claim.testable and claim.passages_on_subject else "inconclusive"


def finding_verdict(claims: Sequence[Claim]) -> Verdict | None:
    verdicts = {claim_verdict(claim) for claim in claims}
    if None in verdicts and "falsified" not in verdicts:
        return None
    return next((verdict for verdict in WORST_FIRST if verdict in verdicts), None)


def basis(verdict: Verdict, claims: Sequence[Claim]) -> str:
    deciding = [claim for claim in claims if claim_verdict(claim) == verdict]
    evidence = [item for claim in deciding for item in claim.evidence]
    if verdict == "falsified":
        return f"Contradicted by {_bylines(refuting(evidence))}."
    if verdict == "weakened":
        if narrowing := [item for item in disconfirming(evidence) if item.stance == "narrows"]:
            return f"Narrowed by {_bylines(narrowing)}."
        return f"Contradicted only by {_bylines(disconfirming(evidence))}, which does not count as credible."
    if verdict == "inconclusive":
        return "Nothing on its subject was found." if deciding[0].testable else "It is too vague to test."
    searches = sum(len(claim.queries) for claim in claims)
    passages = len({key for claim in claims for key in claim.passages_on_subject})
    return f"Nothing disconfirmed it (searches run: {searches}; passages read on its subject: {passages})."


def _bylines(evidence: Sequence[Evidence]) -> str:
    return "; ".join(dict.fromkeys(item.work.byline for item in evidence))
