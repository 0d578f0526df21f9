from datetime import UTC, datetime
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.gate.credibility import credibility
from assay.gate.independence import count_independent
from assay.gate.remediation import remedy, settle, starting_trust
from assay.gate.verdict import WORST_FIRST, claim_verdict, finding_verdict
from assay.schemas.findings import Credibility, Finding, Stance, Trust
from tests.support.records import claim, evidence, finding, work

AT = datetime(2026, 1, 1, tzinfo=UTC)

stances = st.sampled_from(get_args(Stance))
any_evidence = st.builds(evidence, stances, st.sampled_from(get_args(Credibility)), st.sampled_from("abc"))
any_claim = st.builds(
    lambda found, **fields: claim(*found, **fields),
    st.lists(any_evidence, max_size=3),
    outcomes=st.lists(st.sampled_from(["ran", "ran", "ran", "failed", "not_run"]), max_size=3),
    on_subject=st.booleans(),
    testable=st.booleans(),
)
any_claims = st.lists(any_claim, min_size=1, max_size=3)


def with_more(record, item):
    return record.model_copy(update={"evidence": [*record.evidence, item]})


@pytest.mark.parametrize(
    ("record", "verdict", "status", "trust"),
    [
        (claim(evidence("contradicts"), evidence("supports")), "falsified", "quarantined", "user_stated"),
        (claim(evidence("contradicts"), outcomes=["ran", "failed"]), "falsified", "quarantined", "user_stated"),
        (claim(evidence("narrows")), "weakened", "active", "low_confidence"),
        (claim(evidence("contradicts", "not_credible")), "weakened", "active", "low_confidence"),
        (claim(on_subject=False), "inconclusive", "active", "user_stated"),
        (claim(testable=False, outcomes=[]), "inconclusive", "active", "user_stated"),
        (claim(), "survived", "active", "user_stated"),
        (claim(evidence("contradicts", "retracted")), "survived", "active", "user_stated"),
    ],
)
def test_each_verdict_has_its_remediation(record, verdict, status, trust):
    settled = settle(finding(), [record], AT)
    assert (settled.verdict, settled.assay.status, settled.provenance.trust) == (verdict, status, trust)
    assert settled.verification.attempted_at == AT


def test_a_qualifier_and_its_citation_join_a_weakened_finding():
    settled = settle(finding(), [claim(evidence("narrows"))], AT)
    assert [quote.quote for quote in settled.assay.qualifiers] == ["Kelp shrank."]
    assert settled.citations[-1].url == "urn:assay:stone"
    assert settled.verification.disconfirming_evidence == ["urn:assay:stone"]


def test_weakening_goes_down_a_level_at_a_time_and_then_quarantines():
    trust = "verified"
    for lower in ("high_confidence", "moderate_confidence", "low_confidence", "uncertain"):
        assert remedy("weakened", trust) == ("downgrade", lower)
        trust = lower
    assert settle(finding(trust), [claim(evidence("narrows"))], AT).assay.status == "quarantined"


def test_a_failed_search_keeps_the_round_for_later():
    pending = settle(finding(), [claim(), claim(evidence("narrows"), outcomes=["ran", "failed"])], AT)
    assert (pending.verdict, pending.assay.status) == ("inconclusive", "pending")
    assert "attempted_at" not in pending.verification.model_dump()


@pytest.mark.parametrize(
    ("supporters", "support"), [("", "no support found"), ("aa", "1 work"), ("ab", "2 independent works")]
)
def test_support_counts_works_and_not_quotes(supporters, support):
    record = claim(*(evidence("supports", source_id=name) for name in supporters))
    assert support in settle(finding(), [record], AT).assay.support


def test_works_that_share_most_authors_are_one_voice():
    first = work("a", authors=["Mia Reed", "Omar Stone", "Al Cole"])
    sequel = work("b", authors=["Reed, M.", "Stone, O.", "Ida Baker"])
    other = work("c", authors=["Mia Reed", "Bo Lund", "Eve Park"])
    assert count_independent([first, sequel]) == 1
    assert starting_trust([]) == "low_confidence"
    assert starting_trust([first, sequel]) == "moderate_confidence"
    assert starting_trust([first, other]) == "high_confidence"


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("www.nasa.gov", "credible"),
        ("docs.lab.example", "credible"),
        ("forum.example", "not_credible"),
        ("nasa.gov.example", "not_credible"),
        ("notlab.example", "not_credible"),
    ],
)
def test_a_site_is_credible_by_its_whole_domain(host, expected):
    assert credibility(work("page", source="web", locator=f"https://{host}/"), ["lab.example"]) == expected


@given(any_claim)
def test_only_a_full_and_clean_record_survives(record):
    counted = [item for item in record.evidence if item.credibility != "retracted"]
    searched = {query.outcome for query in record.queries} == {"ran"} and bool(record.passages_on_subject)
    clean = all(item.stance == "supports" for item in counted)
    assert (claim_verdict(record) == "survived") == (record.testable and searched and clean)


@given(any_claim, stances, st.sampled_from(get_args(Credibility)))
def test_support_and_retracted_work_never_change_a_verdict(record, stance, standing):
    for item in (evidence(stance, "retracted"), evidence("supports", standing)):
        assert claim_verdict(with_more(record, item)) == claim_verdict(record)


@given(any_claims)
def test_one_credible_contradiction_falsifies(claims):
    assert finding_verdict([*claims[1:], with_more(claims[0], evidence("contradicts"))]) == "falsified"


@given(any_claims)
def test_a_finding_is_no_better_than_its_worst_claim_in_any_order(claims):
    verdict, each = finding_verdict(claims), [claim_verdict(record) for record in claims]
    assert verdict == finding_verdict(claims[::-1])
    assert verdict in each
    assert verdict is None or verdict == min(filter(None, each), key=WORST_FIRST.index)


@given(any_claims, st.sampled_from(get_args(Trust)))
def test_settling_is_pure_and_never_raises_trust(claims, trust):
    before = finding(trust)
    untouched = before.model_copy(deep=True)
    settled = settle(before, claims, AT)
    assert before == untouched
    assert settled.attempted == (settled.assay.status != "pending")
    assert get_args(Trust).index(settled.provenance.trust) >= get_args(Trust).index(trust)
    assert Finding.model_validate_json(settled.model_dump_json()) == settled
